"""The CI jobs with their cache keys, and which of them a change reaches."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from scons_ascend.cli import git, plan_client
from scons_ascend.cli.ci_jobs import BUILD_VARIABLES, CiJob, list_jobs
from scons_ascend.cli.current_project import open_workspace
from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of
from scons_ascend.manifest.variables import words_for_the_tool
from scons_ascend.query.graph_nodes import PlanJson
from scons_ascend.workspace.workspace import Workspace

# GitHub limits the length of a cache key, so its parts are cut to these lengths.
_NAME_LENGTH = 60
_JOB_DIGEST_LENGTH = 8
_CONTENT_DIGEST_LENGTH = 24

#: The name and value of each variable and option that a job gives to its build. It can be a key of a dict.
_JobSettings = tuple[tuple[str, str], ...]


class KeyedJob(NamedTuple):
    #: It has a 'cache_key' and a 'restore_key'.
    job: CiJob
    #: Digests of what the job may read besides the files that its cache key covers.
    extras: list[str]


class ChangedJobs(NamedTuple):
    jobs: list[KeyedJob]
    notes: list[str]


def keyed_jobs(root: str, words: Mapping[str, str]) -> list[KeyedJob]:
    """Return the jobs of the project in ``root``. That folder becomes the current one."""
    project = _CiProject(root, words)
    jobs = list_jobs(project.read_manifests(), project.tool_words)
    plans = project.plan_jobs(jobs)
    run_mode = project.tool_words.get("run_mode")
    return [_with_keys(job, plans[_settings_of(job)], run_mode) for job in jobs]


def jobs_changed_since(revision: str, root: str, words: Mapping[str, str]) -> ChangedJobs:
    """Return the jobs that a revision does not have with the same keys and digests."""
    jobs = keyed_jobs(root, words)
    with git.checked_out(revision, root) as old_root:
        try:
            old_jobs = keyed_jobs(old_root, words)
        except AscendError as error:
            reason = plan_client.reason_of(error)
        except OSError as error:
            reason = str(error)
        else:
            return ChangedJobs(jobs=[job for job in jobs if job not in old_jobs], notes=[])
        finally:
            os.chdir(root)
    note = f"every job is kept, as {revision} cannot be planned: {reason}"
    return ChangedJobs(jobs=jobs, notes=[note])


class _CiProject:
    """Runs SCons on a project as its CI jobs would."""

    def __init__(self, root: str, words: Mapping[str, str]) -> None:
        self._root = root
        self._words = words
        self._prefix = plan_client.variable_prefix(root, words)
        self.tool_words = words_for_the_tool(words, self._prefix)

    def read_manifests(self) -> Workspace:
        workspace = self._open()
        if workspace.project.matrix:
            return workspace
        # The matrix may be in another manifest than the usual one, and only SCons can name those.
        plan = self._plan((("soc", self._any_soc(workspace)),))
        return self._open(plan["manifests"])

    def _open(self, manifests: list[str] | None = None) -> Workspace:
        workspace = open_workspace(self._root, self.tool_words, manifests)
        # Options never have the tool's prefix.
        workspace.words = self._words
        return workspace

    def plan_jobs(self, jobs: list[CiJob]) -> dict[_JobSettings, PlanJson]:
        """A script may declare other targets for another soc=, so each gets a run of its own."""
        distinct_settings = list(dict.fromkeys(map(_settings_of, jobs)))
        core_count = len(os.sched_getaffinity(0))
        with ThreadPoolExecutor(core_count) as pool:
            plans = pool.map(self._plan, distinct_settings)
            return dict(zip(distinct_settings, plans, strict=True))

    def _any_soc(self, workspace: Workspace) -> str:
        if self.tool_words.get("soc"):
            return self.tool_words["soc"]
        if workspace.project.socs:
            return workspace.project.socs[0].text
        return workspace.catalog().cpu_soc().name

    def _plan(self, settings: _JobSettings) -> PlanJson:
        # A script may read ARGUMENTS["soc"]. It must find there what the job's own build gives it.
        words = dict(self._words)
        variables = {}
        for name, value in settings:
            if name in BUILD_VARIABLES:
                words[self._prefix + name] = value
                variables[name] = value
            else:
                words[name] = value
        return plan_client.offline_plan(self._root, words, variables)


def _settings_of(job: CiJob) -> _JobSettings:
    settings = [(name, job[name]) for name in BUILD_VARIABLES if name in job]
    for word in str(job.get("options", "")).split():
        name, _, value = word.partition("=")
        settings.append((name, value))
    return tuple(settings)


def _with_keys(job: CiJob, plan: PlanJson, run_mode: str | None) -> KeyedJob:
    build_digests = []
    extras = []
    for configuration in plan["configurations"]:
        build_digests.append(configuration["digests"]["build"])
        extras.append(configuration["digests"]["extras"])
    restore_key = _restore_key(job, run_mode)
    cache_key = restore_key + digest_of(build_digests)[:_CONTENT_DIGEST_LENGTH]
    return KeyedJob(job={**job, "cache_key": cache_key, "restore_key": restore_key}, extras=extras)


def _restore_key(job: CiJob, run_mode: str | None) -> str:
    """Return the start of a job's cache keys, which stays the same when the project's files change."""
    names = "-".join(job[key][:_NAME_LENGTH] for key in ("arch", "os", "soc"))
    safe_names = re.sub(r"[^\w.-]+", "+", names, flags=re.ASCII)
    # The choice of a runner changes no output.
    without_runner = {key: value for key, value in job.items() if key != "runner"}
    job_digest = digest_of(json.dumps([without_runner, run_mode], sort_keys=True))
    return f"ascend-{safe_names}-{job_digest[:_JOB_DIGEST_LENGTH]}-"
