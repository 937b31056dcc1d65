"""The part of a plan that comes from SCons."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple


class SConsFacts(NamedTuple):
    """What only SCons knows."""

    #: The SConstruct, the SConscripts and the project's Python modules that they import.
    scripts: list[str]
    #: For each file that another builder makes, the files that it is made from.
    external: Mapping[str, list[str]]
    #: For each of our files, those that a SConscript made it depend on.
    depends: Mapping[str, list[str]]
