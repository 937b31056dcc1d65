"""The step that runs a kernel's check."""

from __future__ import annotations

import os
import sys
from dataclasses import dataclass

from scons_ascend import PACKAGE
from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.model import Command, Pattern, Tool
from scons_ascend.rules.common import sources
from scons_ascend.rules.kernel.products import image_files


@dataclass(frozen=True)
class Check(Action):
    name = "check"
    always_runs_because = "checks always run"

    def run(self, job: Job) -> None:
        python_path = os.path.dirname(PACKAGE)
        if inherited := job.config.environment.get("PYTHONPATH"):
            python_path += os.pathsep + inherited
        (command,) = job.step.commands
        _warn_of_run_mode(job)
        job.accept(job.attempt(command, environment={"PYTHONPATH": python_path}))
        job.write_text(job.step.main_output, job.messages)


def _warn_of_run_mode(job: Job) -> None:
    run_mode = job.config.workspace.variables.run_mode
    if run_mode != "npu" and job.config.toolchain.needs_toolkit:
        message = f"the check of '{job.step.owner}' runs on the NPU: run_mode={run_mode} is for libraries and programs"
        job.warn(message, "To check a kernel with no NPU, use soc=host.")


def add_check(plan: Plan, pattern: Pattern) -> None:
    script, *_ = sources.find_sources(plan, [pattern])
    files = image_files(plan.target, plan.config)
    python = Tool((sys.executable,), identity="python")
    step = Step(
        Check(),
        plan.target.name,
        label=plan.target.name,
        outputs=(f"{plan.obj}/check.log",),
        inputs=(script, *files),
        commands=(Command(python, ("-m", "scons_ascend.runtime.check", script, files.json)),),
        cacheable=False,
    )
    plan.checks.append(step)
