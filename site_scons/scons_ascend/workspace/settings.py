"""From a target's layers to the values that apply to it. This is the one place that knows their order."""

from __future__ import annotations

import fnmatch
import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.manifest.versions import satisfies
from scons_ascend.model import NOTHING, Located, Pattern, SettingsLayer, Target
from scons_ascend.workspace.configuration import Configuration


class Settings(NamedTuple):
    defines: Mapping[str, str | None] = NOTHING
    include_dirs: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    host_flags: tuple[str, ...] = ()
    device_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    #: From AICORELINKFLAGS. A manifest has no such key.
    device_link_flags: tuple[str, ...] = ()
    opt_level: str = "2"
    debug: bool = False
    dump: bool = False
    sanitize: bool = False
    auto_sync: bool = False
    auto_sync_log: str = ""


class TargetKeys(NamedTuple):
    """What a target is made of."""

    sources: tuple[Pattern, ...] = ()
    needs: tuple[Located, ...] = ()
    type: Located | None = None
    #: The type of a CceObject for which neither its call nor its source gives one.
    implied_type: Located | None = None
    tiling_keys: Located | tuple[int, ...] = ()
    wrapper: bool | None = None
    check: Pattern | None = None
    host_sources: tuple[Pattern, ...] = ()
    kernels: tuple[Located, ...] = ()
    libraries: tuple[Located, ...] = ()
    uses: tuple[Located, ...] = ()
    flow: Located | None = None
    separable: bool = False
    precompiled_header: Pattern | None = None
    acl_options: Mapping[str, str] | None = None
    rpath: tuple[str, ...] = ()


Merged = TypeVar("Merged", Settings, TargetKeys)


def declared_layers(target: Target, config: Configuration) -> list[SettingsLayer]:
    """Return toolchain, SCons environment, defaults, profile, target and variants, without their ``when`` items."""
    if not config.workspace.kinds[target.kind].takes_settings:
        return list(target.layers)
    layers = [config.toolchain.settings]
    if environment := config.workspace.environment_of(target.name).settings:
        layers.append(environment)
    return [*layers, *target.defaults, *config.profile_layers, *target.layers]


def active_layers(target: Target, config: Configuration, source: str = "") -> list[SettingsLayer]:
    """Return the declared layers, each followed by its ``when`` items that hold."""
    layers = []
    for layer in declared_layers(target, config):
        layers += [layer, *(item for item in layer.values.get("when", ()) if _holds(item, config, source))]
    return layers


def with_core(layers: list[SettingsLayer], cores: Iterable[str]) -> list[SettingsLayer]:
    """Add the ``cube`` or ``vec`` settings, which come after all others."""
    return [*layers, *(layer.values[core] for core in cores for layer in layers if core in layer.values)]


def merge(kind: type[Merged], layers: Iterable[SettingsLayer]) -> Merged:
    merged = _merged(layers)
    return kind(**{name: merged[name] for name in kind._fields if name in merged})


def _merged(layers: Iterable[SettingsLayer]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.values.items():
            if key in ("defines", "tensors"):
                # A layer's own defines win over what its short form stands for.
                merged["defines"] = {**merged.get("defines", {}), **value, **layer.values.get("defines", {})}
            elif key == "acl_options":
                merged[key] = {**merged.get(key, {}), **value}
            elif key == "include_dirs":
                merged[key] = (*value, *merged.get(key, ()))
            elif type(value) is tuple and key != "tiling_keys":
                merged[key] = (*merged.get(key, ()), *value)
            else:
                merged[key] = value
    return merged


def place_of(layers: list[SettingsLayer], key: str, item: str = "") -> Position:
    """Find the last layer that sets ``key``, or that has ``item`` in it."""
    setting = (layer for layer in reversed(layers) if key in layer.values and (not item or item in layer.values[key]))
    return next(setting, layers[-1]).at


def _names(pattern: Pattern, source: str) -> bool:
    """A pattern with no folder in it matches a source's base name."""
    whole = os.path.normpath(os.path.join(pattern.folder, pattern.text)) if "/" in pattern.text else pattern.text
    name = source if "/" in pattern.text else os.path.basename(source)
    return bool(source) and (name == whole or fnmatch.fnmatchcase(name, whole.replace("**/", "*")))


def _holds(item: SettingsLayer, config: Configuration, source: str) -> bool:
    values = item.values
    profiles = [*config.toolchain.profiles, *config.workspace.project.profiles]
    for word in values.get("profiles", ()):
        if word.text not in profiles:
            raise AscendError(f"there is no profile '{word.text}'", word.at, suggest(word.text, profiles))
    if "socs" in values and not config.workspace.catalog().matches(config.soc, values["socs"]):
        return False
    if "files" in values and not any(_names(pattern, source) for pattern in values["files"]):
        return False
    if "profiles" in values and config.profile not in (word.text for word in values["profiles"]):
        return False
    if "cann" not in values or not config.toolkit:
        return "cann" not in values
    if not config.toolkit.version:
        message = f"no file in {config.toolkit.root} states its version, so this condition cannot be decided"
        raise AscendError(message, values["cann"].at, "Reinstall the toolkit, or remove the condition.")
    return satisfies(config.toolkit.version, values["cann"])
