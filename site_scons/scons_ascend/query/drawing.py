"""The part of a graph that is worth drawing."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from scons_ascend.query.digraph import DiGraph
from scons_ascend.query.graph import Graph
from scons_ascend.query.graph_nodes import (
    GROUP,
    STEP,
    GraphNode,
    StepJson,
    file_node,
    group_node,
    owner_node,
    target_node,
)
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.kernel.scan_action import Scan

#: The 'nodes' and the 'edges', as 'scons-ascend graph --json' prints them.
Drawing = dict[str, list[dict[str, str]]]

#: Steps read sets of toolkit headers that differ a little. A drawing has this one node for them all.
_ALL_SHARED_HEADERS = group_node("")


def draw(graph: Graph, targets: Sequence[GraphNode] = (), with_steps: bool = True) -> Drawing:
    """Return what leads to some targets, or to all. Files that steps write are left out."""
    picture = _Picture(graph)
    if with_steps:
        picture.add_steps_and_files()
    else:
        picture.add_uses(graph.targets)
    digraph = picture.digraph
    if targets:
        digraph = digraph.part_leading_to(targets)

    ids = {node: f"n{number}" for number, node in enumerate(digraph)}
    nodes = [_node_json(graph, node, node_id) for node, node_id in ids.items()]
    edges = [{"from": ids[cause], "to": ids[effect]} for cause, effect in digraph.pairs()]
    return {"nodes": nodes, "edges": edges}


def display_name(graph: Graph, node: GraphNode) -> str:
    if node.kind == STEP:
        step = graph.steps[node]
        return f"{step['kind']} {step['label']}"
    if node.kind == GROUP:
        return f"{len(_headers_in(graph, node))} toolkit and system headers"
    return node.name


def _headers_in(graph: Graph, group: GraphNode) -> set[str]:
    headers: set[str] = set()
    for name, reads in graph.plan["shared_reads"].items():
        if group in (group_node(name), _ALL_SHARED_HEADERS):
            headers.update(reads["files"])
    return headers


def _node_json(graph: Graph, node: GraphNode, node_id: str) -> dict[str, str]:
    name = display_name(graph, node)
    fields = {"id": node_id, "kind": node.kind, "name": name, "label": name}
    if node.soc:
        fields["soc"] = node.soc
        if len(graph.plan["configurations"]) > 1:
            fields["label"] = f"{name} [{node.soc}]"
    if node.kind == STEP:
        fields["output"] = node.name
        fields["target"] = graph.steps[node]["target"]
    return fields


class _Picture:
    """Collects the nodes and edges to draw. It starts with the targets alone."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.digraph = DiGraph(graph.targets)
        #: The step that writes each file.
        self._writers: dict[str, GraphNode] = {}
        for node, step in graph.steps.items():
            self._writers.update(dict.fromkeys(step["outputs"], node))
        #: The node that is drawn in place of each file that we build: its target, or else its step.
        self._makers = dict(self._writers)
        for node, target in graph.targets.items():
            self._makers.update(dict.fromkeys(target["products"], node))
        #: The steps that lead to a later step of their own target.
        self._inner_steps: set[GraphNode] = set()

    def add_uses(self, users: Iterable[GraphNode]) -> None:
        for user in users:
            for name in self._graph.targets[user]["uses"]:
                self.digraph.add_edge(target_node(name, user.soc), user)

    def add_steps_and_files(self) -> None:
        steps = self._graph.steps
        for node, step in steps.items():
            self._add_inputs(node, step)
        self._add_scans()
        for node, step in steps.items():
            if node not in self._inner_steps:
                self.digraph.add_edge(node, owner_node(step))
        self._add_unbuilt_targets()
        for path, sources in self._graph.plan["other_builders"]["files"].items():
            for source in sources:
                self.digraph.add_edge(self._node_for(source), file_node(path))

    def _node_for(self, path: str) -> GraphNode:
        return self._makers.get(path, file_node(path))

    def _add_inputs(self, node: GraphNode, step: StepJson) -> None:
        reads = step["reads"] or {}
        for path in [*step["inputs"], *reads.get("files", ())]:
            if path in self._writers:
                self._add_writer(self._writers[path], node)
            elif path in step["inputs"] or not os.path.isabs(path):
                # A header from outside the project is not drawn.
                self.digraph.add_edge(self._node_for(path), node)
        if reads.get("shared"):
            self.digraph.add_edge(_ALL_SHARED_HEADERS, node)

    def _add_writer(self, writer: GraphNode, reader: GraphNode) -> None:
        """A step of another target is drawn as that target."""
        writing_target = self._graph.steps[writer]["target"]
        if writing_target == self._graph.steps[reader]["target"]:
            self._inner_steps.add(writer)
            self.digraph.add_edge(writer, reader)
        else:
            self.digraph.add_edge(target_node(writing_target, reader.soc), reader)

    def _add_scans(self) -> None:
        """A compile is planned from the scan of its source, though it reads no file of that scan."""
        steps = self._graph.steps
        scans_of: dict[GraphNode, list[GraphNode]] = {}
        for node, step in steps.items():
            scans = scans_of.setdefault(owner_node(step), [])
            if step["kind"] == Scan.name:
                scans.append(node)
            elif step["kind"] == Compile.name:
                for scan in scans:
                    scanned_source = steps[scan]["inputs"][0]
                    if scanned_source in step["inputs"]:
                        self._inner_steps.add(scan)
                        self.digraph.add_edge(scan, node)

    def _add_unbuilt_targets(self) -> None:
        """These targets have no records, so the picture shows what they might read."""
        targets = self._graph.targets
        unbuilt = [node for node, target in targets.items() if target["state"] == "unbuilt"]
        self.add_uses(unbuilt)
        for node in unbuilt:
            for path, includer in targets[node]["might_read"].items():
                if os.path.isabs(path) or path in self._makers:
                    continue
                if includer:
                    self.digraph.add_edge(file_node(path), file_node(includer))
                elif targets[node]["forecast"]:
                    # The step that will read this source may not be planned yet.
                    self.digraph.add_edge(file_node(path), node)
