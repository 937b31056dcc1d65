"""scons-ascend report"""

from __future__ import annotations

import argparse
import json
import os
from typing import Any

from scons_ascend.cli import options, plan_client
from scons_ascend.errors import AscendError
from scons_ascend.files.io import write_atomically
from scons_ascend.manifest.variables import read_variables
from scons_ascend.query import last_build
from scons_ascend.query.graph import Graph
from scons_ascend.query.html_report import page

_EVENTS = ".state/last-build.json"
_TYPES = {"soc": str, "target": str, "kind": str, "label": str, "output": str, "outcome": str, "memory": int}
_TYPES |= {"start": float, "end": float}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser)
    parser.add_argument("-o", "--output", metavar="FILE", help="the page (default: report.html in the build folder)")


def run(arguments: argparse.Namespace) -> int:
    variables, root = options.only_variables(arguments.words), plan_client.project_root()
    build_dir = read_variables(variables, root, {}).build_dir
    if not os.path.exists(f"{build_dir}/{_EVENTS}"):
        # The SConstruct may choose the folder.
        build_dir = plan_client.run_plan(root, {**variables, "paper": "1"})[0]["build_dir"]
    events = _events(f"{build_dir}/{_EVENTS}")
    # The page is about the SoCs and the profile that were built, which need not be the usual ones.
    folders = (os.path.relpath(os.path.join(root, event["output"]), build_dir).split("/") for event in events)
    profile = next((parts[1] for parts, event in zip(folders, events, strict=True) if parts[0] == event["soc"]), "")
    built = {"soc": ",".join(dict.fromkeys(event["soc"] for event in events)), "profile": profile}
    plan, notes = plan_client.load_plan({**built, **variables})
    plan_client.tell(notes)
    facts, trace = last_build.facts(Graph(plan), events), last_build.trace(events)
    html = os.path.abspath(arguments.output or f"{build_dir}/report.html")
    files = {"page": html, "trace": f"{os.path.splitext(html)[0]}.trace.json"}
    if os.path.isdir(html):
        raise AscendError(f"{arguments.output} is a folder", fix="Give --output the name of a file.")
    write_atomically(files["page"], page(facts, trace).encode())
    write_atomically(files["trace"], json.dumps(trace).encode())
    if arguments.json:
        options.print_json({**files, **{key: value for key, value in facts.items() if key != "graph"}})
    else:
        print(*(f"wrote {os.path.relpath(path)}" for path in files.values()), sep="\n")
    return 0


def _events(path: str) -> list[dict[str, Any]]:
    fix = "Run scons first, with the same build_dir=. A build that has nothing to do leaves no trace."
    try:
        with open(path, "rb") as file:
            events: list[dict[str, Any]] = json.load(file)["steps"]
        if events and all(isinstance(event[key], kind) for event in events for key, kind in _TYPES.items()):
            return sorted(events, key=lambda event: event["start"])
    except FileNotFoundError:
        raise AscendError("there is no build to report on", fix=fix) from None
    except (ValueError, TypeError, KeyError):
        pass
    raise AscendError(f"{path} is damaged", fix=fix)
