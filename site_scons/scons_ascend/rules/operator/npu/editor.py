"""What an editor gets for a kernel that opc has seen: opc's own command and its own tiling header."""

from __future__ import annotations

import os

from scons_ascend.engine.plan import Plan
from scons_ascend.rules.operator.bundle import bundle_for_planner
from scons_ascend.rules.operator.editor import add_kernel_step
from scons_ascend.rules.operator.npu import relay
from scons_ascend.rules.operator.npu.binary_steps import core_of
from scons_ascend.rules.operator.npu.opc_actions import GENERATED_MEMBERS, Opc, key_compiles_in

_TILING_HEADER_ENDING = "_tiling_data.h"


def add_recorded_kernel_steps(plan: Plan) -> None:
    """Each kernel is shown as the first key of its first binary compiles it, for each core."""
    shown = set()
    for step in list(plan.steps):
        if not isinstance(step.action, Opc) or not plan.tracker.digest(step.main_output):
            continue
        source = step.action.inputs.source
        members = bundle_for_planner(plan, step.main_output)
        headers = [
            name for name in members if name.startswith(GENERATED_MEMBERS) and name.endswith(_TILING_HEADER_ENDING)
        ]
        for key_compile in key_compiles_in(members, plan.config.roots):
            core = core_of(plan, key_compile.command)
            if headers and (source, core) not in shown:
                shown.add((source, core))
                header = os.fsdecode(members[headers[0]])
                add_kernel_step(plan, source, core, _for_the_source_alone(key_compile.command), header)


def _for_the_source_alone(command: list[str]) -> list[str]:
    """Leave out opc's generated files, and the macro that gives the entry another name for each key."""
    args: list[str] = []
    for word in command:
        if relay.GENERATED in word:
            if args[-1:] == ["-include"]:
                args.pop()
        elif not word.endswith("_tilingkey"):
            args.append(word)
    return args
