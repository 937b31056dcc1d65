"""Planning in rounds: plan, have SCons make the files that plans wait for, and plan again."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from SCons.Script import GetOption

from scons_ascend.engine import stale_outputs
from scons_ascend.engine.build_state import BuildState
from scons_ascend.engine.console import Console
from scons_ascend.errors import AscendError
from scons_ascend.scons import internals
from scons_ascend.scons.step_nodes import Graph, Work

if TYPE_CHECKING:
    from scons_ascend.engine.plan import Plan

Wait = tuple[BuildState, str]
_WITHOUT_COMPILING = ("generate", "scan", "write", "translate")


class Rounds:
    def __init__(self, graph: Graph, build: internals.Build, external: Mapping[str, Any], console: Console) -> None:
        self._graph = graph
        self._build = build
        self._external = external
        self._console = console
        self._awaited: set[Wait] = set()
        #: The targets whose planning failed.
        self.broken: set[tuple[BuildState, str]] = set()

    def plan(self, names: Mapping[BuildState, Sequence[str]], compiling: bool = True) -> bool:
        """Take the targets' plans as far as they go. Return whether the build may go on.

        Without ``compiling``, plans that wait for a compile stay forecasts.
        """
        while self._plan_once(names):
            plans = [(state, plan) for state in names for plan in state.plans.values()]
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

    def _plan_once(self, names: Mapping[BuildState, Sequence[str]]) -> bool:
        for state in names:
            for name in names[state]:
                try:
                    if not self.broken or (state, name) not in self.broken:
                        state.include(name)
                except AscendError as error:
                    self.broken.add((state, name))
                    self._console.fail(str(error))
                    if not GetOption("keep_going"):
                        return False
            for plan in state.plans.values():
                if not plan.waiting:
                    self._accept(state, plan)
        return True

    def _accept(self, state: BuildState, plan: Plan) -> None:
        if plan.warnings and any(map(state.is_stale, plan.steps)):
            for warning in plan.warnings:
                self._console.notify(warning)
        if not self._graph.dry:
            stale_outputs.remove_departed_steps(state, plan)

    def _needs(self, state: BuildState, path: str, seen: set[str]) -> Iterator[Work]:
        """Yield the steps that must run for a file to be current, inputs first."""
        if path in seen:
            return
        seen.add(path)
        step = state.producers.get(path)
        if path in state.external:
            plans = filter(None, map(state.plans.get, state.external[path]()))
            for output in [step.outputs[0] for plan in plans for step in plan.steps]:
                yield from self._needs(state, output, seen)
        elif step and state.is_stale(step):
            for before in (*step.inputs, *step.after):
                yield from self._needs(state, before, seen)
            yield Work(state, step)

    def _make(self, waits: list[Wait], works: list[Work], states: list[BuildState]) -> bool:
        self._awaited.update(waits)
        external = {wait: self._external[wait[1]] for wait in waits if wait[1] in self._external}
        goes_on = self._build(self._graph.gather([*self._graph.add(works), *external.values()]))
        for (state, path), node in external.items():
            if internals.is_built(node):
                state.tracker.wrote(path)
                state.finished.add(path)
        for state in states:
            state.next_round()
        return goes_on
