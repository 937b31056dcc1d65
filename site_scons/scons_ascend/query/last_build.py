"""The figures of one build, from its events in order of their start."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from typing import Any

import networkx

from scons_ascend.query.drawing import draw
from scons_ascend.query.graph import Graph, Node

Event = dict[str, Any]

_MOST_HEADERS = 50


def facts(graph: Graph, events: Sequence[Event]) -> dict[str, Any]:
    plan, start = graph.plan, events[0]["start"]
    steps = [
        {key: event[key] for key in ("soc", "target", "kind", "label", "output", "outcome", "memory")}
        | {"start": round(event["start"] - start, 4), "seconds": round(event["end"] - event["start"], 4), "slot": slot}
        for event, slot in zip(events, _slots(events), strict=True)
    ]
    for step in steps:
        step["target"] = graph.steps.get(_node(step), step)["target"]
        # A result from the cache carries the memory of the compile that made it.
        step["memory"] *= step["outcome"] != "from cache"
    return {
        "project": os.path.basename(plan["root"]),
        "configurations": [f"{each['soc']}/{each['profile']}" for each in plan["configurations"]],
        "started": start,
        "seconds": round(max(event["end"] for event in events) - start, 4),
        "steps": steps,
        "critical_path": _critical_path(graph, steps),
        "targets": _targets(graph, steps),
        "headers": _headers(graph),
        "graph": draw(graph),
    }


def trace(events: Sequence[Event]) -> dict[str, Any]:
    """Return the Trace Event format, which Perfetto and Chrome read."""
    start, slots = events[0]["start"], _slots(events)
    lanes = [
        {"ph": "M", "name": "thread_name", "pid": 1, "tid": slot, "args": {"name": f"slot {slot}"}}
        for slot in sorted(set(slots))
    ]
    spans = []
    for event, slot in zip(events, slots, strict=True):
        begin, end = (round((event[key] - start) * 1e6) for key in ("start", "end"))
        span = {"ph": "X", "name": f"{event['kind']} {event['label']}", "cat": event["kind"], "pid": 1, "tid": slot}
        details = {key: event[key] for key in ("soc", "target", "output", "outcome", "memory")}
        spans.append({**span, "ts": begin, "dur": end - begin, "args": details})
    process = {"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "scons"}}
    return {"traceEvents": [process, *lanes, *spans], "displayTimeUnit": "ms"}


def _node(step: Event) -> Node:
    return Node("step", step["output"], step["soc"])


def _slots(events: Sequence[Event]) -> list[int]:
    """Give each step the first slot that is free. Threads will not do: each round of a build has new ones."""
    free_at: dict[int, float] = {}
    slots = []
    for event in events:
        slots.append(next((slot for slot, end in free_at.items() if end <= event["start"]), len(free_at) + 1))
        free_at[slots[-1]] = event["end"]
    return slots


def _critical_path(graph: Graph, steps: Sequence[Event]) -> list[int]:
    """Return the longest chain of steps in which each had to wait for the one before."""
    index = {_node(step): number for number, step in enumerate(steps)}
    writers = {path: index[node] for node, step in graph.steps.items() if node in index for path in step["outputs"]}
    # Scans and generators run before the rest of the target is planned.
    early: dict[tuple[str, str], list[int]] = {}
    for number, step in enumerate(steps):
        if step["kind"] in ("scan", "generate"):
            early.setdefault((step["target"], step["soc"]), []).append(number)
    waits: Any = networkx.DiGraph()
    for number, step in enumerate(steps):
        planned = graph.steps.get(_node(step), {})
        target = graph.targets.get(Node("target", step["target"], step["soc"]), {})
        paths = [*planned.get("inputs", ()), *planned.get("after", ())]
        paths += target.get("products", ()) if step["kind"] == "check" else ()
        names = [*target.get("uses", ()), *[step["target"]] * (step["kind"] != "scan")]
        before = [writers[path] for path in paths if path in writers]
        before += [other for name in names for other in early.get((name, step["soc"]), ())]
        # A step that took no measurable time still belongs to its chain.
        edges = [(other, number) for other in (-1, *before) if other < number]
        waits.add_edges_from(edges, weight=step["seconds"] + 1e-6)
    return [number for number in networkx.dag_longest_path(waits) if number >= 0]


def _targets(graph: Graph, steps: Sequence[Event]) -> list[dict[str, Any]]:
    ran: dict[Node, list[Event]] = {node: [] for node in graph.targets}
    for step in steps:
        ran.setdefault(Node("target", step["target"], step["soc"]), []).append(step)
    touched = set(map(_node, steps))
    idle = (step for node, step in graph.steps.items() if node not in touched and step["kind"] == "compile")
    current = Counter((step["target"], step["soc"]) for step in idle if step["current"])
    rows = []
    for node, own in ran.items():
        outcomes = Counter(step["outcome"] for step in own if step["kind"] == "compile")
        rows.append(
            {
                "name": node.name,
                "soc": node.soc,
                "kind": graph.targets.get(node, {}).get("kind", ""),
                "seconds": round(sum(step["seconds"] for step in own), 4),
                "memory": max((step["memory"] for step in own), default=0),
                "compiled": outcomes["compiled"],
                "from_cache": outcomes["from cache"],
                "up_to_date": current[node.name, node.soc],
                "failed": sum(step["outcome"] == "failed" for step in own),
            }
        )
    return sorted(rows, key=lambda row: -row["seconds"])


def _headers(graph: Graph) -> list[dict[str, Any]]:
    """Rank the project's headers by the recorded time of all the steps that a change to each would run."""
    readers: dict[str, list[Node]] = {}
    for node, step in graph.steps.items():
        for path in set((step["reads"] or {}).get("files", ())) - set(step["inputs"]):
            readers.setdefault(path, []).append(node)
    recorded = graph.recorded()
    after = {
        node: [node, *(each for each in networkx.descendants(recorded, node) if each in graph.steps)]
        for node in {node for nodes in readers.values() for node in nodes}
    }
    rows: list[dict[str, Any]] = []
    for path, nodes in readers.items():
        steps = [graph.steps[node] for node in {each for reader in nodes for each in after[reader]}]
        rows.append(
            {
                "path": path,
                "seconds": round(sum(step["seconds"] or 0 for step in steps), 3),
                "compiles": sum(step["kind"] == "compile" for step in steps),
                "targets": len({(step["target"], step["soc"]) for step in steps}),
            }
        )
    return sorted(rows, key=lambda row: (-row["seconds"], row["path"]))[:_MOST_HEADERS]
