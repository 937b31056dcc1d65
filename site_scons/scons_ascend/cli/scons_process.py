"""Starting SCons on behalf of a command."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping
from typing import IO, Any

from scons_ascend import PACKAGE
from scons_ascend.manifest.variables import FULL_PREFIX


def run_scons(
    root: str,
    target: str,
    words: Mapping[str, str],
    settings: Mapping[str, str],
    stdout: IO[Any] | int,
    stderr: IO[Any] | int,
) -> subprocess.CompletedProcess[str]:
    """``words`` are passed as the user typed them. ``settings`` get the full prefix, and win over the words."""
    variables = dict(words)
    for name, value in settings.items():
        variables[FULL_PREFIX + name] = value
    arguments = [f"{name}={value}" for name, value in variables.items()]
    return subprocess.run(
        [sys.executable, "-m", "SCons", "-Q", *arguments, target],
        cwd=root,
        # Options such as -n or -c are meant for the user's own builds.
        env={**scons_environment(), "SCONSFLAGS": ""},
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=stderr,
        text=True,
        errors="replace",
    )


def scons_environment() -> dict[str, str]:
    """Return our own variables, with which a SConstruct can import this copy of the package."""
    environment = dict(os.environ)
    package_parent = os.path.dirname(PACKAGE)
    is_installed = os.path.basename(package_parent) in ("site-packages", "dist-packages")
    if not is_installed:
        folders = [environment.get("PYTHONPATH"), package_parent]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    return environment
