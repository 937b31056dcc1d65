"""The methods that the tool adds to an environment."""

from __future__ import annotations

import inspect
import os
import sys
from collections import UserList
from collections.abc import Callable
from functools import partial
from typing import Any

from SCons.Util import flatten

from scons_ascend.errors import AscendError, Position
from scons_ascend.manifest.project import object_name
from scons_ascend.model import Located, Pattern, SettingsLayer, Target
from scons_ascend.scons import internals
from scons_ascend.scons.driver import drive
from scons_ascend.scons.session import LazyNodes, Session, one_clear_error

_PATH_KEYS = ("sources", "host_sources", "include_dirs", "inputs", "check", "precompiled_header")
_TYPE_OF_CORES = {("cube",): "aic_only", ("vec",): "aiv_only", ("cube", "vec"): "mix_aic_1_2"}
#: The one session of this process, once an environment has loaded the tool.
_sessions: list[Session] = []


def exists(env: Any) -> bool:
    return True


def generate(env: Any, **variables: object) -> None:
    """Options of the tool are defaults for the command-line variables."""
    options = {name: ",".join(map(str, flatten([value]))) for name, value in variables.items()}
    with one_clear_error():
        if not _sessions:
            _sessions.append(Session(env, options))
            internals.take_over_builds(partial(drive, _sessions[0]))
        elif options and options != _sessions[0].options:
            fix = "Give the options to the first environment alone. soc= takes several SoCs; 'socs' limits a target."
            raise AscendError("the tool's options hold for the whole build, and they are set already", fix=fix)
    for name, function in _METHODS.items():
        env.AddMethod(_method(_sessions[0], function), name)


class _Call:
    """One call in a SConscript: where it stands, and how its nodes and paths are spelled for the manifest's reader."""

    def __init__(self, session: Session, env: Any, at: Position) -> None:
        self.session = session
        self.env = env
        self.at = at
        folder = session.relative(env.Dir(".").srcnode().abspath)
        self.folder = "" if folder == "." else folder

    def path(self, value: Any) -> Any:
        if isinstance(value, str) and value.startswith("#"):
            value = self.env.Entry(value)
        if not internals.is_path(value):
            return value
        return self.spelled(value if internals.is_made_by_others(value) else value.srcnode())

    def spelled(self, node: Any) -> str:
        path = self.session.relative(node.abspath)
        return path if os.path.isabs(path) else os.path.relpath(path, self.folder or ".")

    def output(self, value: Any, suffix: str) -> Any:
        if isinstance(value, str) and not os.path.splitext(value)[1]:
            value += suffix
        return self.env.File(value if internals.is_path(value) else os.fspath(value))

    def keywords(self, values: Any) -> Any:
        if isinstance(values, list | tuple):
            return [self.keywords(item) for item in values]
        if not isinstance(values, dict):
            return values
        converted = {}
        for key, value in values.items():
            if key in _PATH_KEYS and value is not None:
                paths = [self.path(item) for item in flatten([value])]
                converted[key] = paths[0] if key in ("check", "precompiled_header") else paths
            elif key in ("needs", "kernels", "libraries"):
                converted[key] = self.names(value)
            else:
                converted[key] = value if key == "defines" else self.keywords(value)
        return converted

    def names(self, value: Any) -> list[Any]:
        """Name other targets. What one of our methods returned stands for them, and any other node for its file."""
        if isinstance(value, LazyNodes) and value.names:
            return list(value.names)
        if isinstance(value, list | tuple | UserList):
            return [name for item in value for name in self.names(item)]
        return [self.session.relative(value.abspath) if internals.is_path(value) else value]

    def declare(self, kind: str, name: object, keywords: dict[str, Any]) -> list[Target]:
        from scons_ascend.manifest.reader import declare

        targets = declare(kind, name, self.keywords(keywords), self.at, self.folder)
        for target in targets:
            self.session.workspace.project.add(target)
        return targets

    def primitive(self, kind: str, target: Any, keywords: dict[str, Any]) -> list[Any]:
        (first, *more) = flatten([target])
        if more:
            raise AscendError("this builder takes one target", self.at, "Call it once for each.")
        file = self.output(first, ".o")
        self.declare(kind, object_name(self.session.relative(file.abspath)), {**keywords, "output": self.spelled(file)})
        return [file]


def _method(session: Session, function: Callable[..., Any]) -> Callable[..., Any]:
    def method(env: Any, *args: Any, **keywords: Any) -> Any:
        frame = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("SCons.Util"):
            frame = frame.f_back
        file = frame.f_code.co_filename
        at = Position(session.relative(os.path.normpath(os.path.join(session.root, file))), frame.f_lineno)
        call = _Call(session, env, at)
        if not any(known is env for known in session.environments):
            session.environments.append(env)
        with session.reading():
            try:
                inspect.signature(function).bind(call, *args, **keywords)
            except TypeError as error:
                raise AscendError(str(error), at, "docs/manifest.md lists the arguments of each method.") from None
            return function(call, *args, **keywords)

    return method


def _project(call: _Call, manifest: Any = "ascend.yaml") -> Any:
    names: list[str] = []
    for path in flatten([manifest]):
        names += call.session.workspace.add_manifest(Pattern(call.folder, str(call.path(path)), call.at)).kinds
    return call.session.declared(names)


def _target_method(kind: str) -> Callable[..., Any]:
    def method(call: _Call, name: str, sources: Any = None, **keywords: Any) -> Any:
        targets = call.declare(kind, name, keywords if sources is None else {"sources": sources, **keywords})
        return call.session.declared([target.name for target in targets])

    return method


def _cce_object(call: _Call, target: Any, source: Any, **keywords: Any) -> Any:
    files = call.primitive("object", target, {"sources": source, **keywords})
    _imply_type(call, files)
    return files


def _aicore_link(call: _Call, target: Any, objects: Any = (), source: Any = (), **keywords: Any) -> Any:
    files = [call.output(item, "") for item in flatten([objects, source])]
    (image,) = call.primitive("image", target, {"objects": list(map(call.spelled, files)), **keywords})
    _imply_type(call, files, keywords.get("type"))
    return [image, image.dir.File(os.path.splitext(image.name)[0] + ".json")]


def _imply_type(call: _Call, files: list[Any], given: object = None) -> None:
    """Give CceObjects that have no type the one of their link, or the one that their cores add up to."""
    from scons_ascend.manifest.keys import TYPE
    from scons_ascend.manifest.yaml_tree import from_python

    project = call.session.workspace.project
    names = (object_name(call.session.relative(file.abspath)) for file in files)
    objects = [project.target(name) for name in names if name in project]
    cores = tuple(sorted({target.get("core").text.lower() for target in objects if target.get("core")}))
    stated = next((target.get("type") for target in objects if target.get("type")), None)
    if given:
        values = {"type": TYPE.read(from_python(given, call.at, ""))}
    else:
        values = {"type": stated} if stated else {"implied_type": Located(_TYPE_OF_CORES.get(cores, "aicore"), call.at)}
    for target in objects:
        project.replace(target._replace(defaults=(SettingsLayer("link", call.at, values),)))


_METHODS: dict[str, Callable[..., Any]] = {
    "AscendProject": _project,
    "AscendKernel": _target_method("kernel"),
    "AscendLibrary": _target_method("library"),
    "AscendProgram": _target_method("program"),
    "AscendGenerator": _target_method("generator"),
    "CceObject": _cce_object,
    "AicoreLink": _aicore_link,
}
