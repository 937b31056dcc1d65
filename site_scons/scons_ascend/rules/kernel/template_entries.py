"""Entries that are templates over their tiling key. The wrapper of each key calls one instance."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx.declarations import Declared, Entry, KernelDeclarations
from scons_ascend.model import Located
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.tiling_keys import choose_tiling_keys

if TYPE_CHECKING:
    from scons_ascend.formats.cxx.template_keys import TemplateKey

_KEYS_IN_A_MESSAGE = 20


def instantiated(kernel: ResolvedKernel, declared: KernelDeclarations) -> KernelDeclarations:
    """Make the entries of a source that has only templates launchable, if its tiling keys give their arguments."""
    if declared.template_keys:
        return with_template_keys(declared, _listed_keys(kernel, declared.template_keys))
    if not kernel.keys.tiling_keys:
        return declared

    if isinstance(kernel.keys.tiling_keys, Located) and not declared.keys:
        entry = declared.entries[0]
        fix = "List the keys, as in 'tiling_keys: [0, 1]', or select them with ASCENDC_TPL_SEL."
        raise AscendError(f"nothing says which tiling keys the template '{entry.name}' has", entry.at, fix)
    arguments = {key or 0: f"{key}UL" for key in choose_tiling_keys(kernel.plan, kernel.keys, declared)}
    entries = []
    for entry in declared.entries:
        if entry.takes_one_number:
            entry = _with_instances(entry, arguments)
        entries.append(entry)
    return declared._replace(entries=tuple(entries))


def with_template_keys(declared: KernelDeclarations, keys: Sequence[TemplateKey]) -> KernelDeclarations:
    """Give every entry an instance for each of these keys, with the type that its selection chooses."""
    arguments = {}
    types = list(declared.types)
    for key in keys:
        arguments[key.key] = ", ".join(key.arguments)
        if key.kernel_type:
            types.append(Declared(key.kernel_type, key.key, key.at))
    entries = tuple(_with_instances(entry, arguments) for entry in declared.entries)
    return declared._replace(entries=entries, types=tuple(types))


def _with_instances(entry: Entry, arguments: Mapping[int, str]) -> Entry:
    return entry._replace(is_template=False, instances=tuple(arguments.items()))


def _listed_keys(kernel: ResolvedKernel, selected: Sequence[TemplateKey]) -> Sequence[TemplateKey]:
    """Without a list in the manifest, all that the source selects are built."""
    listed = kernel.keys.tiling_keys
    if isinstance(listed, Located) or not listed:
        return selected
    by_number = {key.key: key for key in selected}
    for number in listed:
        if number not in by_number:
            target = kernel.plan.target
            message = f"'{target.name}' lists the tiling key {number}, which no ASCENDC_TPL_ARGS_SEL selects"
            choices = [f"{key.key} for <{', '.join(key.arguments)}>" for key in selected[:_KEYS_IN_A_MESSAGE]]
            raise AscendError(message, target.at, f"Its {len(selected)} keys start with: {'; '.join(choices)}.")
    return [by_number[number] for number in listed]
