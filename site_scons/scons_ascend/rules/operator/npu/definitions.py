"""The step that runs op_build, which turns an operator's definition into ops-info and generated sources."""

from __future__ import annotations

import configparser
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.files.io import files_below
from scons_ascend.rules.common.symbol_names import demangled
from scons_ascend.rules.operator.bundle import bundle_for_planner, write_bundle
from scons_ascend.rules.operator.npu.tools import SHOW_ERRORS, OperatorTools

_OUTPUT_FOLDER = "generated"
_VARIABLES_FOR_API = {
    "generated": {"OPS_ACLNN_GEN": "1", "OPS_PROJECT_NAME": "aclnn"},
    "inner": {"OPS_ACLNN_GEN": "1", "OPS_PROJECT_NAME": "aclnnInner"},
    "none": {"OPS_ACLNN_GEN": "0", "OPS_PROJECT_NAME": "aclnnExc"},
}
#: op_build reads these too, and a user's shell may have them from the vendor's own build.
_OTHER_VARIABLES = ("OPS_PRODUCT_NAME", "OPS_DIRECT_ACCESS_PREFIX", "ENABLE_SOURCE_PACKAGE", "ASCEND_VENDOR_NAME")


class OperatorType(NamedTuple):
    name: str
    #: The name of the kernel's file without .cpp, and of its folder in the tree.
    file_stem: str
    #: The name of the kernel's function.
    entry: str


class Definitions(NamedTuple):
    """What op_build wrote for one SoC."""

    types: list[OperatorType]
    #: The ops-info of those types, as text.
    ini: str
    #: The text of each generated C++ file, by its name.
    sources: dict[str, str]


@dataclass(frozen=True)
class OpBuild(Action):
    environment: Mapping[str, str]

    name = "op_build"
    uses_our_code = True

    def run(self, job: Job) -> None:
        work = os.path.dirname(job.path(job.step.main_output))
        os.mkdir(f"{work}/{_OUTPUT_FOLDER}")
        (command,) = job.step.commands
        unset = [word for name in _OTHER_VARIABLES for word in ("-u", name)]
        in_env = command._replace(tool=command.tool._replace(argv=("env", *unset, *command.tool.argv)))
        result = job.attempt(in_env, folder=work, environment={**SHOW_ERRORS, **self.environment})
        written = files_below(f"{work}/{_OUTPUT_FOLDER}")
        if result.status != 0 or not written:
            job.messages += demangled(result.text)
            how = result._replace(argv=command.argv).ending()
            fix = "If its library did not load, add the file that defines the missing symbol to 'host_sources'."
            raise job.failure(f"{how} and could not read the operator's definition", fix)
        write_bundle(job.path(job.step.main_output), {name: Path(path).read_bytes() for name, path in written.items()})


def plan_definitions(plan: Plan, tools: OperatorTools, library: str, api: str) -> Definitions:
    """Add the step, wait for it, and return what it found. The step is the same for every SoC."""
    output = f"{plan.obj}/definitions.zip"
    command = tools.command("op_build", tools.op_build(), {"library": library, "output": _OUTPUT_FOLDER})
    action = OpBuild({**_VARIABLES_FOR_API[api], "OPS_PROTO_SEPARATE": "1"})
    name = plan.target.name
    plan.add(Step(action, name, label=name, outputs=(output,), inputs=(library,), commands=(command,)))
    plan.wait_for([output])

    texts = {name: os.fsdecode(data) for name, data in bundle_for_planner(plan, output).items()}
    ini = texts.get(f"aic-{plan.toolchain.packages[plan.config.soc.line].soc}-ops-info.ini", "")
    # With no API, op_build still leaves empty files for it.
    sources = {name: text for name, text in texts.items() if name.endswith((".h", ".cpp")) and text.strip()}
    return Definitions(_types_in(ini), ini, sources)


def _types_in(ini: str) -> list[OperatorType]:
    parser = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    parser.read_string(ini)
    types = []
    for name in parser.sections():
        types.append(
            OperatorType(name, file_stem=parser[name]["opFile.value"], entry=parser[name]["opInterface.value"])
        )
    return types
