"""Merging a toolchain file over the files that it ``extends``."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest.versions import satisfies
from scons_ascend.model import Located, SettingsLayer

SUFFIXES = (".yaml", ".yml")
#: These keys name SoCs. A file inherits them only from a file of its own family.
_NAME_KEYS = ("socs", "aliases", "synonyms", "ambiguous", "doubtful", "unsupported")
#: These keys describe the chips, whichever compiler builds for them.
_CHIP_KEYS = ("packages", "wrapper", "values", "defines")
#: These options say how host code uses the toolkit, wherever its kernels run.
_OPERATOR_HOST_OPTIONS = (
    *("operator_host", "operator_host_dirs"),
    *("operator_link", "operator_registry_link", "operator_libraries", "operator_optional_libraries"),
)

#: The keys of each toolchain file, by its path, in search order.
_Files = Mapping[str, dict[str, Any]]


def family_of(path: str) -> str:
    """A file's name, without its suffix, is its family."""
    family, _ = os.path.splitext(os.path.basename(path))
    return family


def is_extended(family: str, files: _Files) -> bool:
    """Tell whether another file builds on a family, or names it as its emulation."""
    for values in files.values():
        for key in ("extends", "emulation"):
            if values.get(key) and values[key].text == family:
                return True
    return False


def resolve(path: str, files: _Files, release: str = "", children: tuple[str, ...] = ()) -> dict[str, Any]:
    """Return a file's keys, with those that it inherits. ``children`` are the files that led here.

    ``release`` is the toolkit's version, if that is known.
    """
    values = _for_release(files[path], release)
    if "extends" not in values:
        return values
    chain = (*children, path)
    parent = _find_parent(values["extends"], files, chain)
    inherited = resolve(parent, files, release, chain)
    if family_of(parent) != family_of(path):
        inherited = {key: value for key, value in inherited.items() if key not in _NAME_KEYS}
    return _merge_mappings(inherited, values)


def resolve_emulation(chip_values: Mapping[str, Any], files: _Files, release: str = "") -> dict[str, Any]:
    """Return the keys of the file that a family names under 'emulation', with what the family says of its chips."""
    path = _find_parent(chip_values["emulation"], files, ())
    of_chips = {key: chip_values[key] for key in _CHIP_KEYS if key in chip_values}
    options = chip_values.get("options", {})
    of_chips["options"] = {name: options[name] for name in _OPERATOR_HOST_OPTIONS if name in options}
    return _merge_mappings(resolve(path, files, release), of_chips)


def _for_release(values: dict[str, Any], release: str) -> dict[str, Any]:
    """Apply a file's own ``releases``. This comes before inheritance, so a file always overrules its parents."""
    merged = dict(values)
    for item in merged.pop("releases", ()):
        if release and satisfies(release, item["cann"]):
            merged = _merge_mappings(merged, item)
    return merged


def _find_parent(extends: Located, files: _Files, chain: tuple[str, ...]) -> str:
    """Return the first file of the named family that is not in the chain already."""
    family = extends.text
    if family.endswith(SUFFIXES):
        family = family_of(family)
    paths = [path for path in files if family_of(path) == family]
    if not paths:
        fix = suggest(family, map(family_of, files))
        raise AscendError(f"no toolchain file '{extends.text}'", extends.at, fix)
    for path in paths:
        if path not in chain:
            return path
    cycle = " -> ".join([*map(family_of, chain), family])
    raise AscendError(f"'extends' cycle: {cycle}", extends.at, "Remove one of these links.")


def _merge_mappings(inherited: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Merge mappings key by key, at every level. Any other value replaces the inherited one."""
    merged = dict(inherited)
    for key, value in own.items():
        old = inherited.get(key)
        if isinstance(old, dict) and isinstance(value, dict):
            merged[key] = _merge_mappings(old, value)
        elif isinstance(old, SettingsLayer) and isinstance(value, SettingsLayer):
            merged[key] = value._replace(values=_merge_mappings(old.values, value.values))
        else:
            merged[key] = value
    return merged
