"""The step that runs the toolkit's generators for one operator type: ops-info, the list of binaries, and the adapter.

The adapter is the Python file through which opc learns an operator's signature and flags.
"""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.model import Command
from scons_ascend.rules.operator.bundle import write_bundle
from scons_ascend.rules.operator.npu.definitions import OperatorType
from scons_ascend.rules.operator.npu.tools import STEADY_PYTHON, OperatorTools

_CHILD = os.path.join(os.path.dirname(__file__), "generators_child.py")


class Generated(NamedTuple):
    """The outputs of the step."""

    #: A bundle with the parameter file of each binary.
    parameters: str
    adapter: str
    ops_info: str


@dataclass(frozen=True)
class RunGenerators(Action):
    operator_type: str
    definition: str
    flags: tuple[str, ...]

    name = "describe"
    uses_our_code = True

    def run(self, job: Job) -> None:
        outputs = Generated(*map(job.path, job.step.outputs))
        work = Path(outputs.parameters).with_name("work")
        work.mkdir()
        (work / "ops-info.ini").write_bytes(os.fsencode(self.definition))
        options = ""
        if self.flags:
            options = f"{self.operator_type},,{';'.join(self.flags)}\n"
        (work / "custom_compile_options.ini").write_text(options)

        (command,) = job.step.commands
        # The child's place must not count, so it joins the command only here.
        result = job.attempt(
            Command(command.tool, (_CHILD, *command.args)), folder=str(work), environment=STEADY_PYTHON
        )
        adapters = list(work.glob("dynamic/*.py"))
        if result.status != 0 or not adapters or not (work / "ops-info.json").exists():
            job.messages += result.text
            raise job.failure(f"the toolkit's generators refused the definition of {self.operator_type}")
        parameter_files = work.glob(f"parameters/{self.operator_type}_*.json")
        write_bundle(outputs.parameters, {path.name: path.read_bytes() for path in parameter_files})
        shutil.copyfile(adapters[0], outputs.adapter)
        shutil.copyfile(work / "ops-info.json", outputs.ops_info)


def add_generators_step(
    plan: Plan, tools: OperatorTools, operator_type: OperatorType, ini: str, flags: Sequence[str]
) -> Generated:
    stem = f"{plan.obj}/{operator_type.name}"
    outputs = Generated(parameters=f"{stem}.parameters.zip", adapter=f"{stem}.py", ops_info=f"{stem}.ops-info.json")
    soc = plan.toolchain.packages[plan.config.soc.line].soc
    step = Step(
        action=RunGenerators(operator_type.name, ini, tuple(flags)),
        owner=plan.target.name,
        label=f"{plan.target.name} {operator_type.name}",
        outputs=tuple(outputs),
        commands=(Command(tools.generators(), (tools.generator_folder(), operator_type.name, soc)),),
    )
    plan.add(step)
    return outputs
