"""scons-ascend graph [TARGET...]"""

from __future__ import annotations

import argparse

from scons_ascend.cli import options, plan_client
from scons_ascend.query import drawing
from scons_ascend.query.graph import Graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser, "TARGET", "targets to draw (default: all), and variable=value words as for scons")
    parser.add_argument("--format", choices=("dot", "mermaid", "json"), default="dot")
    parser.add_argument("--targets-only", action="store_true", help="leave out steps and files")


def run(arguments: argparse.Namespace) -> int:
    variables, names = options.split_words(arguments.words)
    plan, notes = plan_client.load_plan(variables)
    plan_client.tell(notes)
    graph = Graph(plan)
    picture = drawing.draw(graph, [node for name in names for node in graph.named(name)], not arguments.targets_only)
    if arguments.json or arguments.format == "json":
        options.print_json(picture)
    else:
        print(drawing.dot(picture) if arguments.format == "dot" else drawing.mermaid(picture))
    return 0
