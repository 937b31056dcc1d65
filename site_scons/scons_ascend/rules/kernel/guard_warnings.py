"""Warnings about code that a core macro would make vanish without a word."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import Position
from scons_ascend.rules.common.prescan import Prescan
from scons_ascend.rules.kernel.kernel_pass import EntryGroup


def check(plan: Plan, prescans: Mapping[str, Prescan], parts: Sequence[EntryGroup], scanned: bool) -> None:
    cores = plan.toolchain.cores
    own = {macro for core in cores.values() for macro in core.macros}
    everyone = plan.config.workspace.catalog().toolchains.values()
    known = {macro for toolchain in everyone for core in toolchain.cores.values() for macro in core.macros}
    name, soc = plan.target.name, plan.config.soc.spelling
    for source, found in prescans.items():
        built = {core for part in parts if part.source == source for core in part.type.cores}
        warned = len(plan.warnings)
        for path, file in found.files.items():
            tested = {macro: line for macro, line in file.guards.items() if macro in known}
            if not tested or (path != source and not file.entry_keywords):
                continue
            first, line = next(iter(tested.items()))
            if own and own.isdisjoint(tested):
                message = f"{first} is never defined for {soc}, so '{name}' loses the code that it guards"
                fix = f"Test {' or '.join(sorted(own))} too, or limit the kernel with 'socs:'."
                plan.warn(message, Position(plan.config.roots.shown(path), line), fix)
            for macro, line in tested.items():
                if lost := [core for core in cores if macro in cores[core].macros and core not in built]:
                    message = f"'{name}' has no {lost[0]} pass, so {macro} is never defined for it"
                    fix = "If the kernel needs that core, give it a type that has it, such as mix_aic_1_2."
                    plan.warn(message, Position(plan.config.roots.shown(path), line), fix)
                    break
        entries = (entry for part in parts if part.source == source for entry in part.entries)
        for entry in entries if scanned and warned == len(plan.warnings) and found.may_test_the_core else ():
            if entry.is_empty:
                plan.warn(f"the entry '{entry.name}' has an empty body on {soc}", entry.at, "Check its #if lines.")
