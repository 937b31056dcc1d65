"""scons-ascend why TARGET FILE"""

from __future__ import annotations

import argparse
import os
from itertools import pairwise

from scons_ascend.cli import current_project, options, plan_client
from scons_ascend.errors import AscendError
from scons_ascend.query.drawing import display_name
from scons_ascend.query.graph import ChainLink, Graph
from scons_ascend.query.graph_nodes import DECLARATION, FILE, GraphNode


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about_words = "a target and a file, and variable=value words as for scons"
    options.add_words(parser, "TARGET FILE", about_words)


def run(arguments: argparse.Namespace) -> int:
    words, operands = options.split_words(arguments.words)
    if len(operands) != 2:
        fix = "For example: scons-ascend why add common/tile.h"
        raise AscendError("'why' takes a target and a file", fix=fix)
    target_name, file = operands
    project = plan_client.load_plan(current_project.require_root(), words)
    options.print_notes(project.notes)
    graph = Graph(project.plan)

    links = []
    for link in _first_chain(graph, target_name, os.path.abspath(file)):
        links.append({"kind": link.node.kind, "name": _name_of(link.node, graph), "how": link.how})
    if arguments.json:
        options.print_json({"chain": links, "notes": project.notes})
    elif links:
        print(links[0]["name"])
        for cause, effect in pairwise(links):
            print(f"  {cause['how']} {effect['name']}")
    else:
        print(f"{target_name} does not depend on {file}")
    return 0 if links else 1


def _first_chain(graph: Graph, target_name: str, path: str) -> list[ChainLink]:
    """A name can stand for several variants and SoCs. Take the first that depends on the file."""
    for target in graph.named(target_name):
        chain = graph.chain(path, target)
        if chain:
            return _without_own_declaration(chain)
    return []


def _without_own_declaration(chain: list[ChainLink]) -> list[ChainLink]:
    """A declaration and its target have one name, and are one thing to the reader."""
    *earlier, before_target, target = chain
    if before_target.node.kind == DECLARATION:
        return [*earlier, target]
    return chain


def _name_of(node: GraphNode, graph: Graph) -> str:
    """A file of the project is shown from the current folder."""
    if node.kind == FILE and not os.path.isabs(node.name):
        return os.path.relpath(os.path.join(graph.plan["root"], node.name))
    return display_name(graph, node)
