"""The machine model, which runs kernels on the CPU: the step that builds it, and the flags that set it up."""

from __future__ import annotations

from scons_ascend import NATIVE
from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.model import Tool
from scons_ascend.rules.backends.backend import MACHINE_HEADERS
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.include_path import include_path
from scons_ascend.workspace.programs import COMPILE_VARIABLES
from scons_ascend.workspace.settings import Settings

_SOURCE = f"{NATIVE}/machine/library.cpp"


class PrepareMachineModel(Action):
    """Nothing of a project or a profile goes into the step's key. So all targets share one compile."""

    name = "prepare"
    variables = COMPILE_VARIABLES
    typical_seconds = 10.0
    cache_variable = "SCONS_ASCEND_MODEL_CACHE_DIR"

    def run(self, job: Job) -> None:
        job.run_all()


def machine_model_objects(plan: Plan) -> list[str]:
    """Return what a link of kernels needs of the model, which is nothing for an NPU. Add its step if need be."""
    if backend_for(plan.config).has_device_compiler:
        return []
    output = f"{plan.obj}/machine-model.o"
    if any(step.main_output == output for step in plan.steps):
        return [output]

    depfile = f"{output}.d"
    flags = ["-I", MACHINE_HEADERS]
    values = {"source": _SOURCE, "output": output, "depfile": depfile, "flags": flags}
    commands = command_lines.commands(plan, "machine_model", values)
    step = Step(
        PrepareMachineModel(),
        owner=plan.target.name,
        label=f"{plan.target.display_name} machine model",
        outputs=(output,),
        inputs=(_SOURCE,),
        commands=commands,
        depfiles=(depfile,),
        search=include_path(plan, commands[0].tool, flags),
    )
    plan.add(step)
    return [output]


def machine_flags(plan: Plan, compiler: Tool, settings: Settings) -> list[str]:
    """Return the macros that give the model its chip and the setting 'hazards'."""
    if backend_for(plan.config).has_device_compiler:
        return []
    flags = command_lines.option(plan, compiler, "machine", {"hazards": settings.hazards})
    return command_lines.unless_defined(flags, plan.toolchain.defines)
