"""Deciding a kernel's types and tiling keys, from what its manifest and its sources say."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.formats.cxx.declarations import Entry, KernelDeclarations
from scons_ascend.model import KERNEL_TYPES, KernelType, Located
from scons_ascend.rules.kernel.kernel_pass import EntryGroup
from scons_ascend.workspace.settings import TargetKeys

#: The source has no words for the hard-sync types; they build as these do.
_SAME = {"mix_aiv_hard_sync": "mix_aiv_1_0", "mix_aic_hard_sync": "mix_aic_1_0"}


def kernel_type(plan: Plan, name: str, at: Position) -> KernelType:
    if name in plan.toolchain.types:
        return plan.toolchain.types[name]
    if name not in KERNEL_TYPES:
        fix = f"{suggest(name, plan.toolchain.types)}\nA 'type' in the manifest overrules a name that is unknown."
        raise AscendError(f"'{plan.target.name}' declares {name}, which is no kernel type", at, fix)
    catalog = plan.config.workspace.catalog()
    able = {
        catalog.socs[soc].line: None
        for soc in catalog.socs
        if name in catalog.toolchains[catalog.socs[soc].family].types
    }
    lines = [line.lower() for line in able if line.lower() in catalog.aliases or line.lower() in catalog.socs]
    lines = lines or [line.lower() for line in able]
    fix = f"It runs {', '.join(plan.toolchain.types)}."
    fix += f"\nTo skip this kernel there, add 'socs: [{', '.join(lines)}]' to it." if lines else ""
    raise AscendError(f"{plan.config.soc.spelling} cannot run '{plan.target.name}', a kernel of type {name}", at, fix)


def split(plan: Plan, contents: TargetKeys, surveys: Mapping[str, KernelDeclarations]) -> list[EntryGroup]:
    _refuse_twins(surveys)
    mains = [source for source, survey in surveys.items() if _launchable(survey)]
    # With no plain entry, the compiler may still find some: in templates or, failing those, anywhere.
    mains = mains or [source for source, survey in surveys.items() if survey.entries] or list(surveys)
    parts = [part for source in mains for part in _parts_of(plan, contents, source, surveys[source])]
    # Any other source holds helpers, and is compiled once for each core that the entries use.
    covering: dict[str, KernelType] = {}
    for part in sorted(parts, key=lambda part: -len(part.type.cores)):
        covering.update({core: part.type for core in part.type.cores if core not in covering})
    for source in (source for source in surveys if source not in mains):
        parts += [
            EntryGroup(source, None, kind, ()) for kind in {kind.name: kind for kind in covering.values()}.values()
        ]
        for _, at in surveys[source].keys[:1]:
            message = f"this file has no entry, so '{plan.target.name}' compiles it for tiling key 0 alone"
            plan.warn(message, at, "Test keys in the entry's file, or in a header that it includes.")
    return parts


def _parts_of(plan: Plan, contents: TargetKeys, source: str, survey: KernelDeclarations) -> Iterator[EntryGroup]:
    for key in _keys(plan, contents, survey):
        if not _launchable(survey):
            yield EntryGroup(source, key, _type_of(plan, contents, survey, None, key)[0], ())
        by_type: dict[str, list[Entry]] = {}
        for entry in _launchable(survey):
            kind, origin = _type_of(plan, contents, survey, entry, key)
            by_type.setdefault(kind.name, []).append(entry._replace(type_from=origin))
        yield from (
            EntryGroup(source, key, plan.toolchain.types[name], tuple(found)) for name, found in by_type.items()
        )


def _launchable(survey: KernelDeclarations) -> tuple[Entry, ...]:
    return tuple(entry for entry in survey.entries if not entry.is_template)


def _refuse_twins(surveys: Mapping[str, KernelDeclarations]) -> None:
    first: dict[str, Entry] = {}
    for entry in (entry for survey in surveys.values() for entry in _launchable(survey)):
        if first.setdefault(entry.name, entry) is not entry:
            fix = f"The other is at {first[entry.name].at}. Rename one, or make them two kernels."
            raise AscendError(f"the entry '{entry.name}' is defined twice in one kernel", entry.at, fix)


def _keys(plan: Plan, contents: TargetKeys, survey: KernelDeclarations) -> tuple[int | None, ...]:
    tested = dict(reversed(survey.keys))
    if isinstance(contents.tiling_keys, Located):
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
    plan: Plan, contents: TargetKeys, survey: KernelDeclarations, entry: Entry | None, key: int | None
) -> tuple[KernelType, str]:
    """Return the type of an entry for one key, and what gave it."""
    given = contents.type
    own = (*entry.types, *survey.types) if entry else survey.all_types()
    # As in the vendor's build, a type that the family lacks gives way to one that the manifest sets for it.
    own = [declared for declared in own if not given or declared.type in plan.toolchain.types]
    for declared in (declared for declared in own if isinstance(declared.key, str)):
        message = f"the tiling key '{declared.key}' is not a number after preprocessing"
        raise AscendError(message, declared.at, "Make it a macro for a 64-bit number.")
    for_key = [declared for declared in own if declared.key == (key or 0)]
    defaults = [declared for declared in own if declared.key is None]
    if given:
        for declared in defaults:
            if not _agree(plan, declared.type, given.text, given.at):
                message = f"'{plan.target.name}' has type {given.text} here, but {declared.type} at {declared.at}"
                raise AscendError(message, given.at, "Remove 'type' to follow the source, or correct one of them.")
        if not for_key:
            return kernel_type(plan, *given), "manifest"
    # The vendor lets a default macro stand for the file's other entries. An attribute is its entry's alone.
    shared = [declared for declared in survey.all_types() if declared.key is None and declared.form == "macro"]
    if not (found := for_key or defaults or (shared if len({declared.type for declared in shared}) == 1 else [])):
        if contents.implied_type:
            return kernel_type(plan, *contents.implied_type), "manifest"
        raise _untyped(plan, entry, key)
    first = found[0]
    kind = kernel_type(plan, first.type, first.at)
    for declared in found[1:]:
        if not _agree(plan, declared.type, first.type, declared.at):
            message = f"the type is {declared.type} here, but {first.type} at {first.at}"
            raise AscendError(message, declared.at, "Keep one, or choose between them with #if.")
    return kind, first.form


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
