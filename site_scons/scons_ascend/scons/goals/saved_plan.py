"""The last plan.json of a project that was up to date. While nothing changes, it answers in the place of a new one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

from scons_ascend.engine.build_state import BuildState
from scons_ascend.files.io import digest_of, write_atomically
from scons_ascend.files.tracker import FileTracker
from scons_ascend.query.scons_facts import SConsFacts
from scons_ascend.workspace.workspace import Workspace

_ANSWER = "plan"


class SavedPlan:
    """It has a tracker of its own, so that builds need not look at the files which only the plan rests on."""

    def __init__(self, workspace: Workspace, states: Sequence[BuildState], scons_facts: SConsFacts) -> None:
        self._workspace = workspace
        self._states = states
        self._file = workspace.layout.saved_plan
        self._tracker = FileTracker(workspace.layout.saved_plan_inputs, workspace.version)
        self._extra_key = digest_of(
            scons_facts,
            workspace.root,
            workspace.project.sums,
            workspace.project.environment_numbers,
            # The folders below name the SoCs, however the user has spelt them.
            workspace.variables._replace(soc="", plan_file="", result_file=""),
            [workspace.words.get(name) for name in workspace.project.options],
            [environment.settings for environment in workspace.environments],
            [state.config.layout.root for state in states],
        )

    def load(self) -> bytes | None:
        # A SoC's state file says why each target is up to date. It is among the inputs, so no step has run since.
        if not self._tracker.is_valid(_ANSWER, self._extra_key):
            return None
        if not all(state.was_up_to_date() for state in self._states):
            return None
        with open(self._file, "rb") as file:
            return file.read()

    def save(self, plan: bytes, inputs: Iterable[str]) -> None:
        """``inputs`` are the paths that were read for the plan, through the workspace's tracker."""
        # Closing writes the state files, which must be final before they become inputs.
        for state in self._states:
            state.close()
        # Failing to save is no error: the next run plans again.
        with suppress(OSError):
            self._tracker.forget(_ANSWER)
            write_atomically(self._file, plan)
            self._keep(inputs)
            self._tracker.save()

    def _keep(self, inputs: Iterable[str]) -> None:
        with self._tracker.watch() as uses:
            for path in (self._file, *(state.config.layout.state for state in self._states)):
                self._tracker.refresh(path, ours=True)
                self._tracker.digest(path)
            for path in inputs:
                self._tracker.refresh(path)
                has_changed_since_it_was_read = self._tracker.digest(path) != self._workspace.tracker.digest(path)
                if has_changed_since_it_was_read:
                    return
        self._tracker.keep(_ANSWER, self._extra_key, uses)
