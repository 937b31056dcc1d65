"""Finding the names in a project's toolchain files that nothing reads. Most are mistyped."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from scons_ascend.errors import diagnostic, suggest
from scons_ascend.manifest.yaml_tree import YamlNode, as_list
from scons_ascend.model import Toolchain

#: The sections whose names are fixed, and what to call a name of each. The shipped files use all those names.
_FIXED_SECTIONS = {"options": "option", "commands": "command", "wrapper": "wrapper line"}
#: The names that the planners read although no shipped file has a use for them.
_UNSHIPPED = {"options": ("asc", "asc_auto_sync", "pyasc", "embedded_auto_sync")}


def warnings_of_unused_keys(
    own_files: Sequence[YamlNode], shipped_files: Sequence[Mapping[str, Any]], toolchains: Collection[Toolchain]
) -> tuple[str, ...]:
    """``own_files`` are the project's files as they were parsed, with the place of each key."""
    warnings = []
    for section, noun in _FIXED_SECTIONS.items():
        known = [*_shipped_names(section, shipped_files), *_UNSHIPPED.get(section, ())]
        for key in _keys_outside(known, section, own_files):
            message = f"there is no {noun} '{key.value}', so this has no effect"
            warnings.append(diagnostic("warning", message, key.at, suggest(key.value, known)))

    values = _shipped_names("values", shipped_files)
    templates = repr([(each.commands, each.options, each.settings, each.profiles) for each in toolchains])
    for key in _keys_outside(values, "values", own_files):
        if f"{{{key.value}}}" not in templates:
            message = f"no command or option has the placeholder {{{key.value}}}, so this value has no effect"
            warnings.append(diagnostic("warning", message, key.at, suggest(key.value, values)))

    cores = _cores_in_use(toolchains)
    for key in _keys_outside(cores, "cores", own_files):
        message = f"no kernel type runs on the core '{key.value}', so this has no effect"
        warnings.append(diagnostic("warning", message, key.at, suggest(key.value, cores)))
    return tuple(warnings)


def _shipped_names(section: str, shipped_files: Sequence[Mapping[str, Any]]) -> list[str]:
    names: list[str] = []
    for values in shipped_files:
        for part in (values, *values.get("releases", ())):
            names += part.get(section, ())
    return names


def _cores_in_use(toolchains: Collection[Toolchain]) -> list[str]:
    cores: list[str] = []
    for toolchain in toolchains:
        for kernel_type in toolchain.types.values():
            cores += kernel_type.cores
    return cores


def _keys_outside(known: Collection[str], section: str, files: Sequence[YamlNode]) -> Iterator[YamlNode]:
    for part in _with_release_items(files):
        if section not in (part.value or {}):
            continue
        _, mapping = part.value[section]
        for key, _ in (mapping.value or {}).values():
            if key.value not in known:
                yield key


def _with_release_items(files: Sequence[YamlNode]) -> Iterator[YamlNode]:
    for file in files:
        yield file
        if "releases" in (file.value or {}):
            _, items = file.value["releases"]
            yield from as_list(items)
