"""scons plan"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from scons_ascend import PACKAGE
from scons_ascend.engine.build_state import Configuration
from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import write_atomically
from scons_ascend.model import Step
from scons_ascend.query.plan_file import History, PlanFile
from scons_ascend.query.possible_inputs import Surroundings
from scons_ascend.scons import internals
from scons_ascend.scons.selection import Request
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Setup


def write_plan(configurations: Sequence[Configuration], session: Session, request: Request) -> None:
    file = _new_file([configuration.setup for configuration in configurations], session, request)
    for configuration in configurations:
        file.add(configuration.setup, configuration.plans, partial(_history, configuration, {}))
    _write(file, session)


def write_paper_plan(setups: Sequence[Setup], session: Session, request: Request) -> None:
    file = _new_file(setups, session, request)
    for setup in setups:
        file.add(setup, {}, lambda step: None)
    file.data["manifests"] = [path for path, listers in session.workspace.project.listed_by.items() if not listers]
    _write(file, session)


def _new_file(setups: Sequence[Setup], session: Session, request: Request) -> PlanFile:
    workspace = session.workspace

    def paths(nodes: Iterable[Any]) -> list[str]:
        files = (n if n in request.children else n.srcnode() for n in nodes if internals.is_path(n))
        return [session.relative(file.abspath) for file in files if not os.path.isdir(file.abspath)]

    others = {path: paths(request.children[node]) for path, node in request.foreign_nodes.items()}
    depends = {
        path: paths(internals.added_dependencies(session.file(path)))
        for setup in setups
        for out, name in request.customised
        if out == setup.out
        for path in setup.products(workspace.project.target(name))
    }
    modules = (getattr(module, "__dict__", {}).get("__file__") or "" for module in list(sys.modules.values()))
    own = [
        session.relative(path)
        for path in map(os.path.abspath, filter(None, modules))
        if path.startswith(f"{session.root}/") and not path.startswith(f"{PACKAGE}/") and "site-packages" not in path
    ]
    around = Surroundings(sorted({*paths(internals.sconscripts()), *own}), others, depends)
    return PlanFile(session.root, workspace.variables.build_dir, around, workspace.variables.paper)


def _history(configuration: Configuration, groups: dict[str, Any], step: Step) -> History | None:
    records = configuration.runner.records
    if not (record := records.get(step)):
        return None
    try:
        if record.shared_id and record.shared_id not in groups:
            groups[record.shared_id] = json.loads(records.shared(record.shared_id))
    except (OSError, ValueError):
        return None
    is_current, shared = not configuration.is_stale(step), groups.get(record.shared_id)
    return History(is_current, record.seconds, record.memory, record.outputs, record.reads, record.shared_id, shared)


def _write(file: PlanFile, session: Session) -> None:
    variables = session.workspace.variables
    path = os.path.join(session.root, variables.plan_file or f"{variables.build_dir}/plan.json")
    try:
        write_atomically(path, file.encode())
    except OSError as error:
        raise AscendError(f"cannot write {path}: {error.strerror}", fix="Choose another plan_file=.") from None
    session.console.say(f"ascend: wrote {session.relative(path)}")
