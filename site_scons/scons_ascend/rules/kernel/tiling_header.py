"""The header that gives a source GET_TILING_DATA and its relatives, with the right struct for each tiling key."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common.write import add_write_step
from scons_ascend.rules.kernel.resolved import ResolvedKernel

#: For each condition of the preprocessor, the name of a struct. The first that holds counts, and "" is the default.
Structs = Mapping[str, str]

#: This stands for the struct where there is none, and stops the compiler only if the kernel asks for it.
_NO_STRUCT = (
    '_Pragma("GCC error \\"no tiling struct is registered: use REGISTER_TILING_DEFAULT in the kernel,'
    ' or REGISTER_TILING_DATA_CLASS in the host code of an operator\\"") char'
)


def is_key(key: int) -> str:
    return f"TILING_KEY_VAR == {key}UL"


def registered_structs(declared: KernelDeclarations) -> Structs:
    structs = {}
    for key in declared.template_keys:
        if key.tiling_struct:
            structs[is_key(key.key)] = key.tiling_struct
    for registered in declared.tiling_structs:
        structs.setdefault(registered.condition, registered.name)
    return structs


def add_tiling_header(kernel: ResolvedKernel, source: str, structs: Structs, definitions: Sequence[str] = ()) -> None:
    """Have each compile of a source read the header first. ``definitions`` are lines to put into it."""
    plan = kernel.plan
    lines = ["// Generated. The tiling struct of each tiling key.", *definitions, "#if 0"]
    for condition, name in structs.items():
        if condition:
            lines += [f"#elif {condition}", f"#define SCONS_ASCEND_TILING_STRUCT {name}"]
    lines += ["#else", f"#define SCONS_ASCEND_TILING_STRUCT {structs.get('', _NO_STRUCT)}", "#endif"]

    header = f"{plan.gen}/{kernel.stem(source)}.tiling.h"
    what = f"{kernel.part} tiling header of {plan.config.roots.shown(source)}".lstrip()
    add_write_step(plan, what, {header: "\n".join(lines) + "\n"})
    kernel.forced_headers[source] = (backend_for(plan.config).tiling_macros, header)
