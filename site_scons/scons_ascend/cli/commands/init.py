"""scons-ascend init"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

from scons_ascend import shipped
from scons_ascend.errors import AscendError

_CHOICE_OF_SOC = """\
socs: [a2]                          # built when neither soc= nor SOC_VERSION names a chip
fallback: host                      # the CPU, when no CANN toolkit is installed
"""
_FILES = {
    "SConstruct": """\
import scons_ascend

env = Environment(tools=["ascend"], toolpath=[scons_ascend.TOOLPATH])
env.AscendProject("ascend.yaml")
""",
    "ascend.yaml": _CHOICE_OF_SOC + "manifests: [kernels/*/kernel.yaml]  # a folder for each kernel\n",
    ".gitignore": "/build/\n/dist/\n/.vscode/\n/compile_commands.json\n.sconsign*\n*.egg-info/\n__pycache__/\n",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", default=".", help="where to write it (default: here)")
    parser.add_argument("--operator", metavar="NAME", help="add an operator and its check, in place of the samples")
    parser.add_argument("--ci", action="store_true", help="add a GitHub workflow and dev containers")
    about = "with --ci: where CI gets scons-ascend, as for pip (default: where this copy came from)"
    parser.add_argument("--install-from", metavar="URL", default="", help=about)


def run(arguments: argparse.Namespace) -> int:
    folder = Path(arguments.folder)
    files = _sample_project()
    operator = None
    if arguments.operator is not None:
        # This is imported here because it loads the YAML library.
        from scons_ascend.cli.operator_sample import OperatorSample

        operator = OperatorSample(arguments.operator)
        files = {**_FILES, "ascend.yaml": _CHOICE_OF_SOC}
    if arguments.install_from and not arguments.ci:
        raise AscendError("--install-from is for the files that --ci writes", fix="Add --ci.")
    if arguments.ci:
        # This is imported here because it loads the YAML library.
        from scons_ascend.cli import ci_files

        files["ascend.yaml"] += ci_files.matrix_text()
        if (folder / "SConstruct").exists():
            # A project that exists has no use for the samples.
            files.clear()
        files.update(ci_files.workflow_and_containers(arguments.install_from))
    if operator:
        files.update(operator.files())
    for name, text in files.items():
        _write_unless_present(folder / name, text)
    if operator:
        operator.declare_in(folder)

    if os.path.samefile(folder, "."):
        print("Next, run 'scons check'.")
    else:
        print(f"Next, run 'scons check' in {arguments.folder}.")
    return 0


def _sample_project() -> dict[str, str]:
    """Return the text of each file, by its path in the project."""
    files = dict(_FILES)
    samples = Path(shipped("kernels"))
    for manifest in sorted(samples.glob("*/kernel.yaml")):
        for file in sorted(manifest.parent.glob("*.*")):
            files[f"kernels/{file.relative_to(samples)}"] = file.read_text("utf-8")
    return files


def _write_unless_present(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        print(f"kept  {path}, which exists")
    else:
        print(f"wrote {path}")
