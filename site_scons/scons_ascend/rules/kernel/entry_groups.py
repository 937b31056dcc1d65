"""Sorting a kernel's entries into groups that are compiled together: by source, tiling key and type."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.declarations import Entry, KernelDeclarations
from scons_ascend.model import KernelType
from scons_ascend.rules.kernel.entry_types import TypeChoice, choose_type, no_type_error
from scons_ascend.rules.kernel.kernel_pass import EntryGroup, SourceAndKey
from scons_ascend.rules.kernel.kernel_types import kernel_type
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.tiling_keys import choose_tiling_keys

_Choices = list[tuple[Entry | None, TypeChoice]]


def group_entries(kernel: ResolvedKernel, declarations: Mapping[str, KernelDeclarations]) -> list[EntryGroup]:
    """``declarations`` has what each source declares."""
    plan = kernel.plan
    _refuse_repeated_names(declarations)
    main_sources = _sources_with_entries(declarations)
    choices = {}
    for source in main_sources:
        for tiling_key in choose_tiling_keys(plan, kernel.keys, declarations[source]):
            choices[SourceAndKey(source, tiling_key)] = _choices(kernel, declarations[source], tiling_key)
    untyped = [each for each, chosen in choices.items() if not chosen]
    for each, choice in _inferred_choices(kernel, untyped, declarations).items():
        choices[each] = [(entry, choice) for entry in _entries_or_whole(declarations[each.source])]

    groups = []
    for each, chosen in choices.items():
        groups += _groups_by_type(plan, each, chosen)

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


def _entries_or_whole(declared: KernelDeclarations) -> Sequence[Entry | None]:
    """None stands for a whole source in which no entry can be seen."""
    return _launchable(declared) or [None]


def _choices(kernel: ResolvedKernel, declared: KernelDeclarations, tiling_key: int | None) -> _Choices:
    """Return each entry with its type, or nothing if none of them has a type."""
    chosen = []
    untyped = []
    for entry in _entries_or_whole(declared):
        if choice := choose_type(kernel.plan, kernel.keys, declared, entry, tiling_key):
            chosen.append((entry, choice))
        else:
            untyped.append(entry)
    if chosen and untyped:
        reason = "A type is inferred for a whole file, and other entries of this one declare theirs."
        raise no_type_error(kernel.plan, untyped[0], tiling_key, reason)
    return chosen


def _inferred_choices(
    kernel: ResolvedKernel, untyped: Sequence[SourceAndKey], declarations: Mapping[str, KernelDeclarations]
) -> dict[SourceAndKey, TypeChoice]:
    if not untyped:
        return {}
    from scons_ascend.rules.kernel.inference import infer_types

    plan = kernel.plan
    names = infer_types(kernel, untyped, declarations)
    return {each: TypeChoice(kernel_type(plan, name, plan.target.at), "inferred") for each, name in names.items()}


def _groups_by_type(plan: Plan, compiled: SourceAndKey, chosen: _Choices) -> list[EntryGroup]:
    entries_by_type: dict[str, list[Entry]] = {}
    for entry, choice in chosen:
        members = entries_by_type.setdefault(choice.type.name, [])
        if entry:
            members.append(entry._replace(type_from=choice.origin))

    groups = []
    for type_name, members in entries_by_type.items():
        groups.append(EntryGroup(compiled.source, compiled.tiling_key, plan.toolchain.types[type_name], tuple(members)))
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
