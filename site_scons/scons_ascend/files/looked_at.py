"""What a build has looked at, as it hands that to ``scons-ascend watch``."""

from __future__ import annotations

from typing import NamedTuple

from scons_ascend.files.digests import Look


class LookedAt(NamedTuple):
    """All paths are absolute. None is an output of the build."""

    #: How the build first saw each of these paths.
    looks: dict[str, Look]
    #: Paths of which only this is known, that the build read them at some time.
    also_read: list[str]
    #: It is empty if the build ended before the tool was loaded.
    build_folder: str
