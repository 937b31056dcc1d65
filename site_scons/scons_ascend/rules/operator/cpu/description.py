"""The step that loads an operator's host code and asks what it registers, and the records for its answer."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from scons_ascend import PACKAGE
from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.ops_info import AttributeDefinition, OperatorDefinition, TensorDefinition
from scons_ascend.model import Command, Tool
from scons_ascend.rules.common.symbol_names import demangled

_WORKER = f"{PACKAGE}/runtime/operators/worker.py"
_SANITIZER_VARIABLES = ("LD_PRELOAD", "ASAN_OPTIONS", "UBSAN_OPTIONS")

#: A struct in the JSON of native/operator/include/scons_ascend/operator/c_api.h.
Layout = Mapping[str, Any]


class DefinedType(NamedTuple):
    """An operator type, as it is defined for the chip that the CPU stands for."""

    name: str
    at: Position
    definition: OperatorDefinition
    #: What its config sets, such as "opFile.value".
    options: Mapping[str, str]
    #: The structs that its host code registers, by tiling key. The default has the key None.
    layouts: Mapping[int | None, Layout]


@dataclass(frozen=True)
class Describe(Action):
    #: The file that an error points at.
    definition_file: str
    is_sanitized: bool

    name = "describe"
    uses_our_code = True

    def run(self, job: Job) -> None:
        (command,) = job.step.commands
        (library,) = job.step.inputs
        result = job.attempt(command, environment=self._environment(library))
        job.messages += result.text
        at = Position(self.definition_file)
        if result.status != 0 or not os.path.exists(job.path(job.step.main_output)):
            from scons_ascend.runtime.operators.host_code import how_it_ended

            how = how_it_ended(result.status, result.text)
            fix = "Look at its static objects, and at the constructor of its definition."
            raise AscendError(f"'{job.step.owner}' cannot be built: its host code {how} while it loaded", at, fix)
        if problem := json.loads(job.read_text(job.step.main_output)).get("error"):
            fix = ""
            if "undefined symbol" in problem:
                fix = "Add the file that defines it to 'host_sources'."
                if job.config.toolkit is None:
                    fix += " soc=host links none of the toolkit's libraries."
            raise AscendError(f"'{job.step.owner}' cannot be built: {demangled(problem)}", at, fix)

    def _environment(self, library: str) -> dict[str, str]:
        if not self.is_sanitized:
            return {}
        from pathlib import Path

        from scons_ascend.runtime.sanitizers import environment_for

        environment = environment_for(Path(library))
        return {name: environment[name] for name in _SANITIZER_VARIABLES}


def plan_description(plan: Plan, library: str, definition_files: list[str], is_sanitized: bool) -> list[DefinedType]:
    """Add the step, wait for it, and return the types that are defined for the chip."""
    output = f"{plan.obj}/description.json"
    python = Tool((sys.executable,), identity="python")
    command = Command(python, ("-I", "-S", _WORKER, library, "describe_operators", output))
    name = plan.target.name
    action = Describe(definition_files[0], is_sanitized)
    plan.add(Step(action, name, label=name, outputs=(output,), inputs=(library,), commands=(command,)))
    plan.wait_for([output])
    try:
        description = json.loads(plan.tracker.read(output) or b"")
    except ValueError:
        # This cuts a provisional plan short.
        raise AscendError("this file has not been built yet", Position(plan.config.roots.shown(output))) from None

    families = plan.toolchain.packages[plan.config.soc.line].like
    types: dict[str, DefinedType] = {}
    for operator in description["operators"]:
        at = Position(definition_files[0])
        if operator["file"]:
            at = Position(os.path.normpath(operator["file"]), operator["line"])
        if operator["problems"]:
            raise AscendError(f"the definition of {operator['type']} is wrong: {operator['problems'][0]}", at)
        configs = [operator["configs"][family] for family in families if family in operator["configs"]]
        if not configs:
            continue
        if other := types.get(operator["type"]):
            raise AscendError(f"the operator type {other.name} is defined twice", at, f"The other is at {other.at}.")
        _require_tiling(operator, at)
        types[operator["type"]] = DefinedType(
            name=operator["type"],
            at=at,
            definition=_definition(operator, configs[0]),
            options=configs[0]["options"],
            layouts=_layouts_of(operator["type"], description["tiling_structs"]),
        )
    return list(types.values())


def _require_tiling(operator: Mapping[str, Any], at: Position) -> None:
    name = operator["type"]
    if "tiling" not in operator["functions"]:
        fix = f"Call AICore().SetTiling(f) in its definition, or add IMPL_OP_OPTILING({name}).Tiling(f) under op_host."
        raise AscendError(f"the operator {name} has no tiling function", at, fix)


def _definition(operator: Mapping[str, Any], config: Mapping[str, Any]) -> OperatorDefinition:
    return OperatorDefinition(
        inputs=tuple(map(_tensor, config["inputs"])),
        outputs=tuple(map(_tensor, config["outputs"])),
        attributes=tuple(AttributeDefinition(**attribute) for attribute in operator["attributes"]),
    )


def _tensor(tensor: Mapping[str, Any]) -> TensorDefinition:
    return TensorDefinition(
        name=tensor["name"],
        presence=tensor["presence"],
        dtypes=tuple(tensor["dtypes"]),
        formats=tuple(tensor["formats"]),
        depends_on_values=tensor["value_depend"] in ("required", "optional"),
    )


def _layouts_of(operator_type: str, registered: Mapping[str, Layout]) -> dict[int | None, Layout]:
    """A struct is registered as <Type>, or as <Type>_<key> for one key."""
    layouts: dict[int | None, Layout] = {}
    for name, layout in registered.items():
        owner, _, key = name.rpartition("_")
        if name == operator_type:
            layouts[None] = layout
        elif owner == operator_type and key.isdecimal():
            layouts[int(key)] = layout
    return layouts
