"""The compiles that an editor needs for an operator, as far as its plan does not have them yet.

Most steps of an operator are known only once its earlier steps have run. These steps are never run.
"""

from __future__ import annotations

import re

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.engine.step import Step
from scons_ascend.formats.tensor_types import ELEMENT_TYPES
from scons_ascend.model import Command
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.patterns import matching_files
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.kernel.pass_flags import device_flags
from scons_ascend.rules.operator.folder import code_of, source_of
from scons_ascend.rules.operator.host_code import HostCode
from scons_ascend.rules.operator.resolved import Operator
from scons_ascend.workspace.settings import Settings, merge

_STRUCT_DEFINITION = re.compile(r"\bBEGIN_TILING_DATA_DEF\b.*?\bEND_TILING_DATA_DEF\b", re.DOTALL)
#: A struct for one key, or a nested one, is registered under a name with an ending.
_HOST_REGISTRATION = re.compile(r"\bREGISTER_TILING_DATA_CLASS\s*\(\s*\w*?(?P<ending>_\d+|Op)?\s*,\s*(?P<struct>\w+)")
_KERNEL_REGISTRATION = re.compile(r"\bREGISTER_TILING_DEFAULT\s*\(\s*(?P<struct>[\w:]+)")
_TENSOR_DEFINITION = re.compile(r'\b(?:Input|Output)\s*\(\s*"(?P<name>\w+)"(?P<calls>[^;]*)')
_DTYPE = re.compile(r"\bDT_\w+")
#: opc makes the entries plain functions, so one may call another.
_PLAIN_ENTRIES = "\n#undef __global__\n#define __global__\n"


def add_host_steps(operator: Operator, host: HostCode) -> None:
    compiled = {step.action.source for step in operator.plan.steps if isinstance(step.action, Compile)}
    files = operator.files
    for path in (*files.definitions, *files.functions, *files.api_sources):
        if path not in compiled:
            host.compile(path, "editor")


def add_kernel_step(plan: Plan, source: str, core: str, args: list[str], tiling_header: str) -> None:
    """``tiling_header`` is the text that the compiler is to read before the source."""
    name = f"{plan.stem(source)}.tiling_data.h"
    add_write_step(plan, "tiling header", {f"{plan.layout.include}/{name}": tiling_header + _PLAIN_ENTRIES})
    header = f"{plan.config.workspace.layout.provisional_headers}/{name}"
    command = Command(command_lines.tool_for(plan, "compile"), (*args, "-include", header))
    output = f"{plan.obj}/{plan.stem(source)}.{core}.editor"
    plan.add(Step(Compile(source, core, ()), plan.target.name, source, (output,), commands=(command,)))


def add_guessed_kernel_steps(operator: Operator) -> None:
    """Before the first build, the tiling struct and the dtypes come from the text of the sources."""
    plan = operator.plan
    shown = {step.action.source for step in plan.steps if isinstance(step.action, Compile)}
    kernel_files = matching_files(plan, operator.folder, "op_kernel/**")
    sources = [path for path in kernel_files if path.endswith(".cpp") and "__global__" in code_of(plan, path)]
    if not shown.isdisjoint(sources):
        return
    defines = _guessed_dtype_macros(operator)
    cmake_flags = [flag for group in operator.cmake.kernel_options for flag in group.options]
    for source in sources:
        settings = merge(Settings, operator.layers_for(source))
        settings = settings._replace(defines={**defines, **settings.defines}, flags=(*cmake_flags, *settings.flags))
        header = _guessed_tiling_header(operator, source)
        for core in plan.toolchain.cores:
            args = [*device_flags(plan, settings, core, None, "0"), "-DASCENDC_TPL_KERNEL", *_folders_of_opc(plan)]
            add_kernel_step(plan, source, core, args, header)


def _guessed_dtype_macros(operator: Operator) -> dict[str, str | None]:
    """Each tensor gets the first dtype that its definition lists, or float if the list is written elsewhere."""
    types_by_macro = {each.macro: each for each in ELEMENT_TYPES.values()}
    defines: dict[str, str | None] = {}
    for path in operator.files.definitions:
        source = source_of(operator.plan, path)
        for tensor in _TENSOR_DEFINITION.finditer(source.with_literals(source.code, 0)):
            first = _DTYPE.search(tensor["calls"])
            element = types_by_macro.get(first[0] if first else "", ELEMENT_TYPES["float32"])
            name = tensor["name"].upper()
            defines.setdefault(f"DTYPE_{name}", element.c_type)
            defines.setdefault(f"ORIG_DTYPE_{name}", element.macro)
            defines.setdefault(f"FORMAT_{name}", "FORMAT_ND")
    return defines


def _folders_of_opc(plan: Plan) -> list[str]:
    """opc searches these folders besides those of Ascend C."""
    toolkit = plan.config.toolkit
    if toolkit is None:
        return []
    return command_lines.before_each("-I", [f"{toolkit.root}/include", f"{toolkit.root}/include/ascendc"])


def _guessed_tiling_header(operator: Operator, source: str) -> str:
    """As with opc, a kernel that registers a plain struct gets none of the host's definitions."""
    plan = operator.plan
    lines = ["#pragma once", f'#include "{NATIVE}/editor/operator_tiling.h"']
    structs = [match["struct"] for match in _KERNEL_REGISTRATION.finditer(code_of(plan, source))]
    if not structs:
        host_files = matching_files(plan, operator.folder, "op_host/**")
        host_code = "".join(code_of(plan, path) for path in host_files if path.endswith((".h", ".cpp")))
        structs = [match["struct"] for match in _HOST_REGISTRATION.finditer(host_code) if not match["ending"]]
        lines += [f"{definition};" for definition in dict.fromkeys(_STRUCT_DEFINITION.findall(host_code))]
    if structs:
        lines.append(f"#define SCONS_ASCEND_TILING_STRUCT {structs[0]}")
    return "\n".join(lines) + "\n"
