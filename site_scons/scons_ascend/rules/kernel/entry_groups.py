"""Sorting a kernel's entries into groups that are compiled together: by source, tiling key and type."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.declarations import Entry, KernelDeclarations
from scons_ascend.model import KernelType
from scons_ascend.rules.kernel.entry_types import choose_type
from scons_ascend.rules.kernel.kernel_pass import EntryGroup
from scons_ascend.rules.kernel.tiling_keys import choose_tiling_keys
from scons_ascend.workspace.settings import TargetKeys


def group_entries(plan: Plan, keys: TargetKeys, declarations: Mapping[str, KernelDeclarations]) -> list[EntryGroup]:
    """``declarations`` has what each source declares."""
    _refuse_repeated_names(declarations)
    main_sources = _sources_with_entries(declarations)
    groups = []
    for source in main_sources:
        for tiling_key in choose_tiling_keys(plan, keys, declarations[source]):
            groups += _groups_for_key(plan, keys, source, declarations[source], tiling_key)

    # Any other source holds helpers, and is compiled once for each core that the entries use.
    helper_types = _types_for_all_cores(groups)
    for source, declared in declarations.items():
        if source not in main_sources:
            for helper_type in helper_types:
                groups.append(EntryGroup(source, tiling_key=None, type=helper_type, entries=()))
            _warn_if_helper_tests_keys(plan, declared)
    return groups


def _launchable(declared: KernelDeclarations) -> list[Entry]:
    return [entry for entry in declared.entries if not entry.is_template]


def _refuse_repeated_names(declarations: Mapping[str, KernelDeclarations]) -> None:
    seen: dict[str, Entry] = {}
    for declared in declarations.values():
        for entry in _launchable(declared):
            if entry.name in seen:
                message = f"the entry '{entry.name}' is defined twice in one kernel"
                fix = f"The other is at {seen[entry.name].at}. Rename one, or make them two kernels."
                raise AscendError(message, entry.at, fix)
            seen[entry.name] = entry


def _sources_with_entries(declarations: Mapping[str, KernelDeclarations]) -> list[str]:
    """If no source has a plain entry, the compiler may still find some: in templates, or else in any source."""
    with_plain_entries = []
    with_templates = []
    for source, declared in declarations.items():
        if _launchable(declared):
            with_plain_entries.append(source)
        elif declared.entries:
            with_templates.append(source)
    return with_plain_entries or with_templates or list(declarations)


def _groups_for_key(
    plan: Plan, keys: TargetKeys, source: str, declared: KernelDeclarations, tiling_key: int | None
) -> list[EntryGroup]:
    """Return one group for each type that the source's entries have."""
    entries = _launchable(declared)
    if not entries:
        choice = choose_type(plan, keys, declared, None, tiling_key)
        return [EntryGroup(source, tiling_key, choice.type, entries=())]

    entries_by_type: dict[str, list[Entry]] = {}
    for entry in entries:
        choice = choose_type(plan, keys, declared, entry, tiling_key)
        typed_entry = entry._replace(type_from=choice.origin)
        entries_by_type.setdefault(choice.type.name, []).append(typed_entry)

    groups = []
    for type_name, members in entries_by_type.items():
        groups.append(EntryGroup(source, tiling_key, plan.toolchain.types[type_name], tuple(members)))
    return groups


def _types_for_all_cores(groups: Sequence[EntryGroup]) -> list[KernelType]:
    """Return some of the groups' types that together use all of their cores. Types with more cores come first."""
    types = []
    covered_cores: set[str] = set()
    for group in sorted(groups, key=lambda group: len(group.type.cores), reverse=True):
        if not covered_cores.issuperset(group.type.cores):
            types.append(group.type)
            covered_cores.update(group.type.cores)
    return types


def _warn_if_helper_tests_keys(plan: Plan, declared: KernelDeclarations) -> None:
    if declared.keys:
        _, first_test = declared.keys[0]
        message = f"this file has no entry, so '{plan.target.name}' compiles it for tiling key 0 alone"
        plan.warn(message, first_test, "Test keys in the entry's file, or in a header that it includes.")
