"""What core= means: which core of a kernel the editor shows."""

from __future__ import annotations

from collections.abc import Iterable

from scons_ascend.engine.plan import Plan
from scons_ascend.formats.cxx.declarations import read_source
from scons_ascend.model import KernelType
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.workspace.settings import TargetKeys, active_layers, merge


def is_wanted_core(plan: Plan, core: str) -> bool:
    """Tell whether core= asks for a core. On a chip with no cube core, there is nothing to choose."""
    if "cube" not in plan.toolchain.cores:
        return True
    return core == plan.config.workspace.variables.core


def guessed_type(plan: Plan, sources: Iterable[str]) -> KernelType:
    """Return a type that the text of the sources declares, or else any type. Prefer one with the wanted core."""
    candidates = _declared_types(plan, sources) or list(plan.toolchain.types.values())
    for kernel_type in candidates:
        if any(is_wanted_core(plan, core) for core in kernel_type.cores):
            return kernel_type
    return candidates[0]


def core_of_single_source(plan: Plan, source: str) -> str:
    """Choose the core for a file that holds both kernels and host code."""
    given = merge(TargetKeys, active_layers(plan.target, plan.config, source)).type
    if given and given.text in plan.toolchain.types:
        kernel_type = plan.toolchain.types[given.text]
    else:
        kernel_type = guessed_type(plan, [source])
    for core in kernel_type.cores:
        if is_wanted_core(plan, core):
            return core
    return kernel_type.cores[0]


def _declared_types(plan: Plan, sources: Iterable[str]) -> list[KernelType]:
    found = []
    for path in sources:
        declarations = read_source(text_of(path, plan.tracker), path)
        for declared in declarations.all_types():
            if declared.type in plan.toolchain.types:
                found.append(plan.toolchain.types[declared.type])
    return found
