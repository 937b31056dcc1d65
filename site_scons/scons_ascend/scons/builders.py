"""The builders CceObject and AicoreLink, which are the two halves of a kernel."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any

from SCons.Action import Action
from SCons.Util import flatten

from scons_ascend.errors import AscendError
from scons_ascend.manifest.project import name_for_output
from scons_ascend.rules.kernel.kind import AicoreLink, CceObject
from scons_ascend.scons.calls import Call
from scons_ascend.scons.methods import WRONG_ARGUMENTS_FIX
from scons_ascend.scons.node_access import DeclaringBuilder, Node, has_builder
from scons_ascend.scons.session import Session
from scons_ascend.workspace.workspace import Workspace

_OBJECT_SUFFIX = ".o"


def add_builders(env: Any, session: Session) -> None:
    env["BUILDERS"]["CceObject"] = _CceObjectBuilder(session, "CceObject")
    env["BUILDERS"]["AicoreLink"] = _AicoreLinkBuilder(session, "AicoreLink", emitter=_add_json)


class _Builder(DeclaringBuilder):
    def __init__(self, session: Session, name: str, emitter: Callable[..., Any] | None = None) -> None:
        super().__init__(action=Action(_never_runs), suffix=_OBJECT_SUFFIX, emitter=emitter, name=name)
        self._session = session

    def __call__(self, env: Any, target: Any = None, source: Any = None, *more_sources: Any, **keywords: Any) -> Any:
        """Keywords in capitals override construction variables, as with any builder. The others are settings."""
        overrides = {name: value for name, value in keywords.items() if name.isupper()}
        settings = {name: value for name, value in keywords.items() if not name.isupper()}
        call = Call(self._session, env.Override(overrides))
        with self._session.reading():
            targets = []
            if target is not None:
                targets = flatten([target])
            sources = list(more_sources)
            if source is not None:
                sources.insert(0, source)
            return self._declare(call, targets, flatten(sources), settings)

    def _declare(self, call: Call, targets: list[Any], sources: list[Any], settings: dict[str, Any]) -> list[Node]:
        raise NotImplementedError

    def _declare_target(
        self, call: Call, kind: str, targets: list[Any], sources: list[Any], keys: dict[str, Any]
    ) -> Any:
        """Make the nodes of one target, and declare it. With no ``targets``, it is named for its source."""
        if len(targets) > 1:
            raise AscendError("this builder takes one target", call.at, "Call it once for each.")
        target = None
        if targets:
            target = _substituted_target(call, targets[0])
        nodes = self.make_nodes(call.env, target, sources)
        self._session.builder_nodes.append(nodes)
        call.declare(kind, _name_of(call, nodes[0]), {**keys, "output": call.spelled(nodes[0])})
        return nodes


class _CceObjectBuilder(_Builder):
    def _declare(self, call: Call, targets: list[Any], sources: list[Any], settings: dict[str, Any]) -> list[Node]:
        sources = call.sources(sources)
        # SCons passes a single argument as the source, even if it was meant as the target.
        if not sources or (not targets and str(sources[0]).endswith(_OBJECT_SUFFIX)):
            raise AscendError("missing a required argument: 'source'", call.at, WRONG_ARGUMENTS_FIX)
        if targets:
            return self._declare_object(call, targets, sources, settings)
        objects = []
        for source in sources:
            if _is_pattern(source):
                raise AscendError(f"no object can be named for '{source}'", call.at, "Give the call a target.")
            objects += self._declare_object(call, [], [source], settings)
        return objects

    def _declare_object(
        self, call: Call, targets: list[Any], sources: list[Any], settings: dict[str, Any]
    ) -> list[Node]:
        declared_sources = []
        source_nodes = []
        for source in sources:
            if not isinstance(source, str | os.PathLike):
                source_nodes.append(source)
            elif not _is_pattern(source):
                source_nodes.append(call.env.fs.Entry(os.fspath(source)))
                # Another builder may make it in the variant folder.
                if has_builder(source_nodes[-1]):
                    source = source_nodes[-1]
            declared_sources.append(source)
        keys = {"sources": declared_sources, **settings}
        nodes: list[Node] = self._declare_target(call, CceObject.name, targets, source_nodes, keys)
        _imply_type(call, nodes, None)
        return nodes


class _AicoreLinkBuilder(_Builder):
    def _declare(self, call: Call, targets: list[Any], sources: list[Any], settings: dict[str, Any]) -> list[Node]:
        if "objects" in settings:
            if not targets:
                # SCons has taken the only other argument for the source.
                targets, sources = sources, []
            sources = flatten([settings.pop("objects"), sources])
        if not targets:
            raise AscendError("missing a required argument: 'target' or 'objects'", call.at, WRONG_ARGUMENTS_FIX)
        objects = []
        for source in call.sources(sources):
            objects.append(call.env.fs.File(os.fspath(source) if isinstance(source, os.PathLike) else source))
        keys = {"objects": [call.spelled(node) for node in objects], **settings}
        nodes: list[Node] = self._declare_target(call, AicoreLink.name, targets, objects, keys)
        _imply_type(call, objects, settings.get("type"))
        return nodes


def _substituted_target(call: Call, target: Any) -> Any:
    """SCons adds the suffix before it substitutes, and would then take '$NAME.o' for an attribute of NAME."""
    if not isinstance(target, str | os.PathLike):
        return target
    return call.env.subst(os.fspath(target), raw=1).replace("$", "$$")


def _name_of(call: Call, output: Node) -> str:
    return name_for_output(call.session.relative(output.abspath))


def _is_pattern(source: Any) -> bool:
    """Tell a glob, or a path with a placeholder, from the name of one file."""
    return isinstance(source, str) and bool(re.search(r"^[!{]|[*?\[]", source))


def _imply_type(call: Call, objects: list[Node], type_of_link: object) -> None:
    from scons_ascend.rules.kernel.implied_types import imply_type

    names = [_name_of(call, node) for node in objects]

    def change_objects(workspace: Workspace) -> list[str]:
        imply_type(workspace.project, names, call.at, type_of_link)
        return []

    call.add(change_objects)


def _add_json(target: list[Node], source: list[Node], env: Any) -> tuple[list[Node], list[Node]]:
    (image,) = target
    json_file = image.dir.File(os.path.splitext(image.name)[0] + ".json")
    return [image, json_file], source


def _never_runs(target: list[Node], source: list[Node], env: Any) -> None:
    """Each build replaces this builder by the steps that it plans. Only a Configure check could get here."""
    raise AscendError(f"{target[0]} cannot be built while the SConscripts are being read")
