"""Looking up a kernel type by its name, for the SoC that is being built."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.model import KERNEL_TYPES, KernelType


def kernel_type(plan: Plan, name: str, at: Position) -> KernelType:
    """``at`` is where the name stands. It is an error if the SoC has no such type."""
    types = plan.toolchain.types
    if name in types:
        return types[name]

    kernel = plan.target.name
    if name not in KERNEL_TYPES:
        fix = f"{suggest(name, types)}\nA 'type' in the manifest overrules a name that is unknown."
        raise AscendError(f"'{kernel}' declares {name}, which is no kernel type", at, fix)

    message = f"{plan.config.soc.spelling} cannot run '{kernel}', a kernel of type {name}"
    fix = f"It runs {', '.join(types)}."
    product_lines = _product_lines_with(plan, name)
    if product_lines:
        fix += f"\nTo skip this kernel there, add 'socs: [{', '.join(product_lines)}]' to it."
    raise AscendError(message, at, fix)


def _product_lines_with(plan: Plan, type_name: str) -> list[str]:
    """Return the product lines that have a type. Those that can be written under 'socs' are preferred."""
    catalog = plan.config.workspace.catalog()
    lines = []
    for soc in catalog.socs.values():
        line = soc.line.lower()
        if type_name in catalog.toolchain_of(soc).types and line not in lines:
            lines.append(line)
    usable = [line for line in lines if line in catalog.aliases or line in catalog.socs]
    return usable or lines
