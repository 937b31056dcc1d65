"""Reading manifests, and the same declarations made in a SConscript, into targets."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from scons_ascend.errors import AscendError, Position
from scons_ascend.files import globs
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest import keys
from scons_ascend.manifest.project import DeclarableKind, Project
from scons_ascend.manifest.schema import ValueType, layer
from scons_ascend.manifest.variants import Declaration, check_declared_count, check_totals
from scons_ascend.manifest.yaml_tree import YamlNode, from_python, read_yaml
from scons_ascend.model import Located, Pattern, SettingsLayer, Target

MAX_INCLUDE_DEPTH = 32
#: A larger file is refused by the YAML reader, and is not worth hashing first.
_MAX_HASHED_BYTES = 1 << 26


def read_manifests(first: Pattern, kinds: Iterable[DeclarableKind], tracker: FileTracker, build_dir: str) -> Project:
    """Read a manifest and all that it lists."""
    kinds_by_name = {kind.name: kind for kind in kinds}
    reader = _ManifestReader(kinds_by_name.values(), tracker, build_dir)
    reader.read(first, defaults=(), chain={})
    check_totals(reader.declarations)
    for declaration in reader.declarations:
        for target in targets_of(declaration, kinds_by_name[declaration.kind], tracker, build_dir):
            reader.project.add(target)
    return reader.project


def targets_of(declaration: Declaration, kind: DeclarableKind, tracker: FileTracker, build_dir: str) -> list[Target]:
    targets = []
    for declared in declaration.targets():
        targets += kind.with_members(declared, tracker, build_dir)
    return targets


def read_call(kind: DeclarableKind, name: object, keywords: Mapping[str, object], at: Position, folder: str) -> Target:
    """Read one call in a SConscript. The result is the target as it was written, for a ``Declaration``."""
    own = layer(kind.name, kind.keys()).read(from_python(keywords, at, folder))
    located_name = Located(str(name), at)
    # The other kinds get their names from us.
    if kind.section:
        located_name = keys.NAME.read(YamlNode(str(name), at, folder))
    return Target(kind.name, located_name.text, located_name.at, folder, defaults=(), layers=(own,))


class _ManifestReader:
    def __init__(self, kinds: Iterable[DeclarableKind], tracker: FileTracker, build_dir: str) -> None:
        self.project = Project()
        self.declarations: list[Declaration] = []
        self._kinds = [kind for kind in kinds if kind.section]
        self._tracker = tracker
        self._build_dir = build_dir
        self._real_paths_read: set[str] = set()

    def read(self, pattern: Pattern, defaults: tuple[SettingsLayer, ...], chain: dict[str, str]) -> None:
        """``chain`` has the manifests that lead to this pattern: for the real path of each, its path as listed."""
        paths = globs.expand(pattern.folder, pattern.text, self._tracker, self._build_dir)
        if not paths:
            raise globs.no_match(pattern)
        for path in paths:
            real_path = os.path.realpath(path)
            matches_itself = globs.is_glob(pattern.text) and path == pattern.at.file
            if real_path in chain and not matches_itself:
                cycle = " -> ".join([*chain.values(), path])
                raise AscendError(f"include cycle: {cycle}", pattern.at, "Remove this entry.")
            if len(chain) >= MAX_INCLUDE_DEPTH:
                raise AscendError(f"manifests nest deeper than {MAX_INCLUDE_DEPTH} files", pattern.at, "Flatten them.")
            if real_path not in self._real_paths_read:
                self._real_paths_read.add(real_path)
                self.project.listed_by[path] = tuple(chain.values())
                self._read_file(path, defaults, {**chain, real_path: path})

    def _read_file(self, path: str, defaults: tuple[SettingsLayer, ...], chain: dict[str, str]) -> None:
        values = self._tracker.memoize(f"manifest {path}", "", lambda: self._parse(path))
        if "defaults" in values:
            defaults = (*defaults, values["defaults"])
        self._add_project_keys(values)
        for kind in self._kinds:
            for name, own in values.get(kind.section, {}).items():
                written = Target(kind.name, name.text, name.at, os.path.dirname(path), defaults, layers=(own,))
                self.declarations.append(Declaration(written, self._tracker, self._build_dir))
        for listed in values.get("manifests", ()):
            self.read(listed, defaults, chain)

    def _parse(self, path: str) -> dict[str, Any]:
        if os.path.getsize(path) < _MAX_HASHED_BYTES:
            self._tracker.digest(path)
        tree = read_yaml(path)
        check_declared_count(tree, [kind.section for kind in self._kinds])
        values: dict[str, Any] = self._manifest_type.read(tree)
        return values

    @cached_property
    def _manifest_type(self) -> ValueType:
        return keys.manifest_type(self._kinds)

    def _add_project_keys(self, values: dict[str, Any]) -> None:
        project = self.project
        project.socs = project.socs or values.get("socs", ())
        project.fallback = project.fallback or values.get("fallback")
        project.matrix = project.matrix or values.get("matrix")
        project.toolchains += values.get("toolchains", ())
        if "cann" in values:
            project.cann.append(values["cann"])
        for name, package in values.get("uses", {}).items():
            project.uses[name.text] = package
        for name, option in values.get("options", {}).items():
            project.add_option(name, option)
        for name, profile in values.get("profiles", {}).items():
            project.add_profile(name.text, profile._replace(origin=f"profile {name.text}"))
