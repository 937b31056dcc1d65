"""The progress of one SoC and profile in a build: which targets are up to date, and the plans of the rest.

When all steps of a target are up to date, the file tracker keeps the list of files which that verdict rested on.
While they stay the same, later builds neither plan the target nor read its records.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from scons_ascend.engine.plan import ExternalFiles, Plan, PlanContext
from scons_ascend.engine.planning import PlanKeys, plan_target
from scons_ascend.engine.target_chain import TargetChain
from scons_ascend.engine.target_kind import Kinds
from scons_ascend.errors import AscendError
from scons_ascend.files.tracker import FileTracker, Uses
from scons_ascend.model import Target
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.records import Records
    from scons_ascend.engine.removal import Remover
    from scons_ascend.engine.runner import Runner
    from scons_ascend.engine.services import Services
    from scons_ascend.engine.step import Step


class _Mark(NamedTuple):
    """What is kept of a target that is up to date. It is stored as a plain tuple, which loads faster."""

    compiles: int
    used: list[str]
    public_headers: list[str]
    #: When the target was planned and found up to date, in nanoseconds.
    since: int


def _tracker_key(name: str) -> str:
    """The key under which the tracker keeps that a target is up to date."""
    return f"target {name}"


class BuildState(PlanContext):
    """Only one thread plans at a time, but others run steps meanwhile."""

    def __init__(
        self,
        config: Configuration,
        kinds: Kinds,
        external: ExternalFiles,
        get_services: Callable[[], Services],
        tracker: FileTracker | None = None,
    ) -> None:
        tracker = tracker or FileTracker(config.layout.state, config.workspace.version, config.answer)
        super().__init__(config, tracker, external)
        self.kinds = kinds
        self.project = config.workspace.project
        #: The targets that are to be planned even if they are up to date.
        self.unskippable: set[str] = set()
        #: The targets to which a SConscript has added reasons to run. Their steps are in doubt until SCons visits them.
        self.customised: set[str] = set()
        self.plans: dict[str, Plan] = {}
        #: The step that writes each file, for the targets that have been planned.
        self.producers: dict[str, Step] = {}
        #: For each target that the build includes and does not plan, its number of compiles.
        self.skipped: dict[str, int] = {}
        #: The files that this build has dealt with, whether it had to write them or not.
        self.finished: set[str] = set()
        self._get_services = get_services
        self.plan_keys = PlanKeys(config, external)
        self._new_plans: list[Plan] = []
        #: What the planner of each target looked at.
        self._planned_from: dict[str, Uses] = {}
        #: For each target, those that have been planned to use it.
        self._users: dict[str, list[str]] = {}
        self._chain = TargetChain()
        self._is_stale: dict[str, bool] = {}

    @cached_property
    def records(self) -> Records:
        from scons_ascend.engine.records import Records

        return Records(self.config.layout)

    @cached_property
    def remover(self) -> Remover:
        from scons_ascend.engine.removal import Remover

        return Remover(self.config, self.tracker, self.records)

    @cached_property
    def runner(self) -> Runner:
        from scons_ascend.engine.runner import Runner

        return Runner(self.config, self.tracker, self.records, self._get_services())

    def include(self, name: str) -> Plan | None:
        """Bring a target into the build. Return its plan, or None if it is up to date and needs none."""
        if name in self.plans or name in self.skipped:
            return self.plans.get(name)
        if name in self.unskippable or not self._is_marked_up_to_date(name):
            self._chain.work_on(name, self._plan)
            return self.plans[name]
        mark = self._mark_of(name)
        if mark.used:
            self._chain.work_on(name, self._skip_unless_it_uses_a_plan)
            return self.plans.get(name)
        self.skipped[name] = mark.compiles
        return None

    def up_to_date_since(self, name: str) -> int | None:
        """Return when a target was last planned and found up to date, if it still is. No step of it has run since."""
        if name in self.customised or not self._is_marked_up_to_date(name):
            return None
        return self._mark_of(name).since

    def plan_again(self, name: str) -> Plan:
        """Replace a provisional plan, now that what it waited for has been built."""
        self._drop_plan(name)
        self._chain.work_on(name, self._plan)
        return self.plans[name]

    def take_new_plans(self) -> list[Plan]:
        """Return the plans that were made since the last call. Each stands after those of the targets that it uses."""
        plans = self._new_plans
        self._new_plans = []
        return plans

    def might_read(self, name: str, path: str) -> bool:
        """Tell whether a file is one that a target is planned or built from."""
        if self._is_marked_up_to_date(name):
            return path in self.tracker.inputs_of(_tracker_key(name))
        # A state of its own keeps the target out of this build.
        trial = BuildState(self.config, self.kinds, self.external, self._get_services, self.tracker)
        with self.tracker.watch() as uses:
            plan = plan_target(self.project.target(name), trial, self.kinds)
            for step in plan.steps:
                self.runner.reasons.of(step)
        return path in self.tracker.paths_of(uses) or any(path in step.inputs for step in plan.steps)

    def use(self, name: str, user: Target) -> bool:
        if cycle := self._chain.cycle_through(name):
            raise AscendError(
                f"targets depend on each other: {' -> '.join(cycle)}", user.at, "Remove one of these links."
            )
        plan = self.include(name)
        return plan is None or not plan.is_provisional

    def register(self, step: Step) -> None:
        for path in step.outputs:
            other = self.producers.get(path)
            if other and other.owner != step.owner:
                first = self.project.target(other.owner)
                second = self.project.target(step.owner)
                message = f"'{first.name}' ({first.at}) and '{second.name}' both write {self.config.roots.shown(path)}"
                raise AscendError(message, second.at, "Rename one of them, or the entry that the file is named for.")
            self.producers[path] = step

    def public_headers(self, name: str) -> list[str]:
        plan = self.plans.get(name)
        if plan is None:
            return self._mark_of(name).public_headers if name in self.skipped else []
        headers = []
        for step in plan.steps:
            headers += [path for path in step.outputs if path.startswith(f"{self.config.layout.include}/")]
        return headers

    def is_current(self, path: str) -> bool:
        if path in self.finished:
            return True
        if step := self.producers.get(path):
            return not self.is_stale(step)
        return path not in self.external

    def is_stale(self, step: Step) -> bool:
        """Tell whether a step must run, or may have to once the steps before it have."""
        if step.main_output in self.finished:
            return False
        if step.owner in self.customised:
            return True
        if step.main_output not in self._is_stale:
            has_to_wait = not all(map(self.is_current, step.prerequisites))
            self._is_stale[step.main_output] = has_to_wait or bool(self.runner.reasons.of(step))
        return self._is_stale[step.main_output]

    def count_current_compiles(self) -> int:
        count = sum(self.skipped.values())
        for plan in self.plans.values():
            count += sum(step.action.is_compile and not self.is_stale(step) for step in plan.steps)
        return count

    def remove_products_built_from(self, name: str) -> None:
        """Remove the products of a target, and of all that use it, directly or not."""
        removed = set()
        pending = [name]
        while pending:
            target = self.project.target(pending.pop())
            if target.name not in removed:
                removed.add(target.name)
                folder = self.kinds[target.kind].product_folder(target, self.config.layout)
                # The build's failure is the error to report. A product that stays is still out of date.
                with suppress(OSError):
                    record_files = self.records.files_of_target(target.name)
                    self.remover.planned(self.config.products(target), folder, record_files)
                pending += self._users.get(target.name, ())

    def remember_warnings(self, plan: Plan) -> bool:
        """Tell whether a plan has warnings that differ from those of the target's last plan."""
        key = f"warnings {plan.target.name}"
        text = "\n".join(plan.warnings)
        if not text:
            self.tracker.forget(key)
            return False
        if self.tracker.is_valid(key, text):
            return False
        self.tracker.keep(key, text, uses={})
        return True

    def forget_target(self, name: str) -> None:
        self.tracker.forget(_tracker_key(name))

    def close(self) -> None:
        """Mark the targets that this build has brought up to date, and save."""
        visited: set[str] = set()
        for name in list(self.plans):
            self._mark_after_build(name, visited)
        self.tracker.save()
        # The runner exists only if a step had to be looked at.
        if "runner" in vars(self):
            self.runner.close()

    def _mark_after_build(self, name: str, visited: set[str]) -> None:
        plan = self.plans.get(name)
        if name in visited or plan is None or plan.is_provisional:
            return
        visited.add(name)
        for used in plan.used:
            self._mark_after_build(used, visited)
        if self._is_marked_up_to_date(name):
            return
        if self.tracker.have_changed(self._planned_from[name]):
            # Only a new plan can tell whether the steps that ran are still the right ones.
            with suppress(AscendError):
                self.plan_again(name)
        else:
            self._mark_if_up_to_date(plan)

    def _skip_unless_it_uses_a_plan(self, name: str) -> None:
        mark = self._mark_of(name)
        for other in mark.used:
            if self._chain.cycle_through(other) or self.include(other):
                self._plan(name)
                return
        self.skipped[name] = mark.compiles

    def _plan(self, name: str) -> None:
        with self.tracker.watch() as uses:
            plan = plan_target(self.project.target(name), self, self.kinds)
        self.plans[name] = plan
        self._planned_from[name] = uses
        for used in plan.used:
            self._users.setdefault(used, []).append(name)
        self._new_plans.append(plan)
        self._mark_if_up_to_date(plan)

    def _drop_plan(self, name: str) -> None:
        for step in self.plans.pop(name).steps:
            self._is_stale.pop(step.main_output, None)
            for path in step.outputs:
                self.producers.pop(path, None)

    def _is_marked_up_to_date(self, name: str) -> bool:
        return self.tracker.is_valid(_tracker_key(name), self.plan_keys.of(name))

    def _mark_of(self, name: str) -> _Mark:
        return _Mark._make(self.tracker.value(_tracker_key(name)))

    def _mark_if_up_to_date(self, plan: Plan) -> None:
        name = plan.target.name
        with self.tracker.watch() as uses:
            is_up_to_date = self._has_nothing_to_do(plan)
        if not is_up_to_date:
            self.forget_target(name)
            return
        for step in plan.steps:
            self._is_stale[step.main_output] = False
        compiles = sum(step.action.is_compile for step in plan.steps)
        uses.update(self._planned_from[name])
        mark = _Mark(compiles, plan.used, self.public_headers(name), since=time.time_ns())
        self.tracker.keep(_tracker_key(name), self.plan_keys.of(name), uses, tuple(mark))

    def _has_nothing_to_do(self, plan: Plan) -> bool:
        # Only SCons can tell whether an external file is up to date, and it has to be asked in every build.
        if plan.is_provisional or plan.external:
            return False
        if not all(map(self._is_marked_up_to_date, plan.used)):
            return False
        return not any(map(self.runner.reasons.of, plan.steps))
