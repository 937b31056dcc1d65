"""scons-ascend affected FILE... | --since REV"""

from __future__ import annotations

import argparse
import os
from typing import Any

from scons_ascend.cli import current_project, git, options, plan_client
from scons_ascend.cli.plan_client import ProjectPlan
from scons_ascend.errors import AscendError
from scons_ascend.query.graph import Graph
from scons_ascend.query.graph_nodes import PlanJson, TargetJson
from scons_ascend.rules.generator.kind import Generator


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser, "FILE", "files or folders, and variable=value words as for scons")
    about_since = "add the files that differ from this git revision"
    parser.add_argument("--since", metavar="REV", help=about_since)


def run(arguments: argparse.Namespace) -> int:
    words, files = options.split_words(arguments.words)
    if not files and arguments.since is None:
        raise AscendError("'affected' needs a file", fix="Name one or more, or pass --since REV.")
    root = current_project.require_root()
    changed_paths = []
    if arguments.since is not None:
        changed_paths = git.changed_since(arguments.since, root)

    project = plan_client.load_plan(root, words)
    paths = [os.path.abspath(file) for file in files]
    # Without a .gitignore, git lists the build's own files as new.
    paths += [path for path in changed_paths if not path.startswith(project.plan["build_dir"] + "/")]
    affected = Graph(project.plan).affected(paths)
    skipped = _skipped_by_fallback(project, root, words, paths)
    found = [*affected.targets, *skipped]

    notes = [*project.notes, *_notes_on_guesses(project.plan, affected.guessed, skipped)]
    is_exact = not notes
    if not found:
        notes += [f"there is no file {file}" for file in files if not os.path.lexists(file)]
    options.print_notes(notes)

    names = _names_json(found, project.plan, skipped)
    if arguments.json:
        options.print_json({**names, "exact": is_exact, "notes": notes})
    else:
        for name in names["targets"]:
            print(name)
    return 0


def _skipped_by_fallback(
    project: ProjectPlan,
    root: str,
    words: dict[str, str],
    paths: list[str],
) -> list[TargetJson]:
    """Return the affected targets that the fallback skips. A CI job with no toolkit must not miss them."""
    if not project.instead_of:
        return []
    npu_plan = plan_client.offline_plan(root, words, {"soc": ",".join(project.instead_of)})
    built_here = set(_names(project.plan["targets"]))
    affected = Graph(npu_plan).affected(paths)
    return [target for target in affected.targets if target["name"] not in built_here]


def _notes_on_guesses(plan: PlanJson, guessed: list[TargetJson], skipped: list[TargetJson]) -> list[str]:
    notes = []
    unbuilt = _names([target for target in plan["targets"] if target["state"] == "unbuilt"])
    if unbuilt:
        first, *others = unbuilt
        which = f"'{first}'"
        if others:
            which += f" and {len(others)} more"
        consequence = "so the answer errs towards more; a build makes it exact"
        notes.append(f"there are no records of {which}, {consequence}")
    elif guessed:
        which = ", ".join(_names(guessed))
        notes.append(f"no current record vouches for {which}, so the answer errs towards more")
    if skipped:
        which = ", ".join(_names(skipped))
        consequence = "so the declarations alone speak for that part"
        notes.append(f"{which} cannot be built without a toolkit, {consequence}")
    return notes


def _names_json(found: list[TargetJson], plan: PlanJson, skipped: list[TargetJson]) -> dict[str, Any]:
    generators = []
    targets = []
    for target in found:
        if target["kind"] == Generator.name:
            generators.append(target)
        else:
            targets.append(target)
    names_by_soc = {}
    for configuration_or_target in [*plan["configurations"], *skipped]:
        soc = configuration_or_target["soc"]
        names_by_soc[soc] = _names([target for target in targets if target["soc"] == soc])
    return {"targets": _names(targets), "generators": _names(generators), "socs": names_by_soc}


def _names(targets: list[TargetJson]) -> list[str]:
    return sorted({target["name"] for target in targets})
