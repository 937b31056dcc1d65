"""The targets of one SoC and profile: which are up to date, and the plans of the rest.

A target whose steps are all up to date is sealed: the ``FileTracker`` keeps which files that verdict rested on. While
they stay the same, later builds neither plan the target nor read its records.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Step, Target
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan
    from scons_ascend.engine.runner import Runner
    from scons_ascend.engine.services import Services


class BuildState:
    def __init__(
        self,
        config: Configuration,
        external: Mapping[str, Callable[[], list[str]]],
        services: Callable[[], Services],
        tracker: FileTracker | None = None,
    ) -> None:
        self.config = config
        self.external = external
        self.project = config.workspace.project
        self.tracker = tracker or FileTracker(f"{config.out}/obj/.state", config.workspace.version, config.answer)
        #: The targets that are to be planned even if they are sealed.
        self.unskippable: set[str] = set()
        self.plans: dict[str, Plan] = {}
        #: For each sealed target that the build includes, its number of compiles.
        self.skipped: dict[str, int] = {}
        self.producers: dict[str, Step] = {}
        #: The files that this build has dealt with, whether it had to write them or not.
        self.finished: set[str] = set()
        self._services = services
        self._planning: list[str] = []
        self._unsealed: set[str] = set()
        self._stale: dict[str, bool] = {}
        others = [self.project.sums[name] for name, kind in self.project.kinds.items() if kind != "kernel"]
        workspace, variables = config.workspace, config.workspace.variables
        self._extra_key = digest_of(
            (
                workspace.catalog().digest,
                config.toolkit,
                config.compiler_variables,
                self.project.profiles,
                self.project.uses,
            ),
            (variables.run_mode, variables.intermediates, sorted(external), others, sys.executable),
        )[:24]

    @cached_property
    def runner(self) -> Runner:
        from scons_ascend.engine.runner import Runner

        return Runner(self.config, self.tracker, self._services())

    def include(self, name: str) -> Plan | None:
        """Bring a target into the build. Return its plan, or None if it is sealed."""
        if name in self.plans or name in self.skipped:
            return self.plans.get(name)
        key, extra_key = f"target {name}", self._extra_key_of(name)
        if name in self.unskippable or not self.tracker.is_valid(key, extra_key):
            return self._plan(name)
        compiles, used = self.tracker.value(key)
        if any([self.include(other) for other in used]):  # noqa: C419 (includes them all)
            return self._plan(name)
        self.skipped[name] = compiles
        return None

    def might_read(self, name: str, path: str) -> bool:
        """Tell whether a file is one that a target is planned or built from."""
        key = f"target {name}"
        if not self.tracker.is_valid(key, self._extra_key_of(name)):
            from scons_ascend.rules.registry import plan_target

            trial = BuildState(self.config, self.external, self._services, self.tracker)
            with self.tracker.watch() as seen:
                plan = plan_target(self.project.target(name), trial)
                for step in plan.steps:
                    self.runner.reasons(step)
            return path in self.tracker.paths_of(seen) or any(path in step.inputs for step in plan.steps)
        return path in self.tracker.inputs_of(key)

    def use(self, name: str, user: Target) -> list[str]:
        if name in self._planning:
            cycle = " -> ".join((*self._planning[self._planning.index(name) :], name))
            raise AscendError(f"targets depend on each other: {cycle}", user.at, "Remove one of these links.")
        plan = self.include(name)
        return plan.waiting if plan else []

    def register(self, step: Step) -> None:
        for path in step.outputs:
            if (other := self.producers.get(path)) and other.owner != step.owner:
                first, second = (self.project.target(name) for name in (other.owner, step.owner))
                message = f"'{first.name}' ({first.at}) and '{second.name}' both write {self.config.roots.shown(path)}"
                raise AscendError(message, second.at, "Rename one of them, or the entry that the file is named for.")
            self.producers[path] = step

    def is_current(self, path: str) -> bool:
        if path in self.finished:
            return True
        step = self.producers.get(path)
        return not self.is_stale(step) if step else path not in self.external

    def is_stale(self, step: Step) -> bool:
        """Tell whether a step must run, or may have to once the steps before it have."""
        first = step.outputs[0]
        if first not in self._stale:
            waits = not all(map(self.is_current, (*step.inputs, *step.after)))
            self._stale[first] = first not in self.finished and (waits or bool(self.runner.reasons(step)))
        return self._stale[first]

    def next_round(self) -> None:
        """Forget the plans that were forecasts, now that what they waited for has been made."""
        self.tracker.invalidate()
        self._stale.clear()
        self._drop([name for name, plan in self.plans.items() if plan.waiting])

    def close(self) -> None:
        """Seal the targets that this build has brought up to date, and save."""
        self.tracker.invalidate()
        for name, plan in list(self.plans.items()):
            if plan.waiting or self.tracker.is_valid(f"target {name}", self._extra_key_of(name)):
                continue
            if self.tracker.is_valid(f"plan {name}", ""):
                self._seal(plan, self.tracker.value(f"plan {name}"))
                continue
            self._drop([name])
            with suppress(AscendError):
                self.include(name)
        for name in self._unsealed:
            self.tracker.forget(f"plan {name}")
        self.tracker.save()

    def _plan(self, name: str) -> Plan:
        from scons_ascend.rules.registry import plan_target

        self._planning.append(name)
        try:
            with self.tracker.watch() as seen:
                plan = plan_target(self.project.target(name), self)
        finally:
            self._planning.pop()
        self.plans[name] = plan
        if not self._seal(plan, seen):
            # While the files behind it stay the same, the plan need not be made again to be sealed.
            self.tracker.keep(f"plan {name}", "", seen, seen)
            self._unsealed.add(name)
        return plan

    def _seal(self, plan: Plan, planned_from: set[str]) -> bool:
        name = plan.target.name
        with self.tracker.watch() as seen:
            is_done = not (plan.waiting or plan.external or any(map(self.runner.reasons, plan.steps)))
            is_done = is_done and all(self.tracker.is_valid(f"target {n}", self._extra_key_of(n)) for n in plan.used)
        if is_done:
            self._stale.update({step.outputs[0]: False for step in plan.steps})
            compiles = sum(step.kind in ("compile", "lower") for step in plan.steps)
            self.tracker.keep(f"target {name}", self._extra_key_of(name), seen | planned_from, (compiles, plan.used))
        else:
            self.tracker.forget(f"target {name}")
        return is_done

    def _drop(self, names: Iterable[str]) -> None:
        for name in names:
            for path in (path for step in self.plans.pop(name).steps for path in step.outputs):
                self.producers.pop(path, None)

    def _extra_key_of(self, name: str) -> str:
        """A kernel's plan rests on its own declaration and on the other kinds; theirs may rest on any."""
        return self._extra_key + (self.project.sums[name] if self.project.kinds[name] == "kernel" else self._all_sums)

    @cached_property
    def _all_sums(self) -> str:
        return digest_of("".join(self.project.sums.values()))[:24]
