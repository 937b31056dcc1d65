"""What the records say of each step's last run, for plan.json."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.step import Step
from scons_ascend.query.plan_steps import History


class Histories:
    def __init__(self, state: BuildState, is_up_to_date: Callable[[BuildState, Step], bool]) -> None:
        self._state = state
        self._is_up_to_date = is_up_to_date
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
            is_current=self._is_up_to_date(self._state, step),
            seconds=record.seconds,
            peak_rss=record.peak_rss,
            wrote=record.outputs,
            reads=record.reads,
            shared_id=record.shared_id,
            shared=self._shared_reads.get(record.shared_id),
        )
