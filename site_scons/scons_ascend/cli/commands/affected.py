"""scons-ascend affected FILE... | --since REV"""

from __future__ import annotations

import argparse
import os
from typing import Any

from scons_ascend.cli import git, options, plan_client
from scons_ascend.errors import AscendError
from scons_ascend.query.graph import Graph


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser, "FILE", "files or folders, and variable=value words as for scons")
    parser.add_argument("--since", metavar="REV", help="add the files that differ from this git revision")


def run(arguments: argparse.Namespace) -> int:
    variables, files = options.split_words(arguments.words)
    if not files and arguments.since is None:
        raise AscendError("'affected' needs a file", fix="Name one or more, or pass --since REV.")
    paths = list(map(os.path.abspath, files))
    if arguments.since is not None:
        paths += git.changed_since(arguments.since, plan_client.project_root())
    plan, notes = plan_client.load_plan(variables)
    # Without a .gitignore, git lists the build's own files as new.
    paths = [*paths[: len(files)], *(p for p in paths[len(files) :] if not p.startswith(plan["build_dir"] + "/"))]
    answer = Graph(plan).affected(paths)
    unbuilt = {target["name"] for target in plan["targets"] if target["state"] == "unbuilt"}
    if unbuilt:
        which = f"'{min(unbuilt)}'" + (f" and {len(unbuilt) - 1} more" if len(unbuilt) > 1 else "")
        notes.append(f"there are no records of {which}, so the answer errs towards more; a build makes it exact")
    elif answer.guessed:
        notes.append(
            f"no current record vouches for {', '.join(_names(answer.guessed))}, so the answer errs towards more"
        )
    if elsewhere := _skipped_here(plan, variables, paths):
        names = ", ".join(_names(elsewhere))
        notes.append(f"{names} cannot be built without a toolkit, so the declarations alone speak for that part")
    is_exact = not notes
    found = [*answer.targets, *elsewhere]
    notes += [] if found else [f"there is no file {file}" for file in files if not os.path.lexists(file)]
    plan_client.tell(notes)
    targets = [target for target in found if target["kind"] != "generator"]
    if arguments.json:
        socs = [each["soc"] for each in (*plan["configurations"], *elsewhere)]
        options.print_json(
            {
                "targets": _names(targets),
                "generators": _names([target for target in found if target["kind"] == "generator"]),
                "socs": {soc: _names([target for target in targets if target["soc"] == soc]) for soc in socs},
                "exact": is_exact,
                "notes": notes,
            }
        )
    else:
        print("".join(f"{name}\n" for name in _names(targets)), end="")
    return 0


def _skipped_here(plan: plan_client.Plan, variables: dict[str, str], paths: list[str]) -> list[dict[str, Any]]:
    """Return the affected targets that the fallback skips. A CI job with no toolkit must not miss them."""
    if not plan["instead_of"]:
        return []
    wanted, _ = plan_client.run_plan(plan_client.project_root(), {**variables, "soc": plan["instead_of"], "paper": "1"})
    built = {target["name"] for target in plan["targets"]}
    return [target for target in Graph(wanted).affected(paths).targets if target["name"] not in built]


def _names(targets: list[dict[str, Any]]) -> list[str]:
    return sorted({target["name"] for target in targets})
