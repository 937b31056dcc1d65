"""Having SCons build one target, in order to run it."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from scons_ascend.cli.scons_process import run_scons
from scons_ascend.errors import AscendError
from scons_ascend.formats import run_file
from scons_ascend.formats.run_file import RunFile


class BuildFailed(AscendError):
    """What SCons has printed says why."""


def build_target(root: str, kind: str, name: str, words: Mapping[str, str], output: IO[Any]) -> RunFile:
    """``words`` reach SCons as the user typed them, and all that it prints goes to ``output``."""
    # SCons would take any other name for an option or a variable.
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise AscendError(f"{name!r} is not the name of a {kind}", fix="Give the name that the manifest has for it.")
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        path = Path(folder, "run.json")
        process = run_scons(root, name, words, {"run_file": os.fspath(path)}, stdout=output, stderr=output)
        if process.returncode != 0:
            raise BuildFailed(f"the {kind} '{name}' could not be built")
        if not path.exists():
            fix = "Check that the SConstruct calls AscendProject, AscendKernel or their like."
            raise AscendError(f"there is no {kind} '{name}' in {root}", fix=fix)
        built = run_file.decode(path.read_bytes())
    if built.kind != kind:
        raise AscendError(f"'{name}' is no {kind}: its kind is '{built.kind}'")
    return built
