"""Operator packages under run_mode=emu, whose host code is built with the toolkit's own headers and libraries."""

from __future__ import annotations

import re

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.rules.operator.cpu.planner import CpuPackages
from scons_ascend.rules.operator.cpu.tiling_structs import KnownStructs
from scons_ascend.rules.operator.npu.tools import OperatorTools
from scons_ascend.toolchain.toolkit import Toolkit

#: Without this, which older releases lack, nothing outside the toolkit can call a tiling function.
_CONTEXT_BUILDER = "include/base/context_builder/op_tiling_context_builder.h"
_KERNEL_STRUCTS = "kernel_tiling/kernel_tiling.h"


def can_call_host_code(plan: Plan, toolkit: Toolkit) -> bool:
    return plan.tracker.is_file(f"{toolkit.root}/{_CONTEXT_BUILDER}")


class ToolkitHostPackages(CpuPackages):
    c_api_source = f"{NATIVE}/emu/src/operator_api.cpp"
    c_api_flags = ("-O0", "-fno-access-control")

    def __init__(self, plan: Plan, toolkit: Toolkit) -> None:
        super().__init__(plan)
        self._tools = OperatorTools(plan, toolkit)

    def host_api_flags(self) -> list[str]:
        return self._tools.host_flags()

    def host_api_link_flags(self) -> list[str]:
        return [*self._tools.registry_link_flags(), *self._tools.option("emu_operator_link")]

    def known_structs(self) -> KnownStructs:
        text = self.plan.tracker.read(f"{self._tools.toolkit.root}/include/{_KERNEL_STRUCTS}") or b""
        names = re.findall(r"\bstruct (\w+)", text.decode(errors="replace"))
        return KnownStructs(frozenset(names), _KERNEL_STRUCTS)
