"""Making the content of plan.json from the plans and the records."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.step import Step
from scons_ascend.query.plan_file import PlanFile
from scons_ascend.query.plan_steps import History
from scons_ascend.query.scons_facts import SConsFacts
from scons_ascend.scons.step_nodes import StepNodes
from scons_ascend.workspace.configuration import Configuration


def full_plan(states: Sequence[BuildState], facts: SConsFacts, nodes: StepNodes) -> bytes:
    workspace = states[0].config.workspace
    file = PlanFile(workspace.root, workspace.layout.root, facts, is_offline=False)
    for state in states:
        file.add(state.config, state.plans, _Histories(state, nodes).of)
    return file.encode()


def offline_plan(configs: Sequence[Configuration], facts: SConsFacts) -> bytes:
    """Return the plan of paper=1, which has no steps."""
    workspace = configs[0].workspace
    file = PlanFile(workspace.root, workspace.layout.root, facts, is_offline=True)
    for config in configs:
        file.add(config, {}, lambda step: None)
    file.data["manifests"] = [path for path, listers in workspace.project.listed_by.items() if not listers]
    return file.encode()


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
