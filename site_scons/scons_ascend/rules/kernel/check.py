"""The step that runs the check of a kernel or of an operator package."""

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
    if run_mode != "npu" and job.config.toolchain.builds_for_npu:
        message = f"the check of '{job.step.owner}' runs on the NPU: run_mode={run_mode} is for libraries and programs"
        job.warn(message, "To check a kernel with no NPU, use run_mode=emu or soc=host.")


def add_check(plan: Plan, pattern: Pattern, subject: str) -> None:
    """``subject`` is what the runtime loads: a kernel's JSON, or a package's folder."""
    script, *_ = sources.find_sources(plan, [pattern])
    python = Tool((sys.executable,), identity="python")
    step = Step(
        Check(),
        plan.target.name,
        label=plan.target.name,
        outputs=(f"{plan.obj}/check.log",),
        inputs=(script, *plan.config.products(plan.target)),
        commands=(Command(python, ("-m", "scons_ascend.runtime.check", script, subject)),),
        cacheable=False,
    )
    plan.checks.append(step)
