"""Planning in rounds: plan, have SCons make the files that plans wait for, and plan again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from SCons.Script import GetOption

from scons_ascend.engine import stale_outputs
from scons_ascend.engine.build_state import Configuration
from scons_ascend.engine.console import Console
from scons_ascend.errors import AscendError
from scons_ascend.scons import internals
from scons_ascend.scons.step_nodes import Graph, Work

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan

Wait = tuple[Configuration, str]
_WITHOUT_COMPILING = ("generate", "scan", "write", "translate")


class Rounds:
    def __init__(self, graph: Graph, build: internals.Build, foreign: Mapping[str, Any], console: Console) -> None:
        self._graph = graph
        self._build = build
        self._foreign = foreign
        self._console = console
        self._awaited: set[Wait] = set()
        #: The targets whose planning failed.
        self.broken: set[tuple[Configuration, str]] = set()

    def plan(self, names: Mapping[Configuration, Sequence[str]], compiling: bool = True) -> bool:
        """Take the targets' plans as far as they go. Return whether the build may go on.

        Without ``compiling``, plans that wait for a compile stay forecasts.
        """
        while self._plan_once(names):
            plans = [(configuration, plan) for configuration in names for plan in configuration.plans.values()]
            # What was awaited before and is still missing has failed, and -k says to go on without it.
            waits = [(c, path) for c, plan in plans for path in plan.waiting if (c, path) not in self._awaited]
            needs = {wait: list(self._needs(*wait, set())) for wait in dict.fromkeys(waits)}
            if not compiling:
                needs = {w: works for w, works in needs.items() if all(s.kind in _WITHOUT_COMPILING for _, s in works)}
            works = list({work.step.outputs[0]: work for works in needs.values() for work in works}.values())
            expected = sum(c.is_stale(step) for c, plan in plans for step in plan.steps) if compiling else len(works)
            self._console.total = self._console.count + expected
            if self._graph.dry or not needs:
                return True
            if not self._make(list(needs), works, list(names)):
                return False
        return False

    def _plan_once(self, names: Mapping[Configuration, Sequence[str]]) -> bool:
        for configuration in names:
            for name in names[configuration]:
                try:
                    if not self.broken or (configuration, name) not in self.broken:
                        configuration.include(name)
                except AscendError as error:
                    self.broken.add((configuration, name))
                    self._console.fail(str(error))
                    if not GetOption("keep_going"):
                        return False
            for plan in configuration.plans.values():
                if not plan.waiting:
                    self._accept(configuration, plan)
        return True

    def _accept(self, configuration: Configuration, plan: Plan) -> None:
        if plan.warnings and any(map(configuration.is_stale, plan.steps)):
            for warning in plan.warnings:
                self._console.notify(warning)
        if not self._graph.dry:
            stale_outputs.remove_departed_steps(configuration, plan)

    def _needs(self, configuration: Configuration, path: str, seen: set[str]) -> Iterator[Work]:
        """Yield the steps that must run for a file to be current, inputs first."""
        if path in seen:
            return
        seen.add(path)
        step = configuration.producers.get(path)
        if path in configuration.foreign:
            plans = filter(None, map(configuration.plans.get, configuration.foreign[path]()))
            for output in [step.outputs[0] for plan in plans for step in plan.steps]:
                yield from self._needs(configuration, output, seen)
        elif step and configuration.is_stale(step):
            for before in (*step.inputs, *step.after):
                yield from self._needs(configuration, before, seen)
            yield Work(configuration, step)

    def _make(self, waits: list[Wait], works: list[Work], configurations: list[Configuration]) -> bool:
        self._awaited.update(waits)
        foreign = {wait: self._foreign[wait[1]] for wait in waits if wait[1] in self._foreign}
        goes_on = self._build(self._graph.gather([*self._graph.add(works), *foreign.values()]))
        for (configuration, path), node in foreign.items():
            if internals.is_built(node):
                configuration.memory.wrote(path)
                configuration.finished.add(path)
        for configuration in configurations:
            configuration.next_round()
        return goes_on
