"""Where a target and its settings come from."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scons_ascend import shipped
from scons_ascend.manifest import keys
from scons_ascend.manifest.yaml_tree import read_yaml
from scons_ascend.model import Located, Pattern, SettingsLayer, Target
from scons_ascend.query.possible_inputs import InputFinder
from scons_ascend.workspace.configuration import Configuration

_SETTINGS = {*keys.SETTINGS, "type", "tiling_keys", "wrapper", "flow", "separable", "rpath", "acl_options"}
_CONDITIONS = ("socs", "profiles", "cann", "files")


def plain(value: Any) -> Any:
    """Turn what a manifest holds into JSON data with no positions."""
    if isinstance(value, Located):
        return value.text
    if isinstance(value, Pattern):
        return "!" * value.text.startswith("!") + os.path.join(value.folder, value.text.removeprefix("!"))
    if isinstance(value, SettingsLayer):
        return plain(value.values)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def settings(layers: Iterable[SettingsLayer], reaches: InputFinder) -> list[dict[str, Any]]:
    """List each setting in the order in which it applies, so that of two with one name the later wins or appends."""
    found = []
    for layer in layers:
        place = {"origin": layer.origin, "at": reaches.near(str(layer.at))}
        if layer.origin == "when":
            place["if"] = plain({key: layer.values[key] for key in _CONDITIONS if key in layer.values})
        for key, value in layer.values.items():
            if key in ("defines", "tensors"):
                found += [{"name": f"defines.{name}", "value": text, **place} for name, text in value.items()]
            elif key in _SETTINGS:
                found.append({"name": key, "value": plain(value), **place})
    return found


def toolchain_files(config: Configuration) -> tuple[list[str], list[str]]:
    """Return the files that make up a SoC's family, and patterns for project files that would join them."""
    workspace = config.workspace
    own = [os.path.normpath(os.path.join(pattern.folder, pattern.text)) for pattern in workspace.project.toolchains]
    files = [
        os.path.join(folder, name)
        for folder in (*own, shipped("toolchains"))
        for name in sorted(workspace.tracker.listing(folder))
        if name.lower().endswith((".yaml", ".yml"))
    ]
    chain: list[str] = []
    stem = config.soc.family
    while path := next((path for path in files if _stem(path) == stem and path not in chain), None):
        chain.append(path)
        parent = read_yaml(path).value.get("extends")
        stem = (parent[1].value or "").strip().removesuffix(".yaml").removesuffix(".yml") if parent else ""
    return chain, [f"{glob.escape(os.path.join(folder, _stem(path)))}.y*ml" for folder in own for path in chain]


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


class Declarations:
    """Finds the manifests and scripts whose text may decide how a target is built."""

    def __init__(self, config: Configuration, scripts: list[str]) -> None:
        self._project = project = config.workspace.project
        self._scripts = scripts
        targets = list(map(project.target, project.kinds))
        folders = {folder for target in targets for folder in _above(target.folder)}
        declaring = {target.at.file for target in targets}
        # A script with no target below it can only matter by what it hands to the others.
        self._everywhere = [s for s in scripts if s not in declaring and os.path.dirname(s) not in folders]
        self._everywhere += [pattern.at.file for pattern in project.toolchains]

    def files(self, target: Target, layers: Iterable[SettingsLayer]) -> list[str]:
        folders = set(_above(target.folder))
        found = [target.at.file, *(layer.at.file for layer in layers if layer.at.file in self._project.listed_by)]
        found += self._everywhere
        found += [lister for path in found for lister in self._project.listed_by.get(path, ())]
        return list(dict.fromkeys((*found, *(path for path in self._scripts if os.path.dirname(path) in folders))))


def _above(folder: str) -> Iterator[str]:
    while folder.strip("/"):
        yield folder
        folder = os.path.dirname(folder)
    yield ""
