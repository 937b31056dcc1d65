"""Warnings about code that is left out silently, because it is under an #if on the macro of another core."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import Position
from scons_ascend.rules.common.command_lines import core_macros
from scons_ascend.rules.common.prescan import Prescan
from scons_ascend.rules.kernel.kernel_pass import EntryGroup


def warn_of_lost_code(
    plan: Plan, source: str, prescan: Prescan, groups: Sequence[EntryGroup], is_scanned: bool
) -> None:
    """Look at one source, and at those of its headers that have entries. ``groups`` are those of the whole kernel."""
    own_groups = [group for group in groups if group.source == source]
    built_cores: set[str] = set()
    for group in own_groups:
        built_cores.update(group.type.cores)
    known_macros = _macros_of_all_families(plan)

    earlier_warnings = len(plan.warnings)
    for path, file in prescan.files.items():
        if path != source and not file.entry_keywords:
            continue
        tests = {}
        for macro, line in file.guards.items():
            if macro in known_macros:
                tests[macro] = Position(plan.config.roots.shown(path), line)
        if tests:
            _warn_of_other_family(plan, tests)
            _warn_of_missing_pass(plan, tests, built_cores)

    # An empty body is only reported if no warning above explains it. Only a scan shows it.
    if is_scanned and len(plan.warnings) == earlier_warnings:
        _warn_of_empty_entries(plan, own_groups)


def _macros_of_all_families(plan: Plan) -> set[str]:
    macros: set[str] = set()
    for toolchain in plan.config.workspace.catalog().toolchains.values():
        macros |= core_macros(toolchain)
    return macros


def _warn_of_other_family(plan: Plan, tests: Mapping[str, Position]) -> None:
    """Warn if a file tests only macros that this SoC never defines."""
    own_macros = core_macros(plan.toolchain)
    if own_macros and own_macros.isdisjoint(tests):
        macro = next(iter(tests))
        soc = plan.config.soc.spelling
        message = f"{macro} is never defined for {soc}, so '{plan.target.name}' loses the code that it guards"
        fix = f"Test {' or '.join(sorted(own_macros))} too, or limit the kernel with 'socs:'."
        plan.warn(message, tests[macro], fix)


def _warn_of_missing_pass(plan: Plan, tests: Mapping[str, Position], built_cores: set[str]) -> None:
    """Warn of the first test for a core that the kernel is not compiled for."""
    for macro, at in tests.items():
        for name, core in plan.toolchain.cores.items():
            if macro in core.macros and name not in built_cores:
                message = f"'{plan.target.name}' has no {name} pass, so {macro} is never defined for it"
                fix = "If the kernel needs that core, give it a type that has it, such as mix_aic_1_2."
                plan.warn(message, at, fix)
                return


def _warn_of_empty_entries(plan: Plan, groups: Iterable[EntryGroup]) -> None:
    for group in groups:
        for entry in group.entries:
            if entry.is_empty:
                message = f"the entry '{entry.name}' has an empty body on {plan.config.soc.spelling}"
                plan.warn(message, entry.at, "Check its #if lines.")
