"""scons-ascend why TARGET FILE"""

from __future__ import annotations

import argparse
import os
from itertools import pairwise

from scons_ascend.cli import options, plan_client
from scons_ascend.errors import AscendError
from scons_ascend.query.drawing import label
from scons_ascend.query.graph import Graph, Node


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser, "TARGET FILE", "a target and a file, and variable=value words as for scons")


def run(arguments: argparse.Namespace) -> int:
    variables, words = options.split_words(arguments.words)
    if len(words) != 2:
        raise AscendError("'why' takes a target and a file", fix="For example: scons-ascend why add common/tile.h")
    plan, notes = plan_client.load_plan(variables)
    plan_client.tell(notes)
    graph = Graph(plan)
    chain = next(filter(None, (graph.chain(os.path.abspath(words[1]), node) for node in graph.named(words[0]))), [])

    def shown(node: Node) -> str:
        if node.kind == "file" and not os.path.isabs(node.name):
            return os.path.relpath(os.path.join(plan["root"], node.name))
        return label(graph, node)

    links = [{"kind": node.kind, "name": shown(node), "how": how} for node, how in chain]
    # A declaration and its target have one name, and are one thing to the reader.
    if len(links) > 1 and links[-2]["kind"] == "declaration":
        del links[-2]
    if arguments.json:
        options.print_json({"chain": links, "notes": notes})
    elif links:
        print(links[0]["name"])
        for before, link in pairwise(links):
            print(f"  {before['how']} {link['name']}")
    else:
        print(f"{words[0]} does not depend on {words[1]}")
    return 0 if links else 1
