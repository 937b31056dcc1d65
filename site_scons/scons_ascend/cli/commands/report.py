"""scons-ascend report"""

from __future__ import annotations

import argparse
import json
import os

from scons_ascend.cli import current_project, options, plan_client
from scons_ascend.errors import AscendError
from scons_ascend.files.io import write_atomically
from scons_ascend.manifest.variables import read_variables, words_for_the_tool
from scons_ascend.query.drawing import draw
from scons_ascend.query.graph import Graph
from scons_ascend.query.html_report import report_page
from scons_ascend.query.last_build import LastBuild, read_last_build
from scons_ascend.query.report_figures import figures_of
from scons_ascend.query.trace_events import trace_of
from scons_ascend.workspace.layout import BuildLayout


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser)
    about_output = "the page (default: report.html in the build folder)"
    parser.add_argument("-o", "--output", metavar="FILE", help=about_output)


def run(arguments: argparse.Namespace) -> int:
    words = options.only_variables(arguments.words)
    root = current_project.require_root()
    tool_words = {}
    if words:
        tool_words = words_for_the_tool(words, plan_client.variable_prefix(root, words))
    layout = _find_build_folder(root, words, tool_words)
    build = read_last_build(layout.last_work)
    project = plan_client.load_plan(root, words, _settings_of(build, tool_words))
    options.print_notes(project.notes)

    page_path = os.path.abspath(arguments.output or layout.report)
    if os.path.isdir(page_path):
        raise AscendError(f"{arguments.output} is a folder", fix="Give --output the name of a file.")
    stem, _ = os.path.splitext(page_path)
    trace_path = f"{stem}.trace.json"

    graph = Graph(project.plan)
    figures = figures_of(build, graph)
    trace = trace_of(build)
    write_atomically(page_path, report_page(figures, draw(graph), trace).encode())
    write_atomically(trace_path, json.dumps(trace).encode())
    if arguments.json:
        options.print_json({"page": page_path, "trace": trace_path, **figures})
    else:
        print(f"wrote {os.path.relpath(page_path)}")
        print(f"wrote {os.path.relpath(trace_path)}")
    return 0


def _find_build_folder(root: str, words: dict[str, str], tool_words: dict[str, str]) -> BuildLayout:
    layout = BuildLayout(read_variables(tool_words, root, {}).build_dir)
    if os.path.exists(layout.last_work):
        return layout
    # The SConstruct may choose another folder.
    return BuildLayout(plan_client.offline_plan(root, words)["build_dir"])


def _settings_of(build: LastBuild, tool_words: dict[str, str]) -> dict[str, str]:
    """The page is about the SoCs and the profile that were built, unless the user names others."""
    built = {"soc": ",".join(build.socs), "profile": build.profile}
    return {name: value for name, value in built.items() if name not in tool_words}
