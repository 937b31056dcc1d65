"""The .vscode folder. Tasks and debug configurations whose names start with 'ascend: ' are ours; the rest stays."""

from __future__ import annotations

import copy
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from scons_ascend import PACKAGE
from scons_ascend.errors import AscendError, Position, diagnostic
from scons_ascend.formats.jsonc import Document
from scons_ascend.ide.database import write_if_changed
from scons_ascend.ide.schemas import schemas
from scons_ascend.ide.view import view_of
from scons_ascend.model import Target
from scons_ascend.workspace.configuration import Configuration, configurations
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge
from scons_ascend.workspace.workspace import Workspace

Json = dict[str, Any]

_OURS = "ascend: "
_TOP = "${workspaceFolder}"
_MATCHER = {
    "owner": "ascend",
    "source": "scons",
    "fileLocation": ["autoDetect", _TOP],
    "pattern": {
        "regexp": r"^(\S.*?):(\d+)(?::(\d+))?: (?:fatal )?(error|warning): (.*)$",
        "file": 1,
        "line": 2,
        "column": 3,
        "severity": 4,
        "message": 5,
    },
}
#: Variables that are about one run, or about the editor alone.
_NOT_IN_TASKS = ("core", "variant", "explain", "verbose", "cache")
_ASSOCIATIONS = {"*.asc": "cpp", "*.cce": "cpp", "SConstruct": "python", "SConscript": "python"}
_EXTENSIONS = ("llvm-vs-code-extensions.vscode-clangd", "redhat.vscode-yaml", "ms-vscode.cpptools")


def write_settings(
    configs: Sequence[Configuration], names: list[str], typed: Mapping[str, str], options: list[str]
) -> None:
    """``names`` are the targets, preferred variants first. ``typed`` and ``options`` are from the command line."""
    workspace = configs[0].workspace
    for name, schema in schemas().items():
        write_if_changed(_schema_file(name), json.dumps(schema, indent=1) + "\n")
    words = {
        name: value for name, value in {**typed, **view_of(configs)}.items() if value and name not in _NOT_IN_TASKS
    }
    environment = _environment(configs[0])

    def task(label: str, targets: list[str], more: Json, **variables: str) -> Json:
        settings = [f"{name}={value}" for name, value in {**words, **variables}.items()]
        command = {"command": sys.executable, "args": ["-m", "SCons", "-Q", *options, *settings, *targets]}
        place = {"options": {"cwd": _TOP, "env": environment}, "problemMatcher": _MATCHER}
        return {"label": _OURS + label, "type": "process", **command, **place, **more}

    tasks = [
        task("build", [], {"group": {"kind": "build", "isDefault": True}}),
        task("build this file", ["${relativeFile}"], {"group": "build"}),
        task("check", ["check"], {"group": "test"}),
        task("clean", ["-c"], {}),
    ]
    launches = []
    if host := _host_setup(workspace):
        for label, targets, command in _debugged(host, names):
            tasks.append(task(f"build {label} to debug", targets, {"hide": True}, soc=host.soc.name, profile="debug"))
            launches.append(_configuration(label, command, tasks[-1]["label"], environment))
    _edit(workspace, "tasks", lambda old: _with_ours(old, "2.0.0", "tasks", "label", tasks))
    _edit(workspace, "launch", lambda old: _with_ours(old, "0.2.0", "configurations", "name", launches))
    _edit(workspace, "settings", lambda old: _with_settings(old, workspace))
    _edit(workspace, "extensions", _with_extensions)


def _schema_file(name: str) -> str:
    return f"./.vscode/ascend-{name}.schema.json"


def _environment(config: Configuration) -> dict[str, str]:
    """Return what a build takes from the shell, which the editor may never have seen."""
    names = ("PATH", "PYTHONPATH", "SCONS_ASCEND_CACHE_DIR")
    return {**{name: os.environ[name] for name in names if os.environ.get(name)}, **config.compiler_variables}


def _host_setup(workspace: Workspace) -> Configuration | None:
    debugged, catalog = copy.copy(workspace), workspace.catalog()
    debugged.variables = workspace.variables._replace(profile="debug")
    usable = [name for name, t in catalog.toolchains.items() if not t.needs_toolkit and "debug" in t.profiles]
    return next(iter(configurations(debugged, [soc for soc in catalog.socs.values() if soc.family in usable])), None)


