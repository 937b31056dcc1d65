"""The part of a graph that is worth drawing, and its text in DOT and Mermaid."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import Any

import networkx

from scons_ascend.query.graph import Graph, Node, target_node

Drawing = dict[str, list[Any]]

_DOT_SHAPES = {"file": "note", "group": "folder", "step": "ellipse", "target": "box"}
_MERMAID_SHAPES = {"file": '["{}"]', "group": '[("{}")]', "step": '(["{}"])', "target": '[["{}"]]'}


def draw(graph: Graph, targets: Sequence[Node] = (), steps: bool = True) -> Drawing:
    """Return the nodes and edges that lead to some targets, or to all. Files that steps write are left out."""
    picture: Any = networkx.DiGraph()
    picture.add_nodes_from(graph.targets)
    picture.add_edges_from(_detailed(graph) if steps else _uses(graph, list(graph.targets)))
    if targets:
        kept = {node for target in targets for node in (target, *networkx.ancestors(picture, target))}
        picture.remove_nodes_from([node for node in picture if node not in kept])
    several = len(graph.plan["configurations"]) > 1
    number = {node: f"n{index}" for index, node in enumerate(picture)}
    nodes = []
    for node in picture:
        name = label(graph, node)
        facts = {"soc": node.soc} if node.soc else {}
        facts |= {"output": node.name, "target": graph.steps[node]["target"]} if node.kind == "step" else {}
        text = f"{name} [{node.soc}]" if several and node.soc else name
        nodes.append({"id": number[node], "kind": node.kind, "name": name, "label": text, **facts})
    return {"nodes": nodes, "edges": [{"from": number[a], "to": number[b]} for a, b in picture.edges]}


def label(graph: Graph, node: Node) -> str:
    if node.kind == "step":
        return f"{graph.steps[node]['kind']} {graph.steps[node]['label']}"
    if node.kind == "group":
        return f"{len(graph.plan['shared_reads'][node.name]['files'])} toolkit and system headers"
    return node.name


def _uses(graph: Graph, users: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    return ((Node("target", name, user.soc), user) for user in users for name in graph.targets[user]["uses"])


def _detailed(graph: Graph) -> Iterator[tuple[Node, Node]]:
    writers = {path: node for node, step in graph.steps.items() for path in step["outputs"]}
    makers = {**writers, **{path: node for node, target in graph.targets.items() for path in target["products"]}}
    followed: set[Node] = set()
    for node, step in graph.steps.items():
        owner, reads = Node("target", step["target"], node.soc), step["reads"] or {}
        for path in dict.fromkeys((*step["inputs"], *reads.get("files", ()))):
            if not (writer := writers.get(path)):
                yield from [(makers.get(path, Node("file", path)), node)] * (path in step["inputs"] or path[0] != "/")
            elif graph.steps[writer]["target"] == owner.name:
                followed.add(writer)
                yield writer, node
            else:
                yield Node("target", graph.steps[writer]["target"], node.soc), node
        if reads.get("shared"):
            yield Node("group", reads["shared"]), node
    # A scan's findings go into the plan of what comes next.
    scans: dict[tuple[str, str], list[Node]] = {}
    for node, step in graph.steps.items():
        if step["kind"] == "scan":
            scans.setdefault((step["target"], node.soc), []).append(node)
        elif step["kind"] == "compile":
            for scan in scans.get((step["target"], node.soc), ()):
                if graph.steps[scan]["inputs"][0] in step["inputs"]:
                    followed.add(scan)
                    yield scan, node
    for node, step in graph.steps.items():
        if node not in followed:
            yield node, Node("target", step["target"], node.soc)
    unread = {node: target for node, target in graph.targets.items() if target["state"] == "unbuilt"}
    yield from _uses(graph, list(unread))
    for target in unread.values():
        for path, asker in target["might_read"].items():
            if not os.path.isabs(path) and path not in makers and (asker or target["forecast"]):
                yield Node("file", path), Node("file", asker) if asker else target_node(target)
    for path, sources in graph.plan["other_builders"]["files"].items():
        yield from ((makers.get(source, Node("file", source)), Node("file", path)) for source in sources)


def dot(drawing: Drawing) -> str:
    lines = ["digraph build {", "  rankdir=LR;"]
    for node in drawing["nodes"]:
        # Graphviz reads backslash escapes and HTML entities in a label.
        text = _printable(node["label"]).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
        lines.append(f'  {node["id"]} [label="{text}", shape={_DOT_SHAPES[node["kind"]]}];')
    return "\n".join((*lines, *(f"  {edge['from']} -> {edge['to']};" for edge in drawing["edges"]), "}"))


def mermaid(drawing: Drawing) -> str:
    lines = ["flowchart LR"]
    for node in drawing["nodes"]:
        text = "".join(c if c.isalnum() or c in " ./-(),+" else f"#{ord(c)};" for c in _printable(node["label"]))
        lines.append(f"  {node['id']}{_MERMAID_SHAPES[node['kind']].format(text)}")
    return "\n".join((*lines, *(f"  {edge['from']} --> {edge['to']}" for edge in drawing["edges"])))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "\ufffd" for character in text)
