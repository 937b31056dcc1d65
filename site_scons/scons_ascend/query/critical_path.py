"""The longest chain of a build's steps in which each had to wait for the one before."""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.query.graph import Graph
from scons_ascend.query.graph_nodes import GraphNode, target_node
from scons_ascend.query.last_build import TimedStep
from scons_ascend.rules.check.kind import Check
from scons_ascend.rules.generator.action import Generate
from scons_ascend.rules.kernel.scan_action import Scan

#: This stands before the first step of every chain.
_BUILD_START = -1
#: A step that took no measurable time still belongs to its chain.
_LEAST_SECONDS = 1e-6


def critical_path(graph: Graph, steps: Sequence[TimedStep]) -> list[int]:
    """``steps`` are in the order of their start. Return the indexes of those in the chain."""
    waits = _Waits(graph, steps)
    # For each step, the time of the longest chain that ends with it, and the step before it in that chain.
    seconds = {_BUILD_START: 0.0}
    previous = {}
    for index, step in enumerate(steps):
        awaited = [earlier for earlier in waits.of(step) if earlier < index]
        previous[index] = max(awaited, key=seconds.__getitem__, default=_BUILD_START)
        seconds[index] = seconds[previous[index]] + step.seconds + _LEAST_SECONDS

    backwards = []
    index = max(seconds, key=seconds.__getitem__)
    while index != _BUILD_START:
        backwards.append(index)
        index = previous[index]
    return backwards[::-1]


class _Waits:
    """Tells which steps a step had to wait for. Steps go by their indexes."""

    def __init__(self, graph: Graph, steps: Sequence[TimedStep]) -> None:
        self._graph = graph
        #: The step that wrote each file.
        self._writers: dict[str, int] = {}
        #: For each target, the steps that run before the rest of it can be planned.
        self._early_steps: dict[GraphNode, list[int]] = {}
        for index, step in enumerate(steps):
            if step.node in graph.steps:
                self._writers.update(dict.fromkeys(graph.steps[step.node]["outputs"], index))
            if step.kind in (Scan.name, Generate.name):
                self._early_steps.setdefault(target_node(step.target, step.soc), []).append(index)

    def of(self, step: TimedStep) -> list[int]:
        # The plan is newer than the build, so it may lack the step or its target.
        planned = self._graph.steps.get(step.node, {})
        target = self._graph.targets.get(target_node(step.target, step.soc), {})

        needed_files = [*planned.get("inputs", ()), *planned.get("after", ())]
        if step.kind == Check.name:
            needed_files += target.get("products", ())
        awaited = [self._writers[path] for path in needed_files if path in self._writers]

        needed_targets = list(target.get("uses", ()))
        if step.kind != Scan.name:
            needed_targets.append(step.target)
        for name in needed_targets:
            awaited += self._early_steps.get(target_node(name, step.soc), ())
        return awaited
