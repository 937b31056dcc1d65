"""The file that run_file= asks for: how to run the one target of a build. docs/testing.md describes it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

from scons_ascend.model import NOTHING


class RunFile(NamedTuple):
    kind: str
    soc: str
    #: The absolute path that the runtime loads. It is empty if the target is skipped, or of a kind that does not run.
    path: str = ""
    skipped: bool = False
    #: It finishes a sentence that starts with the target's name.
    why_skipped: str = ""
    uses_device: bool = False
    #: Whether the project itself says 'hazards: warn' of the target, or of one that it is built from.
    tolerates_hazards: bool = False
    #: The variables that a run needs, where they differ from those with which SCons was started.
    variables: Mapping[str, str] = NOTHING

    def encode(self) -> bytes:
        return json.dumps({**self._asdict(), "variables": dict(self.variables)}).encode()


def decode(data: bytes) -> RunFile:
    return RunFile(**json.loads(data))
