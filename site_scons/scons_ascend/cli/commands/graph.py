"""scons-ascend graph [TARGET...]"""

from __future__ import annotations

import argparse

from scons_ascend.cli import current_project, options, plan_client
from scons_ascend.query.drawing import draw
from scons_ascend.query.drawing_text import as_dot, as_mermaid
from scons_ascend.query.graph import Graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    about_words = "targets to draw (default: all), and variable=value words as for scons"
    options.add_words(parser, "TARGET", about_words)
    parser.add_argument("--format", choices=("dot", "mermaid", "json"), default="dot", help="the output (default: dot)")
    parser.add_argument("--targets-only", action="store_true", help="leave out steps and files")


def run(arguments: argparse.Namespace) -> int:
    words, names = options.split_words(arguments.words)
    project = plan_client.load_plan(current_project.require_root(), words)
    options.print_notes(project.notes)
    graph = Graph(project.plan)
    targets = []
    for name in names:
        targets += graph.named(name)
    drawing = draw(graph, targets, with_steps=not arguments.targets_only)

    if arguments.json or arguments.format == "json":
        options.print_json(drawing)
    elif arguments.format == "dot":
        print(as_dot(drawing))
    else:
        print(as_mermaid(drawing))
    return 0
