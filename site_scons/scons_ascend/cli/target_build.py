"""Having SCons build one target, in order to run it."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from scons_ascend.cli.plan_client import scons_environment
from scons_ascend.errors import AscendError
from scons_ascend.formats import run_file
from scons_ascend.formats.run_file import RunFile
from scons_ascend.manifest.variables import FULL_PREFIX


class BuildFailed(AscendError):
    """What SCons has printed says why."""


def build_target(root: str, kind: str, name: str, words: Mapping[str, str], output: IO[Any]) -> RunFile:
    """``words`` reach SCons as the user typed them, and all that it prints goes to ``output``."""
    # SCons would take any other name for an option or a variable.
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise AscendError(f"{name!r} is not the name of a {kind}", fix="Give the name that the manifest has for it.")
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        path = Path(folder, "run.json")
        variables = {**words, f"{FULL_PREFIX}run_file": os.fspath(path)}
        arguments = [f"{variable}={value}" for variable, value in variables.items()]
        process = subprocess.run(
            [sys.executable, "-m", "SCons", "-Q", *arguments, name],
            cwd=root,
            # After an option such as -n or -c there would be nothing to run.
            env={**scons_environment(), "SCONSFLAGS": ""},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        if process.returncode != 0:
            raise BuildFailed(f"the {kind} '{name}' could not be built")
        if not path.exists():
            fix = "Check that the SConstruct calls AscendProject, AscendKernel or their like."
            raise AscendError(f"there is no {kind} '{name}' in {root}", fix=fix)
        built = run_file.decode(path.read_bytes())
    if built.kind != kind:
        raise AscendError(f"'{name}' is no {kind}: its kind is '{built.kind}'")
    return built
