"""Reading manifests, and the same declarations made in a SConscript, into targets."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterator, Mapping
from typing import Any

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.files import globs
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest import keys
from scons_ascend.manifest.project import Project
from scons_ascend.manifest.schema import layer
from scons_ascend.manifest.yaml_tree import YamlNode, from_python, read_yaml
from scons_ascend.model import Located, Pattern, SettingsLayer, Target

MAX_VARIANTS = 10_000
MAX_COMBINATIONS = 1_000_000
MAX_INCLUDE_DEPTH = 32


def read_manifests(first: Pattern, tracker: FileTracker, build_dir: str) -> Project:
    """Read a manifest and all that it lists."""
    project = Project()
    done: set[str] = set()

    def visit(pattern: Pattern, defaults: tuple[SettingsLayer, ...], chain: dict[str, str]) -> None:
        paths = globs.expand(pattern.folder, pattern.text, tracker, build_dir)
        if not paths:
            raise globs.no_match(pattern)
        for path in paths:
            real = os.path.realpath(path)
            # A glob may well match the file that it stands in.
            if real in chain and not (globs.is_glob(pattern.text) and path == pattern.at.file):
                cycle = " -> ".join([*chain.values(), path])
                raise AscendError(f"include cycle: {cycle}", pattern.at, "Remove this entry.")
            if len(chain) >= MAX_INCLUDE_DEPTH:
                raise AscendError(f"manifests nest deeper than {MAX_INCLUDE_DEPTH} files", pattern.at, "Flatten them.")
            if real in done:
                continue
            done.add(real)
            project.listed_by[path] = tuple(chain.values())
            values = _parsed(path, tracker)
            inherited = (*defaults, values["defaults"]) if "defaults" in values else defaults
            _add(project, values, inherited, os.path.dirname(path))
            for listed in values.get("manifests", ()):
                visit(listed, inherited, {**chain, real: path})

    visit(first, (), {})
    return project


def declare(kind: str, name: object, keywords: Mapping[str, object], at: Position, folder: str) -> list[Target]:
    """Read one call in a SConscript."""
    node = from_python(keywords, at, folder)
    if kind in keys.PRIMITIVES:
        return [Target(kind, str(name), at, folder, (), (layer(kind, keys.PRIMITIVES[kind]).read(node),))]
    own = layer(kind, keys.TARGETS[kind][1]).read(node)
    return list(_targets(kind, keys.NAME.read(YamlNode(str(name), at, folder)), own, (), folder))


def _parsed(path: str, tracker: FileTracker) -> dict[str, Any]:
    def parse() -> Any:
        if os.path.getsize(path) < 1 << 26:
            tracker.digest(path)
        return keys.MANIFEST.read(read_yaml(path))

    values: dict[str, Any] = tracker.memoize(f"manifest {path}", "", parse)
    return values


def _add(project: Project, values: dict[str, Any], defaults: tuple[SettingsLayer, ...], folder: str) -> None:
    project.socs = project.socs or values.get("socs", ())
    project.fallback = project.fallback or values.get("fallback")
    project.matrix = project.matrix or values.get("matrix")
    project.cann += [values["cann"]] if "cann" in values else []
    project.uses |= {name.text: use for name, use in values.get("uses", {}).items()}
    project.toolchains += values.get("toolchains", ())
    for name, profile in values.get("profiles", {}).items():
        project.add_profile(name.text, profile._replace(origin=f"profile {name.text}"))
    for kind, (section, _) in keys.TARGETS.items():
        for name, own in values.get(section, {}).items():
            for target in _targets(kind, name, own, defaults, folder):
                project.add(target)


def _targets(
    kind: str, name: Located, own: SettingsLayer, defaults: tuple[SettingsLayer, ...], folder: str
) -> Iterator[Target]:
    """Yield the target itself, or one target for each of its variants."""
    axes = {axis.text: _values(axis, values) for axis, values in own.values.get("variants", {}).items()}
    exclude, only = (_rules(own.values.get(key, ()), axes) for key in ("exclude", "only"))
    own = own._replace(values={k: v for k, v in own.values.items() if k not in ("variants", "exclude", "only")})
    count = math.prod(map(len, axes.values()))
    kept: list[tuple[str, ...]] = []
    if count <= (MAX_COMBINATIONS if exclude or only else MAX_VARIANTS):
        kept = [c for c in itertools.product(*axes.values()) if (not only or _hit(c, only)) and not _hit(c, exclude)]
        count = len(kept)
    if not 0 < count <= MAX_VARIANTS:
        fix = "Cut them down with 'only', 'exclude' or fewer values." if count else "Loosen 'only' or 'exclude'."
        raise AscendError(f"'{name.text}' has {count} variants; it needs from 1 to {MAX_VARIANTS}", name.at, fix)
    for combination in kept:
        chosen = (values[value] for values, value in zip(axes.values(), combination, strict=True))
        full_name = ".".join((name.text, *combination))
        if len(full_name.encode()) > 200:
            raise AscendError(f"the name '{full_name}' is too long for a file", name.at, "Shorten the values.")
        yield Target(kind, full_name, name.at, folder, defaults, (own, *chosen))


def _values(axis: Located, values: dict[str, SettingsLayer] | tuple[str, ...]) -> dict[str, SettingsLayer]:
    if not values:
        raise AscendError(f"the axis '{axis.text}' has no values", axis.at, "Add some, or remove the axis.")
    if isinstance(values, tuple):
        macro = keys.MACRO.read(YamlNode(axis.text, axis.at, ""))
        values = {value: SettingsLayer("", axis.at, {"defines": {macro: value}}) for value in values}
    return {value: settings._replace(origin=f"variant {axis.text}={value}") for value, settings in values.items()}


def _rules(rules: tuple[dict[Located, tuple[Located, ...]], ...], axes: dict[str, Any]) -> list[dict[int, set[str]]]:
    for rule in rules:
        for axis, values in rule.items():
            if axis.text not in axes:
                raise AscendError(f"no variant axis '{axis.text}'", axis.at, suggest(axis.text, axes))
            for value in values:
                if value.text not in axes[axis.text]:
                    message = f"the axis '{axis.text}' has no value '{value.text}'"
                    raise AscendError(message, value.at, suggest(value.text, axes[axis.text]))
    order = list(axes)
    return [{order.index(axis.text): {v.text for v in values} for axis, values in rule.items()} for rule in rules]


def _hit(combination: tuple[str, ...], rules: list[dict[int, set[str]]]) -> bool:
    return any(all(combination[axis] in values for axis, values in rule.items()) for rule in rules)
