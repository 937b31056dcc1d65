"""scons plan"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from scons_ascend import PACKAGE
from scons_ascend.engine.build_state import BuildState
from scons_ascend.errors import AscendError
from scons_ascend.files.io import write_atomically
from scons_ascend.model import Step
from scons_ascend.query.plan_file import History, PlanFile
from scons_ascend.query.possible_inputs import SConsFacts
from scons_ascend.scons import internals
from scons_ascend.scons.selection import Request
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration


def write_plan(states: Sequence[BuildState], session: Session, request: Request) -> None:
    file = _new_file([state.config for state in states], session, request)
    for state in states:
        file.add(state.config, state.plans, partial(_history, state, {}))
    _write(file, session)


def write_paper_plan(configs: Sequence[Configuration], session: Session, request: Request) -> None:
    file = _new_file(configs, session, request)
    for config in configs:
        file.add(config, {}, lambda step: None)
    file.data["manifests"] = [path for path, listers in session.workspace.project.listed_by.items() if not listers]
    _write(file, session)


def _new_file(configs: Sequence[Configuration], session: Session, request: Request) -> PlanFile:
    workspace = session.workspace

    def paths(nodes: Iterable[Any]) -> list[str]:
        files = (n if n in request.children else n.srcnode() for n in nodes if internals.is_path(n))
        return [session.relative(file.abspath) for file in files if not os.path.isdir(file.abspath)]

    others = {path: paths(request.children[node]) for path, node in request.external_nodes.items()}
    depends = {
        path: paths(internals.added_dependencies(session.file(path)))
        for config in configs
        for out, name in request.customised
        if out == config.out
        for path in config.products(workspace.project.target(name))
    }
    modules = (getattr(module, "__dict__", {}).get("__file__") or "" for module in list(sys.modules.values()))
    own = [
        session.relative(path)
        for path in map(os.path.abspath, filter(None, modules))
        if path.startswith(f"{session.root}/") and not path.startswith(f"{PACKAGE}/") and "site-packages" not in path
    ]
    around = SConsFacts(sorted({*paths(internals.sconscripts()), *own}), others, depends)
    return PlanFile(session.root, workspace.variables.build_dir, around, workspace.variables.paper)


def _history(state: BuildState, groups: dict[str, Any], step: Step) -> History | None:
    records = state.runner.records
    if not (record := records.get(step)):
        return None
    try:
        if record.shared_id and record.shared_id not in groups:
            groups[record.shared_id] = json.loads(records.shared(record.shared_id))
    except (OSError, ValueError):
        return None
    is_current, shared = not state.is_stale(step), groups.get(record.shared_id)
    return History(is_current, record.seconds, record.peak_rss, record.outputs, record.reads, record.shared_id, shared)


def _write(file: PlanFile, session: Session) -> None:
    variables = session.workspace.variables
    path = os.path.join(session.root, variables.plan_file or f"{variables.build_dir}/plan.json")
    try:
        write_atomically(path, file.encode())
    except OSError as error:
        raise AscendError(f"cannot write {path}: {error.strerror}", fix="Choose another plan_file=.") from None
    session.console.say(f"ascend: wrote {session.relative(path)}")
