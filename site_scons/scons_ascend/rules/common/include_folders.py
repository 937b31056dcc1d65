"""Warning of a user's include folder that is not there. A compiler passes over one in silence."""

from __future__ import annotations

import os
import re

from scons_ascend.engine.plan import Plan
from scons_ascend.model import SettingsLayer
from scons_ascend.workspace.settings import possible_layers

#: A toolchain file lists folders for several releases.
_LAYERS_THAT_LIST_SPARES = ("toolchain", "toolchain profile")
_CONSTRUCTION_VARIABLES = {"include_dirs": "CCEPATH", "flags": "CCEFLAGS"}


def warn_if_missing(plan: Plan, folder: str, key: str, written: str) -> None:
    """``written`` is the folder as it stands under the setting ``key``, before its placeholders were filled."""
    if plan.tracker.listing(folder) or _is_made_by_the_build(plan, folder):
        return
    layer = _layer_with(plan, key, written)
    if layer is None or layer.origin in _LAYERS_THAT_LIST_SPARES:
        return
    if layer.origin == "environment":
        if written in plan.config.workspace.environment_of(plan.target.name).spare_folders:
            return
        key = _CONSTRUCTION_VARIABLES[key]
    shown = plan.config.roots.shown(folder)
    if submodule := _unfetched_submodule(plan, folder):
        message = f"the include folder '{shown}' is in the submodule '{submodule}', which has not been fetched"
        plan.warn(message, layer.at, "Run: git submodule update --init --recursive")
    elif not plan.tracker.is_dir(folder):
        plan.warn(f"the include folder '{shown}' does not exist", layer.at, f"Correct it under '{key}', or remove it.")


def _is_made_by_the_build(plan: Plan, folder: str) -> bool:
    start = os.path.join(os.path.abspath(folder), "")
    if start.startswith(os.path.join(os.path.abspath(plan.config.workspace.layout.root), "")):
        return True
    return any(os.path.abspath(path).startswith(start) for path in plan.context.external)


def _layer_with(plan: Plan, key: str, written: str) -> SettingsLayer | None:
    for layer, _ in possible_layers(plan.target, plan.config):
        values = layer.values.get(key, ())
        if written in values or f"-I{written}" in values:
            return layer
    return None


def _unfetched_submodule(plan: Plan, folder: str) -> str:
    """Return the empty submodule that a folder is in, or nothing."""
    text = os.fsdecode(plan.tracker.read(".gitmodules") or b"")
    for match in re.finditer(r"^\s*path\s*=\s*(?P<path>.*\S)", text, re.MULTILINE):
        submodule = match["path"]
        if f"{os.path.relpath(folder)}/".startswith(f"{submodule}/") and not plan.tracker.listing(submodule):
            return submodule
    return ""
