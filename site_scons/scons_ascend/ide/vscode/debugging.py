"""launch.json: running programs and checks under gdb, after a debug build for the CPU."""

from __future__ import annotations

import os
import sys
from typing import NamedTuple

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError
from scons_ascend.ide.variants import preferred_names
from scons_ascend.ide.view import with_variables
from scons_ascend.ide.vscode.json_files import NAME_PREFIX, PROJECT_FOLDER, JsonObject, list_at, with_our_items
from scons_ascend.ide.vscode.scons_call import SconsCall
from scons_ascend.ide.vscode.tasks import scons_task
from scons_ascend.manifest.project import each_file
from scons_ascend.model import Target
from scons_ascend.rules.kernel.kind import Kernel
from scons_ascend.rules.kernel.products import image_files
from scons_ascend.rules.library.kind import Program
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge
from scons_ascend.workspace.workspace import Workspace

_PROFILE = "debug"


class DebugEntries(NamedTuple):
    #: The entries for launch.json.
    launches: list[JsonObject]
    #: The entries for tasks.json. Each builds what one of the launches runs.
    tasks: list[JsonObject]


class _DebugRun(NamedTuple):
    """Something to run under gdb."""

    label: str
    #: The targets to build first. With none, everything is built.
    targets: list[str]
    program: str
    arguments: list[str]


def debug_entries(workspace: Workspace, call: SconsCall) -> DebugEntries:
    entries = DebugEntries(launches=[], tasks=[])
    config = _debug_build(workspace)
    if config is None:
        return entries
    variables = {"soc": config.soc.name, "profile": _PROFILE}
    for run in _debug_runs(config):
        task = scons_task(call, f"build {run.label} to debug", run.targets, variables)
        task["hide"] = True
        entries.tasks.append(task)
        entries.launches.append(_launch(run, task["label"], call))
    return entries


def update_launches(content: JsonObject, launches: list[JsonObject]) -> None:
    content.setdefault("version", "0.2.0")
    existing = list_at(content, "configurations")
    content["configurations"] = with_our_items(existing, launches, name_key="name", is_ours=_is_our_launch)


def _is_our_launch(launch: JsonObject) -> bool:
    """Each of ours first runs the task that is named after it."""
    label = str(launch.get("name")).removeprefix(f"{NAME_PREFIX}debug ")
    has_our_name = launch.get("name") == f"{NAME_PREFIX}debug {label}"
    return has_our_name and launch.get("preLaunchTask") == f"{NAME_PREFIX}build {label} to debug"


def _debug_build(workspace: Workspace) -> Configuration | None:
    """Return None if the project's toolchain files have taken away the CPU or its debug profile."""
    catalog = workspace.catalog()
    try:
        soc = catalog.cpu_soc()
    except AscendError:
        return None
    if _PROFILE not in catalog.toolchain_of(soc).profiles:
        return None
    return Configuration(with_variables(workspace, {"profile": _PROFILE}), soc)


def _debug_runs(config: Configuration) -> list[_DebugRun]:
    """Return a run for the open Python file, for each program, and for each kernel with a check."""
    runs = [_DebugRun(label="this Python file", targets=[], program=sys.executable, arguments=["${file}"])]
    for target in _one_variant_of_each_target(config):
        kind = KINDS[target.kind]
        if isinstance(kind, Program):
            runs.append(_program_run(config, target))
        elif isinstance(kind, Kernel):
            run = _check_run(config, target)
            if run:
                runs.append(run)
    return runs


def _one_variant_of_each_target(config: Configuration) -> list[Target]:
    chosen: dict[str, Target] = {}
    for name in preferred_names(config.workspace):
        target = config.workspace.project.target(name)
        if config.builds(target):
            # The targets of 'each' are different code, and their names have one part more.
            part_count = 2 if each_file(target) else 1
            chosen.setdefault(".".join(name.split(".")[:part_count]), target)
    return [chosen[name] for name in sorted(chosen)]


def _program_run(config: Configuration, target: Target) -> _DebugRun:
    (path,) = config.products(target)
    program = _path_for_editor(config, path)
    return _DebugRun(label=target.name, targets=[target.name], program=program, arguments=[])


def _check_run(config: Configuration, kernel: Target) -> _DebugRun | None:
    check = merge(TargetKeys, active_layers(kernel, config)).check
    if not check:
        return None
    script = _path_for_editor(config, os.path.join(check.folder, check.text))
    kernel_json = _path_for_editor(config, image_files(kernel, config).json)
    arguments = ["-m", "scons_ascend.runtime.check", script, kernel_json]
    return _DebugRun(label=kernel.name, targets=[kernel.name], program=sys.executable, arguments=arguments)


def _path_for_editor(config: Configuration, path: str) -> str:
    root = config.workspace.root
    absolute = os.path.normpath(os.path.join(root, path))
    if absolute.startswith(f"{root}/"):
        return PROJECT_FOLDER + absolute.removeprefix(root)
    return absolute


def _launch(run: _DebugRun, task_label: str, call: SconsCall) -> JsonObject:
    # From Python, a kernel runs in a child process, and its library is loaded late.
    gdb_commands = [{"text": "-gdb-set breakpoint pending on"}]
    if run.program == sys.executable:
        gdb_commands.append({"text": "-gdb-set follow-fork-mode child"})
    return {
        "name": f"{NAME_PREFIX}debug {run.label}",
        "type": "cppdbg",
        "request": "launch",
        "MIMode": "gdb",
        "program": run.program,
        "args": run.arguments,
        "cwd": PROJECT_FOLDER,
        "environment": [{"name": "PYTHONPATH", "value": _python_path(call)}],
        "setupCommands": gdb_commands,
        "preLaunchTask": task_label,
    }


def _python_path(call: SconsCall) -> str:
    """Return the user's PYTHONPATH, followed by the folder that holds this package."""
    our_folder = os.path.dirname(PACKAGE)
    users_path = call.environment.get("PYTHONPATH")
    if not users_path or users_path == our_folder:
        return our_folder
    return users_path + os.pathsep + our_folder
