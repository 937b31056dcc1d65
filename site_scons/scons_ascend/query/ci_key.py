"""Hashes of all that a SoC's targets are made from. They are the same on any machine and in any folder."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

from scons_ascend import __version__
from scons_ascend.engine.target_kind import TargetKind
from scons_ascend.files.globs import is_glob
from scons_ascend.files.io import digest_of
from scons_ascend.model import Located, SettingsLayer
from scons_ascend.query.origins import as_json
from scons_ascend.query.possible_inputs import InputFinder
from scons_ascend.query.toolchain_files import toolchain_files
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.settings import CORE_KEYS
from scons_ascend.workspace.workspace import Workspace

#: The conditions that are already decided for one SoC and profile.
_DECIDED_KEYS = ("socs", "soc", "profiles", "options")
#: The keys that lead to other layers, which are hashed by themselves.
_LAYER_KEYS = ("extends", "when", *CORE_KEYS)


def digests(finder: InputFinder) -> dict[str, str]:
    """``build`` covers the inputs of the outputs, and ``extras`` what only 'check' and 'install' read."""
    workspace = finder.config.workspace
    repository = _repository_of(workspace.root)
    extras = []
    for name in sorted(finder.targets):
        files = finder.of(name).files_outside_the_build
        keys = _without_machine_paths(_json_text(_keys_outside_the_build(finder, name)), workspace, repository)
        extras.append((name, keys, _file_digests(finder, files, repository)))
    return {"build": _build_digest(finder, repository), "extras": digest_of(extras)}


def _keys_outside_the_build(finder: InputFinder, name: str) -> list[object]:
    keys = KINDS[finder.targets[name].kind].keys_outside_the_build
    found: list[object] = []
    for layer in finder.of(name).layers:
        found += [(key, as_json(layer.values[key])) for key in keys if key in layer.values]
    return found


def _build_digest(finder: InputFinder, repository: str) -> str:
    config = finder.config
    workspace = config.workspace
    wanted_versions = sorted(word.text for word in workspace.project.cann)
    toolchain = []
    for path in toolchain_files(config):
        toolchain.append((os.path.basename(path), workspace.tracker.digest(path)))
    declarations = [_declaration(finder, name) for name in sorted(finder.targets)]
    return digest_of(
        __version__,
        config.soc.name,
        config.profile,
        wanted_versions,
        toolchain,
        _without_machine_paths(_json_text(declarations), workspace, repository),
        _file_digests(finder, _input_files(finder), repository),
    )


def _input_files(finder: InputFinder) -> set[str]:
    files: set[str] = set()
    for name in finder.targets:
        files.update(finder.of(name).files)
    if not files.isdisjoint(finder.facts.external):
        # Only the scripts say what another builder does.
        files.update(finder.facts.scripts)
    return files


def _declaration(finder: InputFinder, name: str) -> list[object]:
    target = finder.targets[name]
    kind = KINDS[target.kind]
    parts: list[object] = [name, target.kind, target.folder, kind.is_embedded(target, finder.config)]
    for layer in finder.of(name).layers:
        if values := _counted_values(finder, kind, layer):
            parts.append(values)
    return parts


def _counted_values(finder: InputFinder, kind: TargetKind, layer: SettingsLayer) -> dict[str, Any]:
    """Return the keys of a layer that can change an output."""
    left_out = (*_DECIDED_KEYS, *_LAYER_KEYS, *kind.keys_outside_the_build)
    values: dict[str, Any] = {}
    for key, value in sorted(layer.values.items()):
        if key in kind.reference_keys:
            values[key] = _references_on_this_soc(finder, value)
        elif key == "if":
            values.update(_counted_values(finder, kind, value))
        elif key not in left_out:
            values[key] = as_json(value)
    if layer.origin in CORE_KEYS:
        values["core"] = layer.origin
    return values


def _references_on_this_soc(finder: InputFinder, words: Iterable[Located | str]) -> list[str]:
    """Leave out the targets that this SoC skips. A word that names no target, such as a file, stays."""
    names = []
    for word in words:
        if isinstance(word, str):
            # The libraries that a 'use' brings are not targets of the project.
            names.append(word)
        elif word.text in finder.config.workspace.project or is_glob(word.text):
            names += finder.targets_named([word.text])
        else:
            names.append(word.text)
    return names


def _file_digests(finder: InputFinder, paths: Iterable[str], repository: str) -> list[tuple[str, str | None]]:
    workspace = finder.config.workspace
    counted = set()
    for path in paths:
        is_built = path in finder.made_files or _is_inside(os.path.abspath(path), workspace.layout.root)
        # A file outside the repository belongs to the machine, unless it is named by a relative path.
        is_of_the_machine = os.path.isabs(path) and not _is_inside(path, repository)
        if not is_built and not is_of_the_machine:
            counted.add(os.path.relpath(path))
    return [(path, workspace.tracker.digest(path)) for path in sorted(counted)]


def _is_inside(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/")


def _without_machine_paths(json_text: str, workspace: Workspace, repository: str) -> str:
    replacements = {
        os.path.expanduser("~"): "~",
        repository: os.path.relpath(repository),
        workspace.root: ".",
        workspace.layout.root: "<build>",
        sys.executable: "{python}",
    }
    replacements.pop("/", None)
    # The longest path goes first, because it may lie inside a shorter one.
    for path in sorted(replacements, key=len, reverse=True):
        as_in_json = _json_text(path).removeprefix('"').removesuffix('"')
        # The path must end here, and not go on as a longer name.
        whole_path = re.escape(as_in_json) + r"(?![\w.+-])"
        json_text = re.sub(whole_path, replacements[path], json_text)
    return json_text


def _json_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _repository_of(root: str) -> str:
    """Return the top folder of the git repository, or the project's folder if it is in none."""
    folder = root
    while folder != "/":
        if os.path.exists(f"{folder}/.git"):
            return folder
        folder = os.path.dirname(folder)
    return root
