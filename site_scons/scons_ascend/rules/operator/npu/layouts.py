"""The step that checks an operator's tiling library, and writes down the layouts of its tiling structs.

Those layouts are all that opc takes from the library. A binary depends on them and not on the library, so an edit to
the tiling logic compiles no kernel.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Action, Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.model import Command, Tool
from scons_ascend.rules.common.symbol_names import demangled
from scons_ascend.rules.operator.npu import layouts_child
from scons_ascend.rules.operator.npu.tools import SHOW_ERRORS, OperatorTools

#: Parts of the symbols through which a tiling function is registered: in a definition, and in the oldest way.
_SETS_TILING = re.compile(rb"OpAICoreDef9SetTiling|OpTilingFuncRegistry")
#: The symbol that IMPL_OP_OPTILING(Type).Tiling(f) calls, and the start of the variable that such a macro defines.
_REGISTERS_TILING = re.compile(rb"OpImplRegister(V2)?6Tiling")
_REGISTRATION_VARIABLE = b"op_impl_register_"


@dataclass(frozen=True)
class ReadLayouts(Action):
    #: Each operator type, and the file that defines it.
    types: Mapping[str, str]

    name = "layouts"
    uses_our_code = True

    def run(self, job: Job) -> None:
        library, *objects = job.step.inputs
        for operator_type, file in self.types.items():
            _require_tiling_function(operator_type, file, objects)
        (command,) = job.step.commands
        # The child's place must not count, so it joins the command only here.
        result = job.attempt(Command(command.tool, (layouts_child.__file__, *command.args)), environment=SHOW_ERRORS)
        if result.status == layouts_child.DOES_NOT_LOAD:
            operator_type, file = next(iter(self.types.items()))
            # The fault may lie in a library that this one needs. Only then is the file worth naming.
            cause = demangled(result.text.strip().rpartition(f"{library}: ")[2])
            fix = "Add the file that defines it to 'host_sources', or its library to 'link_flags'."
            raise AscendError(f"the tiling library of {operator_type} does not load: {cause}", Position(file), fix)
        # The registry logs an error for each name that it does not know.
        job.accept(result if result.status else result._replace(text=""))


def _require_tiling_function(operator_type: str, file: str, objects: Sequence[str]) -> None:
    """The toolkit's loader reports success for a library that registers nothing, so the objects are searched."""
    if any(_registers_tiling(Path(path).read_bytes(), operator_type.encode()) for path in objects):
        return
    fix = f"Call AICore().SetTiling(f) in its definition, or write IMPL_OP_OPTILING({operator_type}).Tiling(f)."
    raise AscendError(f"the operator {operator_type} has no tiling function", Position(file), fix)


def _registers_tiling(object_bytes: bytes, operator_type: bytes) -> bool:
    if operator_type + b"\0" not in object_bytes:
        return False
    if _SETS_TILING.search(object_bytes):
        return True
    if not _REGISTERS_TILING.search(object_bytes):
        return False
    if _REGISTRATION_VARIABLE not in object_bytes:
        return True
    # The type's name may be in the object for another reason. The variable tells whose function this is.
    variable = _REGISTRATION_VARIABLE + rb"(optiling_)?" + operator_type + rb"\d*E?\0"
    return bool(re.search(variable, object_bytes))


def add_layouts_step(
    plan: Plan, tools: OperatorTools, library: str, objects: Sequence[str], types: Mapping[str, str]
) -> str:
    """One of the ``objects`` must register each type's tiling function. Return the path of the layouts."""
    output = f"{plan.obj}/tiling-structs.json"
    python = Tool((sys.executable, "-I"), identity=f"python with CANN {tools.toolkit.version}")
    step = Step(
        action=ReadLayouts(types),
        owner=plan.target.name,
        label=plan.target.name,
        outputs=(output,),
        inputs=(library, *objects),
        commands=(Command(python, (library, output, *types)),),
    )
    plan.add(step)
    return output
