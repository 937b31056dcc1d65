"""tasks.json: the commands that build, check and clean from the editor."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence

from scons_ascend.ide.vscode.json_files import NAME_PREFIX, PROJECT_FOLDER, JsonObject, list_at, with_our_items
from scons_ascend.ide.vscode.scons_call import SconsCall
from scons_ascend.model import NOTHING

_OUR_LABELS = re.compile(f"{NAME_PREFIX}(build|build this file|check|clean|build .+ to debug)")
_PROBLEM_MATCHER = {
    "owner": "ascend",
    "source": "scons",
    "fileLocation": ["autoDetect", PROJECT_FOLDER],
    "pattern": {
        "regexp": r"^(\S.*?):(\d+)(?::(\d+))?: (?:fatal )?(error|warning): (.*)$",
        "file": 1,
        "line": 2,
        "column": 3,
        "severity": 4,
        "message": 5,
    },
}


def scons_task(
    call: SconsCall, label: str, targets: Sequence[str], variables: Mapping[str, str] = NOTHING
) -> JsonObject:
    return {
        "label": NAME_PREFIX + label,
        "type": "process",
        "command": sys.executable,
        "args": call.arguments(targets, variables),
        "options": {"cwd": PROJECT_FOLDER, "env": call.environment},
        "problemMatcher": _PROBLEM_MATCHER,
    }


def update_tasks(content: JsonObject, call: SconsCall, debug_tasks: list[JsonObject]) -> None:
    content.setdefault("version", "2.0.0")
    existing = list_at(content, "tasks")

    build = scons_task(call, "build", [])
    if any(_is_default_build(task) for task in existing):
        build["group"] = "build"
    else:
        build["group"] = {"kind": "build", "isDefault": True}
    build_file = scons_task(call, "build this file", ["${relativeFile}"])
    build_file["group"] = "build"
    check = scons_task(call, "check", ["check"])
    check["group"] = "test"
    clean = scons_task(call, "clean", ["-c"])

    ours = [build, build_file, check, clean, *debug_tasks]
    content["tasks"] = with_our_items(existing, ours, name_key="label", is_ours=_is_our_task)


def _is_our_task(task: JsonObject) -> bool:
    """A task with one of our labels is the user's if it runs anything but SCons."""
    if not _OUR_LABELS.fullmatch(str(task.get("label"))):
        return False
    arguments = task.get("args")
    runs_scons = isinstance(arguments, list) and arguments[:2] == ["-m", "SCons"]
    return runs_scons or task.keys().isdisjoint(("command", "dependsOn"))


def _is_default_build(task: object) -> bool:
    if not isinstance(task, dict):
        return False
    group = task.get("group")
    return isinstance(group, dict) and group.get("kind") == "build" and bool(group.get("isDefault"))
