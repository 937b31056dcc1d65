"""Getting a project's plan from SCons, so that what its scripts declare counts.

``words`` are always passed to SCons as the user typed them. ``settings`` are the variables that a
command sets itself. They get the full prefix, so they reach the tool in every project, and they
win over the user's words.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from typing import Any, NamedTuple

from scons_ascend.cli.scons_process import run_scons
from scons_ascend.errors import AscendError, Position
from scons_ascend.garbage import collect_seldom
from scons_ascend.model import NOTHING
from scons_ascend.query.graph_nodes import PlanJson


class ProjectPlan(NamedTuple):
    plan: PlanJson
    #: What the user should know about answers that rest on this plan.
    notes: list[str]
    #: The SoCs that the manifest's fallback stands in for, if it was taken.
    instead_of: list[str]


class _PlanRun(NamedTuple):
    """What one run of 'scons plan' has left."""

    plan: PlanJson | None
    #: The build's result. It is empty if SCons stopped before our tool had a say.
    result: dict[str, Any]
    stderr: str

    def error(self) -> AscendError:
        """Say why there is no plan."""
        if not self.result.get("failures"):
            advice = "Check that the project declares a target, in a manifest that AscendProject reads or in a script."
            return AscendError("SCons wrote no plan", fix=f"{self.stderr}{advice}")
        failure = self.result["failures"][0]
        at = Position(**failure["at"]) if failure["at"] else None
        return AscendError(failure["message"], at, failure["fix"])

    def warnings(self) -> str:
        """Return what SCons has printed besides our error."""
        if self.plan is not None:
            return self.stderr
        if self.result.get("failures"):
            return self.stderr.replace(f"{self.error()}\n", "")
        # The error quotes all that was printed.
        return ""


def load_plan(root: str, words: Mapping[str, str], settings: Mapping[str, str] = NOTHING) -> ProjectPlan:
    """Return the plan, and print SCons' warnings. If planning fails, return the offline plan."""
    collect_seldom()
    notes = []
    run = _run_plan(root, words, settings)
    if run.plan is None:
        notes.append(f"this answer rests on the declarations alone, because {reason_of(run.error())}")
        run = _run_plan(root, words, {**settings, "paper": "1"})
    sys.stderr.write(run.warnings())
    if run.plan is None:
        raise run.error()
    return ProjectPlan(plan=run.plan, notes=notes, instead_of=run.result["instead_of"])


def offline_plan(root: str, words: Mapping[str, str], settings: Mapping[str, str] = NOTHING) -> PlanJson:
    """Return the plan of paper=1, which needs no toolkit and has no steps."""
    run = _run_plan(root, words, {**settings, "paper": "1"})
    if run.plan is None:
        raise run.error()
    return run.plan


def variable_prefix(root: str, words: Mapping[str, str]) -> str:
    """Return what the tool's variables start with in a project. Only its SConstruct knows that."""
    run = _run_plan(root, words, {"paper": "1"})
    # If SCons stopped early, the command's own run of it reports why.
    return str(run.result.get("variable_prefix", ""))


def reason_of(error: AscendError) -> str:
    """Return the first line of an error's message, for use in a note."""
    first_line, _, _ = error.message.partition("\n")
    return first_line


def _run_plan(root: str, words: Mapping[str, str], settings: Mapping[str, str]) -> _PlanRun:
    # A question must not replace the plan and the result that lie in the build folder.
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        plan_file = os.path.join(folder, "plan.json")
        result_file = os.path.join(folder, "result.json")
        all_settings = {**settings, "plan_file": plan_file, "result_file": result_file}
        process = run_scons(root, "plan", words, all_settings, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        return _PlanRun(plan=_read_json(plan_file), result=_read_json(result_file) or {}, stderr=process.stderr)


def _read_json(path: str) -> dict[str, Any] | None:
    if not os.path.exists(path):
        return None
    with open(path, "rb") as file:
        content: dict[str, Any] = json.load(file)
    return content
