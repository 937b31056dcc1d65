"""scons-ascend repair: make a wheel manylinux with auditwheel, without bundling the toolkit or a framework."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import zipfile

from scons_ascend.errors import AscendError, Position
from scons_ascend.packaging.wheel_files import LOADER_DATA


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("wheel", metavar="WHEEL", help="a wheel that scons-ascend has built")
    parser.add_argument(
        "-w", "--wheel-dir", default="wheelhouse", metavar="DIR", help="where to write it (default: wheelhouse)"
    )
    parser.add_argument("--plat", metavar="TAG", help="such as manylinux_2_28_x86_64 (default: the oldest that fits)")


def run(arguments: argparse.Namespace) -> int:
    command = [sys.executable, "-m", "auditwheel", "repair", f"--wheel-dir={arguments.wheel_dir}"]
    if arguments.plat:
        command.append(f"--plat={arguments.plat}")
    command += [f"--exclude={name}" for name in _outside_libraries(arguments.wheel)]
    if not importlib.util.find_spec("auditwheel"):
        fix = f"Run {sys.executable} -m pip install auditwheel patchelf."
        raise AscendError("auditwheel is not installed", fix=fix)
    # auditwheel looks for patchelf on PATH, and pip puts it beside Python. The system's may be too old.
    search_path = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
    command.append(os.path.abspath(arguments.wheel))
    return subprocess.run(command, env={**os.environ, "PATH": search_path}).returncode


def _outside_libraries(wheel: str) -> list[str]:
    fix = "Build it with this release of scons-ascend, through Hatchling or setuptools."
    try:
        with zipfile.ZipFile(wheel) as archive:
            records = [archive.read(name) for name in archive.namelist() if os.path.basename(name) == LOADER_DATA]
        builds = [build for record in records for build in json.loads(record)]
        names = {str(name) for build in builds for name in build["outside_libraries"]}
        is_fallback = any(build["is_fallback"] for build in builds)
    except (zipfile.BadZipFile, ValueError, KeyError, TypeError):
        builds = []
    if not builds:
        raise AscendError("this is no wheel that says which libraries it must not bundle", Position(wheel), fix)
    if is_fallback:
        fix = "Build it where the toolkit is installed. To publish a build for the CPU, ask for it with soc=host."
        raise AscendError("this wheel fell back to the CPU, because no toolkit was found", Position(wheel), fix)
    return sorted(names)
