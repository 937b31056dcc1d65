"""From the declaration of a package to its targets: one for each operator's folder, and one for shared host code.

Each member gets a copy of the package's settings, with the condition 'operators' already decided. So an operator is
planned and kept up to date by itself.
"""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Mapping, Sequence
from typing import Any

from scons_ascend.engine.target_kind import CHECK_KEYS
from scons_ascend.errors import AscendError, suggest
from scons_ascend.files import globs
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.project import MEMBERS_KEY, mentions
from scons_ascend.model import Located, Pattern, SettingsLayer, Target

#: The folders of an operator that a build reads.
SOURCE_FOLDERS = ("op_host", "op_kernel", "op_api")
_KEYS_OF_THE_WHOLE = ("operators", *CHECK_KEYS, "installer", "merge_socs")


def package_with_members(package: Target, tracker: FileTracker, build_dir: str) -> list[Target]:
    try:
        folders = operator_folders(package, tracker, build_dir)
    except AscendError:
        if not package.get("if"):
            raise
        # Its folders may be missing where it is skipped. Where it is built, its plan meets the error again.
        return [package]
    for item in package.get("when", ()):
        _check_operator_names(item, list(folders))

    common = _without_operator_conditions(package)
    shared = []
    if mentions(common, "host_sources"):
        shared.append(_member(common, "shared host code", "host_sources", {}))
    parents = tuple(sorted({os.path.dirname(folder) for folder in folders.values()}))
    operators = []
    for name, folder in folders.items():
        values = {
            "package": package.name,
            "operator_folder": folder,
            "sibling_parents": parents,
            "sources": _patterns_for(folder, package),
            MEMBERS_KEY: _references_to(shared),
        }
        operators.append(_member(_for_operator(package, name), "operator", name, values))

    (layer,) = common.layers
    layer = layer._replace(values={**layer.values, MEMBERS_KEY: _references_to([*shared, *operators])})
    return [common._replace(layers=(layer,)), *shared, *operators]


def operator_folders(package: Target, tracker: FileTracker, build_dir: str) -> dict[str, str]:
    """Return the path of each operator's folder by its name, in the order of the names."""
    if not package.get("operators"):
        fix = "Add 'operators: [\"ops/*\"]', with the folders that hold op_host and op_kernel."
        raise AscendError(f"the package '{package.name}' has no 'operators'", package.at, fix)
    found: dict[str, Pattern] = {}
    for pattern in package.get("operators"):
        paths = _folders_with_op_host(pattern, tracker, build_dir)
        if pattern.text.startswith("!"):
            found = {path: its_pattern for path, its_pattern in found.items() if path not in paths}
        elif paths:
            found.update(dict.fromkeys(paths, pattern))
        else:
            fix = f"An operator is a folder with op_host in it. Paths here start from '{pattern.folder or '.'}'."
            raise AscendError(f"'{pattern.text}' finds no operator", pattern.at, fix)
    if not found:
        fix = "Loosen the patterns that start with '!'."
        raise AscendError(f"the package '{package.name}' is left with no operator", package.at, fix)

    by_name: dict[str, str] = {}
    for path, pattern in found.items():
        name = os.path.basename(os.path.abspath(path))
        if name in by_name:
            message = f"the operators {by_name[name]} and {path} have folders of one name"
            raise AscendError(message, pattern.at, "Rename one, or put them in two packages.")
        by_name[name] = path
    return dict(sorted(by_name.items()))


def _folders_with_op_host(pattern: Pattern, tracker: FileTracker, build_dir: str) -> list[str]:
    text = pattern.text.removeprefix("!")
    folders = globs.expand_folders(pattern.folder, text, tracker, build_dir)
    return [folder for folder in folders if tracker.is_dir(os.path.join(folder, "op_host"))]


def _patterns_for(folder: str, package: Target) -> tuple[Pattern, ...]:
    """These tell 'affected', and a build of one folder, which files are the operator's."""
    return tuple(Pattern(folder, f"{name}/**", package.at) for name in SOURCE_FOLDERS)


def _check_operator_names(item: SettingsLayer, names: Sequence[str]) -> None:
    for word in item.values.get("operators", ()):
        if not fnmatch.filter(names, word.text):
            fix = f"{suggest(word.text, names)}\nAn operator goes by the name of its folder."
            raise AscendError(f"the package has no operator '{word.text}'", word.at, fix)


def _without_operator_conditions(package: Target) -> Target:
    """Return the package with only those of its 'when' items that are not about single operators."""
    (layer,) = package.layers
    items = tuple(item for item in package.get("when", ()) if "operators" not in item.values)
    return package._replace(layers=(layer._replace(values={**layer.values, "when": items}),))


def _for_operator(package: Target, name: str) -> Target:
    """Return the package with the 'when' items that may apply to one operator."""
    items = []
    for item in package.get("when", ()):
        if "operators" not in item.values:
            items.append(_with_sources_as_shared(item))
        elif any(fnmatch.fnmatchcase(name, word.text) for word in item.values["operators"]):
            items.append(_without(item, ("operators",)))
    (layer,) = package.layers
    layer = _with_sources_as_shared(layer)
    return package._replace(layers=(layer._replace(values={**layer.values, "when": tuple(items)}),))


def _with_sources_as_shared(layer: SettingsLayer) -> SettingsLayer:
    values = dict(layer.values)
    if "host_sources" in values:
        values["shared_sources"] = values.pop("host_sources")
    return layer._replace(values=values)


def _member(package: Target, kind: str, name: str, more_values: Mapping[str, Any]) -> Target:
    (layer,) = package.layers
    values = {**_without(layer, _KEYS_OF_THE_WHOLE).values, **more_values}
    return package._replace(kind=kind, name=f"{package.name}.{name}", layers=(layer._replace(values=values),))


def _without(layer: SettingsLayer, keys: Sequence[str]) -> SettingsLayer:
    return layer._replace(values={key: value for key, value in layer.values.items() if key not in keys})


def _references_to(targets: Sequence[Target]) -> tuple[Located, ...]:
    return tuple(Located(target.name, target.at) for target in targets)
