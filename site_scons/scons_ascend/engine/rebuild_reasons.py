"""Deciding whether a step must run. The reasons are the decision: a step with none is up to date."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping

from scons_ascend.engine.deps.reads import Group, Reads
from scons_ascend.engine.fingerprint import differences, fingerprint
from scons_ascend.engine.records import Record, Records
from scons_ascend.engine.step import Step
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import NOTHING
from scons_ascend.workspace.configuration import Configuration

_DAMAGED = "its record is damaged"


class RebuildReasons:
    def __init__(self, config: Configuration, tracker: FileTracker, records: Records) -> None:
        self._config = config
        self._roots = config.roots
        self._tracker = tracker
        self._records = records
        self.reads = Reads(tracker, config.roots)
        #: The main outputs of the steps that this build has run. cache=force runs each step only once.
        self.renewed: set[str] = set()

    def of(self, step: Step, added_inputs: Mapping[str, str] = NOTHING) -> list[str]:
        """Say why a step must run. ``added_inputs`` has the signatures of what a SConscript made it depend on."""
        if step.action.always_runs_because:
            return [step.action.always_runs_because]
        is_forced = self._config.workspace.variables.cache == "force"
        if is_forced and step.main_output not in self.renewed:
            return ["cache=force"]
        record = self._records.get(step)
        if record is None:
            if os.path.exists(self._records.path(step)):
                return [_DAMAGED]
            return ["it has not been built yet"]

        current = fingerprint(step, self._config, self._tracker, added_inputs)
        reasons = differences(record.fingerprint, current, self._roots)
        if not record.trusted:
            reasons.append("its inputs, during the last run, changed")
        try:
            reasons += self.mismatches(step, record, self._records.shared_reads)
        except (OSError, ValueError):
            reasons.append(_DAMAGED)
        reasons += self._changed_outputs(step, record)
        return list(dict.fromkeys(reasons))

    def mismatches(self, step: Step, record: Record, load_shared_reads: Callable[[str], bytes]) -> list[str]:
        """Say why a record does not hold here and now, apart from its fingerprint."""
        reasons = []
        for name, place in record.pinned.items():
            if self._roots.folders.get(name) != place:
                reasons.append(f"the {name} folder moved")
        if record.reads is None:
            return reasons

        def load_group() -> Group:
            group: Group = json.loads(load_shared_reads(record.shared_id))
            return group

        reasons += self.reads.changes(record.reads, step.search)
        reasons += self.reads.shared_changes(record.shared_id, load_group, step.search)
        return reasons

    def _changed_outputs(self, step: Step, record: Record) -> list[str]:
        reasons = []
        planned = [self._roots.portable(path) for path in step.outputs]
        was_executable = dict(zip(record.outputs, record.executable, strict=True))
        for path in dict.fromkeys([*record.outputs, *planned]):
            digest = self._tracker.digest(self._roots.real(path))
            if digest is None:
                reasons.append(f"{self._roots.shown(path)} is missing")
            elif digest != record.outputs.get(path):
                reasons.append(f"{self._roots.shown(path)} was altered")
            elif self._tracker.is_executable(self._roots.real(path)) != was_executable[path]:
                reasons.append(f"the mode of {self._roots.shown(path)} was altered")
        return reasons
