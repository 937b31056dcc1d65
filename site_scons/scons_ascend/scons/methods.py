"""The methods env.AscendProject, env.AscendKernel and their like."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.model import Pattern
from scons_ascend.rules.registry import KINDS
from scons_ascend.scons.calls import Call
from scons_ascend.scons.session import LazyNodes, Session
from scons_ascend.workspace.workspace import Workspace

WRONG_ARGUMENTS_FIX = "docs/manifest.md lists the arguments of each method."


def add_methods(env: Any, session: Session) -> None:
    env.AddMethod(_as_method(session, _declare_project), "AscendProject")
    for kind in KINDS.values():
        if kind.method:
            env.AddMethod(_as_method(session, partial(_declare_target, kind.name)), kind.method)


def _as_method(session: Session, function: Callable[..., LazyNodes]) -> Callable[..., LazyNodes]:
    def method(env: Any, *args: Any, **keywords: Any) -> LazyNodes:
        import inspect

        call = Call(session, env)
        with session.reading():
            try:
                inspect.signature(function).bind(call, *args, **keywords)
            except TypeError as error:
                raise AscendError(str(error), call.at, WRONG_ARGUMENTS_FIX) from None
            return function(call, *args, **keywords)

    return method


def _declare_project(call: Call, /, manifest: Any = "ascend.yaml") -> LazyNodes:
    project = call.session.workspace.project
    earlier_options = set(project.options)
    names = []
    for source in call.sources(manifest):
        pattern = Pattern(call.folder, str(call.path(source)), call.at)
        names += call.add(partial(_add_manifest, pattern))
    nodes = call.session.nodes_of(names)
    new_options = {name: option for name, option in project.options.items() if name not in earlier_options}
    call.session.add_help_for_options(new_options)
    return nodes


def _add_manifest(pattern: Pattern, workspace: Workspace) -> list[str]:
    return list(workspace.add_manifest(pattern).kinds)


def _declare_target(kind: str, call: Call, /, name: Any, sources: Any = None, **keywords: Any) -> LazyNodes:
    if isinstance(name, str) and "$" in name:
        name = call.env.subst(name)
    if sources is not None:
        keywords = {"sources": sources, **keywords}
    return call.session.nodes_of(call.declare(kind, name, keywords))
