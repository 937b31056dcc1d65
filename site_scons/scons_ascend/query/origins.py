"""A target's settings as JSON data, each with the place that it comes from."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from scons_ascend.model import Located, Pattern, SettingsLayer
from scons_ascend.query.project_paths import project_path
from scons_ascend.workspace.conditions import CONDITION_KEYS
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.settings import DEFINE_KEYS, Settings

#: The settings, and the other keys that say how sources are compiled and linked.
_SHOWN_KEYS = {*Settings._fields, "type", "tiling_keys", "wrapper", "flow", "separable", "rpath", "acl_options"}


def as_json(value: Any) -> Any:
    """Turn what a manifest holds into JSON data with no positions."""
    if isinstance(value, Located):
        return value.text
    if isinstance(value, Pattern):
        return _with_folder(value)
    if isinstance(value, SettingsLayer):
        return as_json(value.values)
    if isinstance(value, Mapping):
        return {as_json(key): as_json(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [as_json(item) for item in value]
    return value


def settings_with_origins(layers: Iterable[SettingsLayer], config: Configuration) -> list[dict[str, Any]]:
    """List the settings in the order in which they apply. Of two with one name, the later wins or appends."""
    found = []
    for layer in layers:
        origin = _origin_of(layer, config)
        for key, value in layer.values.items():
            if key in DEFINE_KEYS:
                for name, text in value.items():
                    found.append({"name": f"defines.{name}", "value": text, **origin})
            elif key in _SHOWN_KEYS:
                found.append({"name": key, "value": as_json(value), **origin})
    return found


def _with_folder(pattern: Pattern) -> str:
    path = os.path.join(pattern.folder, pattern.text.removeprefix("!"))
    if pattern.text.startswith("!"):
        return f"!{path}"
    return path


def _origin_of(layer: SettingsLayer, config: Configuration) -> dict[str, Any]:
    origin: dict[str, Any] = {"origin": layer.origin, "at": project_path(config, str(layer.at))}
    if layer.origin == "when":
        origin["if"] = {key: as_json(layer.values[key]) for key in CONDITION_KEYS if key in layer.values}
    return origin
