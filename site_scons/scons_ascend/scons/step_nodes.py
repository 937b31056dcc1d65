"""Steps as SCons nodes. SCons schedules them; the runner decides and executes."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

from SCons.Action import Action
from SCons.Builder import Builder

from scons_ascend.engine.build_state import BuildState
from scons_ascend.errors import AscendError
from scons_ascend.model import Step
from scons_ascend.scons import internals
from scons_ascend.scons.session import Session

#: Seconds that a step is expected to take before it has ever been timed.
_FIRST_GUESS = {"compile": 1.0, "generate": 1.0}
_alias_numbers = itertools.count(1)


class Work(NamedTuple):
    state: BuildState
    step: Step


class Graph:
    def __init__(self, session: Session, dry: bool, complete: bool, on_failure: Callable[[Work], None]) -> None:
        """A ``complete`` graph has nodes for source files too."""
        self._session = session
        self.dry = dry
        #: Whether a scan may fail without failing the build.
        self.forgives_scans = False
        self._complete = complete
        self._on_failure = on_failure
        self._work: dict[Any, Work] = {}
        self._files: dict[str, Any] = {}
        self._attached: list[Any] = []
        self._expected: set[str] = set()
        self._first_of_kind: dict[tuple[str, ...], Work] = {}
        #: For a step's first output, the equal steps of other SoCs, which wait to copy it.
        self.twins: dict[str, list[Work]] = {}

    def file(self, path: str) -> Any:
        if path not in self._files:
            self._files[path] = self._session.file(path)
        return self._files[path]

    def add(self, works: Sequence[Work]) -> list[Any]:
        """Give steps their nodes, and return one for each, those that start the longest chains first."""
        works = [work for work in works if self.file(work.step.outputs[0]) not in self._work]
        for work in works:
            state, step = work
            made = [p for p in (*step.inputs, *step.after) if p in state.producers or p in state.external]
            plain = [path for path in step.inputs if self._complete and state.tracker.digest(path)]
            sources = [self.file(path) for path in dict.fromkeys((*made, *plain))]
            files = [self.file(path) for path in step.outputs]
            self.attach(files, sources, partial(self._is_current, work))
            self._work[files[0]] = work
            if state.is_stale(step):
                self._expected.add(step.outputs[0])
                if step.kind in ("compile", "scan"):
                    self._wait_for_twin(work)
        return [self.file(work.step.outputs[0]) for work in _longest_first(works)]

    def gather(self, nodes: list[Any]) -> list[Any]:
        """Put nodes under one alias, as SCons takes quadratic time over a long list of requested nodes."""
        if not nodes:
            return []
        alias = self.env.Alias(f"ascend steps {next(_alias_numbers)}", nodes)
        # SCons would otherwise announce that this name, which nobody knows, is up to date.
        return list(alias if self.dry else self.env.AlwaysBuild(alias))

    def attach(self, files: list[Any], sources: list[Any], is_current: Callable[[], bool]) -> None:
        internals.attach(self._builder, self.env, files, sources, is_current)
        self._attached += files

    def detach(self) -> None:
        for file in self._attached:
            internals.detach(file)

    @cached_property
    def env(self) -> Any:
        return internals.plain_environment()

    @cached_property
    def _builder(self) -> Any:
        return Builder(action=Action(self._execute, strfunction=self._show))

    def _wait_for_twin(self, work: Work) -> None:
        portable = work.state.config.roots.portable
        written = {*work.step.outputs, *work.step.temps}
        words = tuple(portable(w) for command in work.step.commands for w in command.argv if w not in written)
        first = self._first_of_kind.setdefault(words, work)
        if first is not work:
            self.twins.setdefault(first.step.outputs[0], []).append(work)
            self.env.Requires(self.file(work.step.outputs[0]), self.file(first.step.outputs[0]))

    def _extra(self, step: Step) -> dict[str, str]:
        added = (node for path in step.outputs for node in internals.added_dependencies(self.file(path)))
        return {str(node): str(node.get_csig()) for node in added}

    def _reasons(self, work: Work) -> list[str]:
        state, step = work
        if self.dry:
            files = [self.file(path) for path in step.outputs]
            before = (*files[0].sources, *(node for file in files for node in internals.added_dependencies(file)))
            if rebuilt := [f"{node} is rebuilt first" for node in before if internals.was_rebuilt(node)]:
                return rebuilt
        forced = any(internals.is_always_built(self.file(path)) for path in step.outputs)
        return state.runner.reasons(step, self._extra(step)) + ["it is marked AlwaysBuild"] * forced

    def _is_current(self, work: Work) -> bool:
        state, step = work
        if step.outputs[0] in state.finished:
            return True
        if self._reasons(work):
            return False
        state.finished.update(step.outputs)
        if step.outputs[0] in self._expected:
            self._session.console.expect_fewer()
        return True

    def _show(self, target: list[Any], source: list[Any], env: Any) -> None:
        if self.dry:
            work = self._work[target[0]]
            work.state.runner.announce(work.step, self._reasons(work))

    def _execute(self, target: list[Any], source: list[Any], env: Any) -> int:
        state, step = work = self._work[target[0]]
        try:
            state.runner.run(step, self._extra(step), any(map(internals.is_always_built, target)))
        except AscendError:
            if self.forgives_scans and step.kind == "scan":
                return 0
            self._on_failure(work)
            return 1
        state.finished.update(step.outputs)
        return 0


def _longest_first(works: Sequence[Work]) -> list[Work]:
    """Order steps by the time from their start to the end of all that needs them. ``works`` has inputs first."""
    ahead: dict[str, float] = {}
    lengths: dict[str, float] = {}
    for state, step in reversed(works):
        record = state.runner.records.get(step)
        length = record.seconds if record else _FIRST_GUESS.get(step.kind, 0.05)
        length += max(ahead.get(path, 0) for path in step.outputs)
        ahead.update({path: max(ahead.get(path, 0), length) for path in (*step.inputs, *step.after)})
        lengths.update(dict.fromkeys(step.outputs, length))
    # A link goes right behind its last input, so that it overlaps other compiles and not only other links.
    for _, step in works:
        if step.kind == "link" and (before := [lengths[path] for path in step.inputs if path in lengths]):
            lengths.update(dict.fromkeys(step.outputs, min(before)))
    return sorted(works, key=lambda work: -lengths[work.step.outputs[0]])
