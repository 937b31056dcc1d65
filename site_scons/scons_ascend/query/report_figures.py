"""The figures that the report gives about a build."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import Any

from scons_ascend.query.critical_path import critical_path
from scons_ascend.query.graph import Graph
from scons_ascend.query.graph_nodes import GraphNode, StepJson, owner_node, target_node
from scons_ascend.query.last_build import LastBuild, TimedStep
from scons_ascend.query.report_kernels import kernel_rows
from scons_ascend.rules.common.compile import Compile

_MAX_HEADERS = 50

_Row = dict[str, Any]


def figures_of(build: LastBuild, graph: Graph) -> dict[str, Any]:
    steps = [_as_shown(step, graph) for step in build.steps]
    step_rows = []
    for step, slot in zip(steps, build.slots(), strict=True):
        step_rows.append(_step_row(step, slot, build.start))
    configurations = [f"{each['soc']}/{each['profile']}" for each in graph.plan["configurations"]]
    end = max(step.end for step in steps)
    return {
        "project": os.path.basename(graph.plan["root"]),
        "configurations": configurations,
        "started": build.start,
        "seconds": round(end - build.start, 4),
        "steps": step_rows,
        "critical_path": critical_path(graph, steps),
        "targets": _target_rows(graph, steps),
        "kernels": kernel_rows(graph, build.checks),
        "headers": _header_rows(graph),
    }


def _as_shown(step: TimedStep, graph: Graph) -> TimedStep:
    if step.node in graph.steps:
        # The plan has the name by which users know the target.
        step = step._replace(target=graph.steps[step.node]["target"])
    if step.outcome == "from cache":
        # The memory is that of the compile which filled the cache, and this build did not use it.
        step = step._replace(memory=0)
    return step


def _step_row(step: TimedStep, slot: int, build_start: float) -> _Row:
    return {
        "soc": step.soc,
        "target": step.target,
        "kind": step.kind,
        "label": step.label,
        "output": step.output,
        "outcome": step.outcome,
        "memory": step.memory,
        "start": round(step.start - build_start, 4),
        "seconds": step.seconds,
        "slot": slot,
    }


def _target_rows(graph: Graph, steps: Sequence[TimedStep]) -> list[_Row]:
    """Return a row for each target, the slowest first."""
    steps_of: dict[GraphNode, list[TimedStep]] = {node: [] for node in graph.targets}
    for step in steps:
        steps_of.setdefault(target_node(step.target, step.soc), []).append(step)
    up_to_date = _count_up_to_date_compiles(graph, steps)

    rows = []
    for node, own_steps in steps_of.items():
        # The target may have been removed from the project since the build.
        target = graph.targets.get(node, {})
        compiles = Counter(step.outcome for step in own_steps if step.kind == Compile.name)
        outcomes = [step.outcome for step in own_steps]
        row: _Row = {
            "name": node.name,
            "soc": node.soc,
            "kind": target.get("kind", ""),
            "seconds": round(sum(step.seconds for step in own_steps), 4),
            "memory": max((step.memory for step in own_steps), default=0),
            "compiled": compiles["compiled"],
            "from_cache": compiles["from cache"],
            "up_to_date": up_to_date[node],
            "failed": outcomes.count("failed"),
        }
        rows.append(row)
    return sorted(rows, key=lambda row: -row["seconds"])


def _count_up_to_date_compiles(graph: Graph, steps: Sequence[TimedStep]) -> Counter[GraphNode]:
    """Count, for each target, the compiles that are current and were no part of the build."""
    in_build = {step.node for step in steps}
    counts: Counter[GraphNode] = Counter()
    for node, step in graph.steps.items():
        if step["kind"] == Compile.name and step["current"] and node not in in_build:
            counts[owner_node(step)] += 1
    return counts


def _header_rows(graph: Graph) -> list[_Row]:
    """Rank the project's headers by the recorded time of all the steps that an edit would run."""

    @cache
    def with_later_steps(step: GraphNode) -> list[GraphNode]:
        later_steps = [node for node in graph.recorded_effects(step) if node in graph.steps]
        return [step, *later_steps]

    rows = []
    for path, readers in _readers_of_headers(graph).items():
        would_run = set()
        for reader in readers:
            would_run.update(with_later_steps(reader))
        rows.append(_header_row(path, [graph.steps[node] for node in would_run]))
    rows.sort(key=lambda row: (-row["seconds"], row["path"]))
    return rows[:_MAX_HEADERS]


def _readers_of_headers(graph: Graph) -> dict[str, list[GraphNode]]:
    """A header is any file that a step has read and that is not among its inputs."""
    readers: dict[str, list[GraphNode]] = {}
    for node, step in graph.steps.items():
        if step["reads"]:
            for path in set(step["reads"]["files"]) - set(step["inputs"]):
                readers.setdefault(path, []).append(node)
    return readers


def _header_row(path: str, steps: list[StepJson]) -> _Row:
    seconds = 0
    compiles = 0
    targets = set()
    for step in steps:
        seconds += step["seconds"] or 0
        targets.add(owner_node(step))
        if step["kind"] == Compile.name:
            compiles += 1
    return {
        "path": path,
        "seconds": round(seconds, 3),
        "compiles": compiles,
        "targets": len(targets),
    }
