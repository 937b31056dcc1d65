"""What it takes to run a target that has been built: its variables, and perhaps a device."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from scons_ascend.formats.elf_tables import ElfFile
from scons_ascend.model import Target
from scons_ascend.toolchain.toolkit import DRIVER_FOLDERS
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import possible_layers


class RunModeWarning(NamedTuple):
    #: It continues a sentence that starts with what runs.
    message: str
    fix: str


def is_program(target: Target) -> bool:
    return target.kind == "program"


def uses_device(target: Target, config: Configuration) -> bool:
    if is_program(target) and config.workspace.variables.run_mode != "npu":
        return False
    return config.toolchain.builds_for_npu


def warning_of_run_mode(target: Target, config: Configuration) -> RunModeWarning | None:
    run_mode = config.workspace.variables.run_mode
    if run_mode == "npu" or not uses_device(target, config):
        return None
    message = f"runs on the NPU: run_mode={run_mode} is for libraries and programs"
    return RunModeWarning(message, f"To check a {target.kind} with no NPU, use run_mode=emu or soc=host.")


def tolerates_hazards(target: Target, config: Configuration) -> bool:
    """Tell whether the project itself says 'hazards: warn' of a target, or of one that it is built from."""
    project = config.workspace.project
    for name in project.with_all_they_use([target.name]):
        for layer, _ in possible_layers(project.target(name), config):
            if layer.values.get("hazards") == "warn" and layer is not config.toolchain.settings:
                return True
    return False


def variables_to_run(target: Target, config: Configuration) -> dict[str, str]:
    """Return the whole environment. It is right whether or not set_env.sh was sourced."""
    variables = dict(config.environment)
    if not config.toolkit:
        return variables
    folders = []
    if is_program(target):
        folders += _linked_toolkit_folders(config.runnable(target), config.toolkit.root)
    folders.append(variables["LD_LIBRARY_PATH"])
    if config.toolchain.builds_for_npu:
        folders += filter(os.path.isdir, DRIVER_FOLDERS)
    variables["LD_LIBRARY_PATH"] = os.pathsep.join(folders)
    return variables


def _linked_toolkit_folders(program: str, toolkit_root: str) -> list[str]:
    """Return the folders of the simulator or the CPU debugger, whichever the link chose.

    They must come first in the variable too. A profiler looks for the simulator there, and a library with a
    search path of its own does not use the program's.
    """
    try:
        folders = ElfFile(memoryview(Path(program).read_bytes())).library_folders()
    except ValueError:
        # A SConscript may have put a wrapper in its place.
        return []
    return [folder for folder in folders if folder.startswith(f"{toolkit_root}/")]
