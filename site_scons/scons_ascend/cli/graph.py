"""scons-ascend graph [TARGET...]"""

from __future__ import annotations

import argparse

from scons_ascend.cli import common, planning
from scons_ascend.report import drawing
from scons_ascend.report.graph import Graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_words(parser, "TARGET", "targets to draw (default: all), and variable=value words as for scons")
    parser.add_argument("--format", choices=("dot", "mermaid", "json"), default="dot")
    parser.add_argument("--targets-only", action="store_true", help="leave out steps and files")


def run(arguments: argparse.Namespace) -> int:
    variables, names = common.split_words(arguments.words)
    plan, notes = planning.load_plan(variables)
    planning.tell(notes)
    graph = Graph(plan)
    picture = drawing.draw(graph, [node for name in names for node in graph.named(name)], not arguments.targets_only)
    if arguments.json or arguments.format == "json":
        common.print_json(picture)
    else:
        print(drawing.dot(picture) if arguments.format == "dot" else drawing.mermaid(picture))
    return 0
