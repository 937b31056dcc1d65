"""Deciding a kernel's types and tiling keys, from what its manifest and its sources say."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from scons_ascend.errors import AscendError, Position
from scons_ascend.model import KernelType, Word
from scons_ascend.plan.plan import Plan
from scons_ascend.plan.settings import Contents
from scons_ascend.plan.survey import Declared, Entry, Survey

#: The source has no words for the hard-sync types; they build as these do.
_SAME = {"mix_aiv_hard_sync": "mix_aiv_1_0", "mix_aic_hard_sync": "mix_aic_1_0"}


class Part(NamedTuple):
    """The entries of one source that share a tiling key and a type. It is compiled once for each core of the type."""

    source: str
    key: int | None
    type: KernelType
    entries: tuple[Entry, ...]


def kernel_type(plan: Plan, name: str, at: Position) -> KernelType:
    if name in plan.toolchain.types:
        return plan.toolchain.types[name]
    catalog = plan.setup.workspace.catalog()
    able = {
        catalog.socs[soc].line: None
        for soc in catalog.socs
        if name in catalog.toolchains[catalog.socs[soc].family].types
    }
    lines = [line.lower() for line in able if line.lower() in catalog.aliases or line.lower() in catalog.socs]
    lines = lines or [line.lower() for line in able]
    fix = f"It runs {', '.join(plan.toolchain.types)}."
    fix += f"\nTo skip this kernel there, add 'socs: [{', '.join(lines)}]' to it." if lines else ""
    raise AscendError(f"{plan.setup.soc.spelling} cannot run '{plan.target.name}', a kernel of type {name}", at, fix)


def split(plan: Plan, contents: Contents, surveys: Mapping[str, Survey]) -> list[Part]:
    """Return the parts of a kernel. A source with no entry is one part for each type that needs a core of its own."""
    _refuse_twins(surveys)
    parts: list[Part] = []
    has_entries = any(_launchable(survey) for survey in surveys.values())
    for source, survey in surveys.items():
        entries = _launchable(survey)
        for key in _keys(plan, contents, survey) if entries or not has_entries else ():
            kinds = {entry: _type_of(plan, contents, surveys, survey, entry, key) for entry in entries or (None,)}
            for kind in {kind.name: kind for kind in kinds.values()}.values():
                parts.append(Part(source, key, kind, tuple(e for e in entries if kinds[e].name == kind.name)))
    covering: dict[str, KernelType] = {}
    for part in sorted(parts, key=lambda part: -len(part.type.cores)):
        covering.update({core: part.type for core in part.type.cores if core not in covering})
    helpers = [source for source in surveys if not any(part.source == source for part in parts)]
    return parts + [
        Part(s, None, kind, ()) for s in helpers for kind in {k.name: k for k in covering.values()}.values()
    ]


def _launchable(survey: Survey) -> tuple[Entry, ...]:
    return tuple(entry for entry in survey.entries if not entry.is_template)


def _refuse_twins(surveys: Mapping[str, Survey]) -> None:
    first: dict[str, Entry] = {}
    for entry in (entry for survey in surveys.values() for entry in _launchable(survey)):
        if first.setdefault(entry.name, entry) is not entry:
            fix = f"The other is at {first[entry.name].at}. Rename one, or make them two kernels."
            raise AscendError(f"the entry '{entry.name}' is defined twice in one kernel", entry.at, fix)


def _keys(plan: Plan, contents: Contents, survey: Survey) -> tuple[int | None, ...]:
    tested = dict(reversed(survey.keys))
    if isinstance(contents.tiling_keys, Word):
        for key, at in tested.items():
            if not isinstance(key, int) or key >> 64:
                fix = "Make it a macro for a 64-bit number, or list the keys: 'tiling_keys: [1, 2]'."
                raise AscendError(f"the tiling key '{key}' is not a number after preprocessing", at, fix)
        return tuple(sorted(map(int, tested))) or (0,)
    if set(contents.tiling_keys) <= {0} and (lost := [key for key in tested if key != 0]):
        message = f"'{plan.target.name}' is built for tiling key 0 alone, so its branches for other keys vanish"
        plan.warn(message, tested[lost[-1]], "Add 'tiling_keys: auto' to the kernel, or list its keys.")
    elif tested and all(isinstance(key, int) for key in tested):
        for key in sorted(set(contents.tiling_keys) - {0, *tested}):
            plan.warn(f"'{plan.target.name}' lists the tiling key {key}, which its source never tests", plan.target.at)
    return contents.tiling_keys or (None,)


def _type_of(
    plan: Plan, contents: Contents, surveys: Mapping[str, Survey], survey: Survey, entry: Entry | None, key: int | None
) -> KernelType:
    given = contents.type
    own = (*entry.types, *survey.types) if entry else survey.all_types()
    # As in the vendor's build, a type that the family lacks gives way to one that the manifest sets for it.
    own = [declared for declared in own if not given or declared.type in plan.toolchain.types]
    for_key = [declared for declared in own if declared.key == (key or 0)]
    defaults = [declared for declared in own if declared.key is None]
    if given:
        for declared in defaults:
            if not _agree(plan, declared.type, given.text, given.at):
                message = f"'{plan.target.name}' has type {given.text} here, but {declared.type} at {declared.at}"
                raise AscendError(message, given.at, "Remove 'type' to follow the source, or correct one of them.")
        if not for_key:
            return kernel_type(plan, given.text, given.at)
    neighbours = [declared for other in surveys.values() for declared in other.all_types() if declared.key is None]
    if not (found := for_key or defaults or (neighbours if len({d.type for d in neighbours}) == 1 else [])):
        if contents.implied_type:
            return kernel_type(plan, *contents.implied_type)
        raise _untyped(plan, entry, key)
    for declared in found[1:]:
        if not _agree(plan, declared.type, found[0].type, declared.at):
            message = f"the type is {declared.type} here, but {found[0].type} at {found[0].at}"
            raise AscendError(message, declared.at, "Keep one, or choose between them with #if.")
    return _declared(plan, found[0])


def _declared(plan: Plan, declared: Declared) -> KernelType:
    return kernel_type(plan, declared.type, declared.at)


def _agree(plan: Plan, first: str, second: str, at: Position) -> bool:
    names = {kernel_type(plan, name, at).name for name in (first, second)}
    return len({_SAME.get(name, name) for name in names}) == 1


def _untyped(plan: Plan, entry: Entry | None, key: int | None) -> AscendError:
    what = f"the entry '{entry.name}' ({entry.at})" if entry else "its source"
    what += "" if key is None else f" with tiling key {key}"
    fix = (
        "Add a line to the kernel:    type: aiv_only    (or aic_only, mix_aic_1_1, mix_aic_1_2, ...)\n"
        "or to the entry's body:      KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);"
    )
    return AscendError(f"'{plan.target.name}' has no kernel type, and {what} declares none", plan.target.at, fix)
