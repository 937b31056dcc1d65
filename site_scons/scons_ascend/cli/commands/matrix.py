"""scons-ascend matrix"""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from scons_ascend.cli import git, options, plan_client
from scons_ascend.cli.ci_defaults import DEFAULTS, image_for
from scons_ascend.errors import AscendError, Position
from scons_ascend.files.io import digest_of
from scons_ascend.manifest.matrix import Job, Value, expand
from scons_ascend.model import Pattern, SettingsLayer
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.workspace import Workspace

#: The keys of a job that are variables of its build.
_VARIABLES = ("soc", "profile", "run_mode")


class _Keyed(NamedTuple):
    job: dict[str, Any]
    #: Digests of what the job may read besides the files of its cache key.
    extras: list[str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_words(parser)
    parser.add_argument("--since", metavar="REV", help="leave out the jobs that no change since this revision reaches")


def run(arguments: argparse.Namespace) -> int:
    variables, root = options.only_variables(arguments.words), plan_client.project_root()
    keyed = _keyed_jobs(root, variables)
    if arguments.since is not None:
        with git.checked_out(arguments.since, root) as old_root:
            try:
                old = _keyed_jobs(old_root, variables)
                keyed = [each for each in keyed if each not in old]
            except (AscendError, OSError) as error:
                reason = (
                    error.reason if isinstance(error, plan_client.PlanningError) else getattr(error, "message", error)
                )
                plan_client.tell([f"every job is kept, as {arguments.since} cannot be planned: {reason}"])
            finally:
                os.chdir(root)
    jobs = [each.job for each in keyed]
    if arguments.json:
        # GitHub would take any other key for an axis.
        options.print_json({"include": jobs})
    else:
        keys = ("arch", "os", "soc", "runner", "image", "cache_key")
        options.print_table([keys, *([str(job[key]) for key in keys] for job in jobs)])
    return 0


def _keyed_jobs(root: str, variables: Mapping[str, str]) -> list[_Keyed]:
    workspace = _workspace(root, variables)
    project = workspace.project
    socs = [Value(*word) for word in project.socs]
    at = Position(next(iter(project.listed_by), "SConstruct"), 1)
    if variables.get("soc"):
        socs = [Value(name, at) for name in variables["soc"].replace(",", " ").split()]
    axes = {name: [Value(text, at) for text in texts] for name, texts in DEFAULTS["axes"].items()}
    matrix = project.matrix or SettingsLayer("matrix", at, {"axes": {**axes, **({"soc": socs} if socs else {})}})
    lacking = {name: values[0] for name, values in axes.items()}
    lacking |= {"soc": Value(",".join(soc.data for soc in socs), socs[0].at)} if socs else {}
    given = {key: Value(variables[key], at) for key in _VARIABLES if key != "soc" and key in variables}
    jobs = [_completed({**lacking, **given, **job}, workspace, matrix.at) for job in expand(matrix)]
    if variables.get("soc"):
        wanted = {workspace.catalog().find(soc.data) for soc in socs}
        jobs = [job for job in jobs if wanted & set(map(workspace.catalog().find, _soc_names(job["soc"])))]

    def words(job: dict[str, Any]) -> tuple[tuple[str, str], ...]:
        return tuple({**variables, **{key: job[key] for key in _VARIABLES if key in job}, "paper": "1"}.items())

    # A script may declare other targets for another soc=, so each gets a run of its own.
    runs = list(dict.fromkeys(map(words, jobs)))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        plans = dict(zip(runs, pool.map(lambda run: plan_client.run_plan(root, dict(run))[0], runs), strict=True))
    keyed = []
    for job in jobs:
        digests = [configuration["digests"] for configuration in plans[words(job)]["configurations"]]
        identity = json.dumps(
            [{key: job[key] for key in job if key != "runner"}, variables.get("run_mode")], sort_keys=True
        )
        names = re.sub(r"[^\w.-]+", "+", "-".join(job[key][:60] for key in ("arch", "os", "soc")), flags=re.ASCII)
        prefix = f"ascend-{names}-{digest_of(identity)[:8]}-"
        keys = {"cache_key": prefix + digest_of([each["build"] for each in digests])[:24], "restore_key": prefix}
        keyed.append(_Keyed({**job, **keys}, [each["extras"] for each in digests]))
    return keyed


def _workspace(root: str, variables: Mapping[str, str]) -> Workspace:
    """Read the manifests. Only SCons can name them if the matrix is not in the usual one."""
    os.chdir(root)
    workspace = options.open_workspace(dict(variables))
    if not workspace.project.matrix:
        cpu = next(
            s for s in workspace.catalog().socs.values() if not workspace.catalog().toolchains[s.family].needs_toolkit
        )
        known = [variables.get("soc"), *(word.text for word in workspace.project.socs), cpu.name]
        plan, _ = plan_client.run_plan(root, {**variables, "soc": next(filter(None, known)), "paper": "1"})
        workspace = Workspace(root, workspace.variables, KINDS, workspace.notify)
        for path in plan["manifests"]:
            workspace.add_manifest(Pattern("", path, Position(path)))
    return workspace


def _soc_names(text: str) -> list[str]:
    return text.replace(",", " ").split() or [text]


def _completed(job: Job, workspace: Workspace, at: Position) -> dict[str, Any]:
    if "soc" not in job:
        raise AscendError("nothing says which SoC a job is for", at, "Add an axis 'soc: [a2]' to the matrix.")
    line = [workspace.catalog().find(name, job["soc"].at) for name in _soc_names(job["soc"].data)][0].line  # noqa: RUF015
    values = {key: value.data for key, value in job.items()}
    for key, axis, table in (("image", "os", "images"), ("runner", "arch", "runners")):
        name = values[axis]
        if not values.get(key):
            if name.lower() not in DEFAULTS[table]:
                fix = f"Add '{{{axis}: {name}, {key}: ...}}' to 'include', or use {', '.join(DEFAULTS[table])}."
                raise AscendError(f"no {key} is known for the {axis} '{name}'", job[axis].at, fix)
            values[key] = image_for(name, line) if key == "image" else DEFAULTS[table][name.lower()]
    return values
