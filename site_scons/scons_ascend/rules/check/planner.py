"""Planning a check: one step, after its subject has been built."""

from __future__ import annotations

import sys

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.model import Command, Target, Tool
from scons_ascend.rules.check.action import RunCheck
from scons_ascend.rules.check.keys import CheckKeys
from scons_ascend.rules.check.running import is_program, uses_device, warning_of_run_mode
from scons_ascend.rules.common import sources
from scons_ascend.workspace.settings import active_layers, merge


def plan_check(plan: Plan, subject: Target) -> None:
    if not plan.config.runnable(subject):
        fix = "Only a kernel, a program or a package can. Use AscendKernel."
        plan.warn(f"'{subject.display_name}' cannot have a check", subject.at, fix)
        return
    if not any("check" in layer.values for layer in subject.layers_with_conditions()):
        plan.warn(f"'{subject.name}' has 'check_timeout' but no check", subject.at, "Add 'check: check.py'.")
    keys = merge(CheckKeys, active_layers(plan.target, plan.config))
    if not keys.check:
        return
    script, *_ = sources.find_sources(plan, [keys.check])
    if warning := warning_of_run_mode(subject, plan.config):
        plan.warn(f"the check of '{subject.name}' {warning.message}", None, warning.fix)
    plan.use([subject.name])

    # The step is filed under the subject. Its log and its folder then go when the subject goes.
    step = Step(
        RunCheck(subject, keys.check_timeout),
        subject.name,
        label=subject.name,
        outputs=(plan.layout.check_log(subject.name),),
        inputs=(script, *plan.config.products(subject)),
        commands=(_command(plan, subject, script, keys.check_timeout),),
        output_folder=plan.layout.check_folder(subject.name),
        cacheable=False,
    )
    plan.add(step)


def _command(plan: Plan, subject: Target, script: str, seconds: int) -> Command:
    supervisor = ["-m", "scons_ascend.rules.check.supervisor", f"--seconds={seconds}"]
    if uses_device(subject, plan.config):
        supervisor.append("--device")
    # With -u, a check that has to be killed loses nothing that it has printed.
    check = [sys.executable, "-u", "-m", "scons_ascend.runtime.check"]
    check.append(f"--folder={plan.layout.check_folder(subject.name)}")
    if is_program(subject):
        check.append("--program")
    check += [script, plan.config.runnable(subject)]
    return Command(Tool((sys.executable,), identity="python"), (*supervisor, "--", *check))
