"""scons plan"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from scons_ascend import PACKAGE
from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError
from scons_ascend.files.io import write_atomically
from scons_ascend.query.plan_file import PlanFile
from scons_ascend.query.plan_steps import History
from scons_ascend.query.possible_inputs import SConsFacts
from scons_ascend.scons import node_access
from scons_ascend.scons.node_access import Node
from scons_ascend.scons.script_graph import ScriptGraph
from scons_ascend.scons.session import Session
from scons_ascend.scons.step_nodes import StepNodes
from scons_ascend.workspace.configuration import Configuration


def write_plan(states: Sequence[BuildState], session: Session, graph: ScriptGraph, nodes: StepNodes) -> None:
    file = _new_file([state.config for state in states], session, graph)
    for state in states:
        file.add(state.config, state.plans, _Histories(state, nodes).of)
    _write(file, session)


def write_offline_plan(configs: Sequence[Configuration], session: Session, graph: ScriptGraph) -> None:
    """Write the plan of paper=1, which has no steps."""
    file = _new_file(configs, session, graph)
    for config in configs:
        file.add(config, {}, lambda step: None)
    file.data["manifests"] = [path for path, listers in session.workspace.project.listed_by.items() if not listers]
    _write(file, session)


def _new_file(configs: Sequence[Configuration], session: Session, graph: ScriptGraph) -> PlanFile:
    made_from = {path: _paths(graph.children[node], session, graph) for path, node in graph.external_nodes.items()}

    added_dependencies = {}
    config_of = {config.soc.name: config for config in configs}
    for target in sorted(graph.customised):
        for path in config_of[target.soc].products(session.workspace.project.target(target.name)):
            added_dependencies[path] = _paths(node_access.added_dependencies(session.file(path)), session, graph)

    scripts = {*_paths(node_access.sconscripts(), session, graph), *_project_modules(session)}
    facts = SConsFacts(sorted(scripts), made_from, added_dependencies)
    return PlanFile(session.root, session.workspace.layout.root, facts, session.variables.paper)


def _paths(nodes: Iterable[Node], session: Session, graph: ScriptGraph) -> list[str]:
    """Return the files among some nodes. For a source in a variant folder, that is the real one."""
    paths = []
    for node in filter(node_access.is_path, nodes):
        is_made = node in graph.children
        path = node.abspath if is_made else node.srcnode().abspath
        if not os.path.isdir(path):
            paths.append(session.relative(path))
    return paths


def _project_modules(session: Session) -> list[str]:
    """Return the project's own Python files that the SConscripts have imported."""
    paths = []
    for module in list(sys.modules.values()):
        # getattr would wake a module that loads lazily.
        file = getattr(module, "__dict__", {}).get("__file__")
        if not file:
            continue
        path = os.path.abspath(file)
        is_library = path.startswith(f"{PACKAGE}/") or "site-packages" in path
        if path.startswith(f"{session.root}/") and not is_library:
            paths.append(session.relative(path))
    return paths


class _Histories:
    """What the records say of each step's last run."""

    def __init__(self, state: BuildState, nodes: StepNodes) -> None:
        self._state = state
        self._nodes = nodes
        self._shared_reads: dict[str, Any] = {}

    def of(self, step: Step) -> History | None:
        records = self._state.records
        record = records.get(step)
        if record is None:
            return None
        if record.shared_id and record.shared_id not in self._shared_reads:
            try:
                self._shared_reads[record.shared_id] = json.loads(records.shared_reads(record.shared_id))
            except (OSError, ValueError):
                return None
        return History(
            is_current=self._nodes.is_up_to_date(self._state, step),
            seconds=record.seconds,
            peak_rss=record.peak_rss,
            wrote=record.outputs,
            reads=record.reads,
            shared_id=record.shared_id,
            shared=self._shared_reads.get(record.shared_id),
        )


def _write(file: PlanFile, session: Session) -> None:
    path = os.path.join(session.root, session.variables.plan_file or session.workspace.layout.plan_file)
    try:
        write_atomically(path, file.encode())
    except OSError as error:
        raise AscendError(f"cannot write {path}: {error.strerror}", fix="Choose another plan_file=.") from None
    session.console.say(f"ascend: wrote {session.relative(path)}")
