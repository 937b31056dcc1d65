"""scons plan. The code that describes a target is imported only if some saved part does not hold."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from scons_ascend import PACKAGE
from scons_ascend.engine.build_state import BuildState
from scons_ascend.errors import AscendError
from scons_ascend.files.io import write_atomically
from scons_ascend.query.plan_file import PlanFile
from scons_ascend.query.scons_facts import SConsFacts
from scons_ascend.scons import node_access
from scons_ascend.scons.goals.saved_plan import SavedPlan
from scons_ascend.scons.node_access import Node
from scons_ascend.scons.script_graph import ScriptGraph
from scons_ascend.scons.session import Session
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.step import Step
    from scons_ascend.query.plan_parts import PlanParts


def write_plan(
    states: Sequence[BuildState],
    session: Session,
    graph: ScriptGraph,
    plan_targets: Callable[[], bool],
    is_up_to_date: Callable[[BuildState, Step], bool],
) -> None:
    """``plan_targets`` plans those that are unskippable or not up to date, and tells whether it has succeeded."""
    facts = _facts([state.config for state in states], session, graph)

    def new_parts(state: BuildState) -> PlanParts:
        from scons_ascend.query.plan_parts import PlanParts
        from scons_ascend.scons.goals.histories import Histories

        return PlanParts(state.config, facts, Histories(state, is_up_to_date).of)

    saved_plans = []
    for state in states:
        saved = SavedPlan(state, facts, new_parts)
        state.unskippable.update(saved.undescribed_targets())
        state.skipped.clear()
        saved_plans.append(saved)
    if not plan_targets():
        return
    file = PlanFile(session.root, session.workspace.layout.root, facts, is_offline=False)
    for saved in saved_plans:
        saved.add_to(file)
    _write(file.encode(), session)


def write_offline_plan(configs: Sequence[Configuration], session: Session, graph: ScriptGraph) -> None:
    """Write the plan of paper=1, which has no steps."""
    from scons_ascend.query.plan_parts import PlanParts

    project = session.workspace.project
    facts = _facts(configs, session, graph)
    file = PlanFile(session.root, session.workspace.layout.root, facts, is_offline=True)
    for config in configs:
        parts = PlanParts(config, facts, history_of=lambda step: None)
        file.add(parts.configuration(), [parts.target(name, plan=None) for name in project.kinds], shared_reads={})
    file.manifests = [path for path, listers in project.listed_by.items() if not listers]
    _write(file.encode(), session)


def _facts(configs: Sequence[Configuration], session: Session, graph: ScriptGraph) -> SConsFacts:
    made_from = {path: _paths(graph.children[node], session, graph) for path, node in graph.external_nodes.items()}

    added_dependencies = {}
    config_of = {config.soc.name: config for config in configs}
    for target in sorted(graph.customised):
        for path in config_of[target.soc].products(session.workspace.project.target(target.name)):
            added_dependencies[path] = _paths(node_access.added_dependencies(session.file(path)), session, graph)

    scripts = {*_paths(node_access.sconscripts(), session, graph), *_project_modules(session)}
    return SConsFacts(sorted(scripts), made_from, added_dependencies)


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


def _write(content: bytes, session: Session) -> None:
    path = os.path.join(session.root, session.variables.plan_file or session.workspace.layout.plan_file)
    try:
        write_atomically(path, content)
    except OSError as error:
        raise AscendError(f"cannot write {path}: {error.strerror}", fix="Choose another plan_file=.") from None
    session.console.say(f"ascend: wrote {session.relative(path)}")
