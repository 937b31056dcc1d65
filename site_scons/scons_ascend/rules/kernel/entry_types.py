"""Deciding the kernel type of one entry, from what the manifest and the source say."""

from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.cxx.declarations import Declared, Entry, KernelDeclarations
from scons_ascend.model import KernelType, Located
from scons_ascend.rules.kernel.kernel_types import kernel_type
from scons_ascend.workspace.settings import TargetKeys

#: A source has no words for the hard-sync types. It declares these types instead, which build in the same way.
_TYPE_IN_SOURCE = {"mix_aiv_hard_sync": "mix_aiv_1_0", "mix_aic_hard_sync": "mix_aic_1_0"}


class TypeChoice(NamedTuple):
    type: KernelType
    #: What gave the type: "manifest", "default_type", "inferred", or the form of a declaration, such as "macro".
    origin: str


def choose_type(
    plan: Plan,
    keys: TargetKeys,
    source: KernelDeclarations,
    entry: Entry | None,
    tiling_key: int | None,
) -> TypeChoice | None:
    """Return the type of an entry for one tiling key. With no ``entry``, it is the type of the whole source.

    The first of these decides: a declaration for that tiling key, the manifest's type, a declaration for all keys,
    a default macro in another entry, the manifest's default type, and the type that a link implies.
    """
    declarations = _declarations_for(plan, keys, source, entry)
    for_this_key = [each for each in declarations if each.key == (tiling_key or 0)]
    for_all_keys = [each for each in declarations if each.key is None]
    if keys.type:
        _require_manifest_agrees(plan, keys.type, for_all_keys)

    if for_this_key:
        return _declared_type(plan, for_this_key)
    if keys.type:
        return _manifest_type(plan, keys.type)
    defaults = for_all_keys or _defaults_of_other_entries(source)
    if defaults:
        return _declared_type(plan, defaults)
    if keys.default_type:
        return _manifest_type(plan, keys.default_type)._replace(origin="default_type")
    if keys.implied_type:
        return _manifest_type(plan, keys.implied_type)
    return None


def _declarations_for(plan: Plan, keys: TargetKeys, source: KernelDeclarations, entry: Entry | None) -> list[Declared]:
    declarations = [*entry.types, *source.types] if entry else source.all_types()
    if keys.type:
        # As in the vendor's build, the manifest's type replaces one that the SoC's family lacks.
        declarations = [each for each in declarations if each.type in plan.toolchain.types]
    for declared in declarations:
        if isinstance(declared.key, str):
            message = f"the tiling key '{declared.key}' is not a number after preprocessing"
            raise AscendError(message, declared.at, "Make it a macro for a 64-bit number.")
    return declarations


def _defaults_of_other_entries(source: KernelDeclarations) -> list[Declared]:
    """The vendor lets a default macro hold for the file's other entries. An attribute holds for its entry alone."""
    macros = [each for each in source.all_types() if each.key is None and each.form == "macro"]
    if len({macro.type for macro in macros}) > 1:
        return []
    return macros


def _manifest_type(plan: Plan, name: Located) -> TypeChoice:
    return TypeChoice(kernel_type(plan, name.text, name.at), origin="manifest")


def _declared_type(plan: Plan, declarations: Sequence[Declared]) -> TypeChoice:
    """Return the type of some declarations, which must all agree."""
    first, *others = declarations
    chosen = kernel_type(plan, first.type, first.at)
    for other in others:
        if not _are_same_type(plan, other.type, first.type, other.at):
            message = f"the type is {other.type} here, but {first.type} at {first.at}"
            raise AscendError(message, other.at, "Keep one, or choose between them with #if.")
    return TypeChoice(chosen, origin=first.form)


def _require_manifest_agrees(plan: Plan, stated: Located, declarations: Sequence[Declared]) -> None:
    for declared in declarations:
        if not _are_same_type(plan, declared.type, stated.text, stated.at):
            message = f"'{plan.target.name}' has type {stated.text} here, but {declared.type} at {declared.at}"
            fix = "Remove 'type' to follow the source, or correct one of them."
            raise AscendError(message, stated.at, fix)


def _are_same_type(plan: Plan, first: str, second: str, at: Position) -> bool:
    return _name_in_source(plan, first, at) == _name_in_source(plan, second, at)


def _name_in_source(plan: Plan, name: str, at: Position) -> str:
    built_as = kernel_type(plan, name, at).name
    return _TYPE_IN_SOURCE.get(built_as, built_as)


def no_type_error(plan: Plan, entry: Entry | None, tiling_key: int | None, why_not_inferred: str) -> AscendError:
    what = "its source"
    if entry:
        what = f"the entry '{entry.name}' ({entry.at})"
    if tiling_key is not None:
        what += f" with tiling key {tiling_key}"
    message = f"'{plan.target.name}' has no kernel type, and {what} declares none"
    fix = (
        "Add a line to the kernel:    default_type: aiv_only    (or aic_only, mix_aic_1_1, mix_aic_1_2, ...)\n"
        "or to the entry's body:      KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);\n"
        f"{why_not_inferred}"
    )
    return AscendError(message, plan.target.at, fix)