def _debugged(host: Configuration, names: list[str]) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield a label, the targets to build and the command: for each program, and each kernel that has a check."""
    root = host.workspace.root

    def place(path: str) -> str:
        return os.path.normpath(os.path.join(root, path)).replace(f"{root}/", f"{_TOP}/", 1)

    first: dict[str, Target] = {}
    for target in filter(host.builds, map(host.workspace.project.target, names)):
        first.setdefault(target.name.partition(".")[0], target)
    yield "this Python file", [], [sys.executable, "${file}"]
    for name, target in sorted(first.items()):
        if target.kind == "program":
            yield name, [name], [place(host.products(target)[0])]
        elif target.kind == "kernel" and (check := merge(TargetKeys, active_layers(target, host)).check):
            files = (os.path.join(check.folder, check.text), host.products(target)[1])
            yield target.name, [target.name], [sys.executable, "-m", "scons_ascend.runtime.check", *map(place, files)]


def _configuration(label: str, command: list[str], task: str, environment: dict[str, str]) -> Json:
    path = os.pathsep.join(dict.fromkeys(filter(None, (environment.get("PYTHONPATH"), os.path.dirname(PACKAGE)))))
    # From Python, a kernel runs in a child process, which loads it late.
    settings = ["breakpoint pending on", *["follow-fork-mode child"] * (command[0] == sys.executable)]
    return {
        "name": f"{_OURS}debug {label}",
        "type": "cppdbg",
        "request": "launch",
        "MIMode": "gdb",
        "program": command[0],
        "args": command[1:],
        "cwd": _TOP,
        "environment": [{"name": "PYTHONPATH", "value": path}],
        "setupCommands": [{"text": f"-gdb-set {setting}"} for setting in settings],
        "preLaunchTask": task,
    }


def _part(old: Json, key: str, kind: type) -> Any:
    if not isinstance(old.setdefault(key, kind()), kind):
        raise AscendError(f"'{key}' is not {'a list' if kind is list else 'an object'}")
    return old[key]


def _with_ours(old: Json, version: str, section: str, key: str, ours: list[Json]) -> None:
    """Bring our items up to date. Keys that the user added to them stay, and so does their group."""
    old.setdefault("version", version)
    new, items = {item[key]: item for item in ours}, []
    for item in _part(old, section, list):
        name = str(item.get(key)) if isinstance(item, dict) else ""
        if name in new:
            items.append({**item, **{k: v for k, v in new.pop(name).items() if k != "group"}})
        elif not name.startswith(_OURS):
            items.append(item)
    groups = [item.get("group") for item in items if isinstance(item, dict)]
    if any(isinstance(group, dict) and group.get("kind") == "build" and group.get("isDefault") for group in groups):
        new = {name: {**i, "group": "build"} if isinstance(i.get("group"), dict) else i for name, i in new.items()}
    old[section] = [*items, *new.values()]


def _with_settings(old: Json, workspace: Workspace) -> None:
    associations = _part(old, "files.associations", dict)
    associations.update({pattern: kind for pattern, kind in _ASSOCIATIONS.items() if pattern not in associations})
    # The build folder, and with it the generated sources, may lie outside the project.
    old.setdefault("clangd.arguments", [f"--compile-commands-dir={_TOP}"])
    # That extension is needed for gdb, and would flag every kernel.
    old.setdefault("C_Cpp.intelliSenseEngine", "disabled")
    project = workspace.project
    targets = list(map(project.target, project.kinds))
    places = [*(layer.at for t in targets for layer in (*t.defaults, *t.layers)), *(word.at for word in project.socs)]
    manifests = {"ascend.yaml", *(os.path.basename(at.file) for at in places if at.file.endswith((".yaml", ".yml")))}
    folders = [os.path.normpath(os.path.join(pattern.folder, pattern.text)) for pattern in project.toolchains]
    toolchains = [f"{folder}/*.{suffix}" for folder in folders or ["toolchains"] for suffix in ("yaml", "yml")]
    for name, patterns in (("manifest", sorted(manifests)), ("toolchain", toolchains)):
        listed = _part(_part(old, "yaml.schemas", dict), _schema_file(name), list)
        listed += [pattern for pattern in patterns if pattern not in listed]


def _with_extensions(old: Json) -> None:
    listed, unwanted = _part(old, "recommendations", list), str(old.get("unwantedRecommendations"))
    listed += [name for name in _EXTENSIONS if name not in listed and name not in unwanted]


def _edit(workspace: Workspace, name: str, change: Callable[[Json], None]) -> None:
    path = f".vscode/{name}.json"
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
            text = file.read()
    except FileNotFoundError:
        text = ""
    try:
        document = Document(text, path)
        if not isinstance(value := copy.deepcopy(document.value), dict):
            raise AscendError("expected an object")
        change(value)
    except AscendError as error:
        message, fix = f"{error.message}, so this file is left as it is", "Mend it, and run 'scons ide' again."
        workspace.notify(diagnostic("warning", message, error.at or Position(path, 1), fix))
    else:
        write_if_changed(path, document.changed_to(value))
