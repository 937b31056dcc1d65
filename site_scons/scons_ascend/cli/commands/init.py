"""scons-ascend init"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from scons_ascend import shipped

_FILES = {
    "SConstruct": """\
import scons_ascend

env = Environment(tools=["ascend"], toolpath=[scons_ascend.TOOLPATH])
env.AscendProject("ascend.yaml")
""",
    "ascend.yaml": """\
socs: [a2]                          # built when neither soc= nor SOC_VERSION names a chip
fallback: host                      # the CPU, when no CANN toolkit is installed
manifests: [kernels/*/kernel.yaml]  # a folder for each kernel
""",
    ".gitignore": "/build/\n/compile_commands.json\n.sconsign*\n",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", help="where to write it (default: here)")
    parser.add_argument("--ci", action="store_true", help="add a GitHub workflow and dev containers")


def run(arguments: argparse.Namespace) -> int:
    samples = Path(shipped("kernels"))
    files = dict(_FILES)
    for file in sorted(samples.glob("*/*.*")):
        files[f"kernels/{file.relative_to(samples)}"] = file.read_text("utf-8")
    if arguments.ci:
        from scons_ascend.cli import ci_files

        files["ascend.yaml"] += ci_files.matrix()
        # A project that exists has no use for the samples.
        files = {**({} if Path(arguments.folder, "SConstruct").exists() else files), **ci_files.files()}
    for name, text in files.items():
        path = Path(arguments.folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as new:
                new.write(text)
            print(f"wrote {path}")
        except FileExistsError:
            print(f"kept  {path}, which exists")
    there = "" if os.path.samefile(arguments.folder, ".") else f" in {arguments.folder}"
    print(f"Next, run 'scons check'{there}.")
    return 0
