"""Everything that a build has declared, in a form that is quick to load when nothing has to be built."""

from __future__ import annotations

import fnmatch
import itertools
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Protocol

from scons_ascend.errors import AscendError, suggest
from scons_ascend.files import stored_values
from scons_ascend.files.globs import is_glob
from scons_ascend.files.io import digest_of
from scons_ascend.model import Located, Pattern, SettingsLayer, Target

if TYPE_CHECKING:
    from scons_ascend.files.tracker import FileTracker
    from scons_ascend.manifest.schema import ValueType

#: The built-in targets.
GOALS = {
    "check": "run the checks; beside other targets, only theirs",
    "ide": "write compile_commands.json and editor settings",
    "plan": "write plan.json, which describes every step",
    "install": "copy libraries, programs, headers and kernels to prefix=",
}
#: The key under which a target names those that came from its own declaration. No manifest has it.
MEMBERS_KEY = "members"
#: The key under which a target of 'each' has the path of its file. No manifest has it either.
EACH_FILE_KEY = "each_file"
#: The kind of target whose names a glob can stand for.
_GLOBBED_KIND = "kernel"
#: The keys under which one target names others.
REFERENCE_KEYS = ("needs", "kernels", "libraries", MEMBERS_KEY)


class DeclarableKind(Protocol):
    """What the reader of declarations needs of a kind of target. engine/target_kind.py explains each member."""

    name: str
    section: str

    def keys(self) -> Mapping[str, ValueType]: ...

    def with_members(self, target: Target, tracker: FileTracker, build_dir: str) -> list[Target]: ...


class Project:
    """Targets stay as bytes until one is asked for, since most builds look inside very few."""

    def __init__(self) -> None:
        self.socs: tuple[Located, ...] = ()
        self.fallback: Located | None = None
        self.cann: list[Located] = []
        self.toolchains: list[Pattern] = []
        self.profiles: dict[str, SettingsLayer] = {}
        self.uses: dict[str, SettingsLayer] = {}
        self.options: dict[str, SettingsLayer] = {}
        self.matrix: SettingsLayer | None = None
        #: For each manifest, those that lead to it.
        self.listed_by: dict[str, tuple[str, ...]] = {}
        #: The name of each target's kind.
        self.kinds: dict[str, str] = {}
        #: A checksum of each declaration.
        self.sums: dict[str, str] = {}
        #: For a target with variants, their names.
        self.variants: dict[str, list[str]] = {}
        #: Which SCons environment declared each target. A target that is not listed has number 0: that of an
        #: environment with no construction variables and no ENV of its own.
        self.environment_numbers: dict[str, int] = {}
        self._stored_targets: dict[str, bytes] = {}

    def as_data(self) -> dict[str, Any]:
        """Return the project in a form that the file tracker can keep."""
        return vars(self)

    @staticmethod
    def from_data(data: Mapping[str, Any]) -> Project:
        project = Project()
        vars(project).update(data)
        return project

    def __contains__(self, name: str) -> bool:
        return name in self.kinds or name in self.variants

    def target(self, name: str) -> Target:
        target: Target = stored_values.from_bytes(self._stored_targets[name])
        return target

    def targets(self) -> list[Target]:
        return [self.target(name) for name in self.kinds]

    def targets_of_kind(self, kind: str) -> list[Target]:
        if kind not in self.kinds.values():
            return []
        return [self.target(name) for name, its_kind in self.kinds.items() if its_kind == kind]

    def named(self, name: str) -> list[str]:
        """Return the targets that a name stands for: itself, its variants, or the kernels that it matches as a glob."""
        if name not in self and is_glob(name):
            matches = fnmatch.filter([*self.variants, *self.kinds], name)
            kernels = [self.named(match) for match in matches if self._kind_of(match) == _GLOBBED_KIND]
            return list(dict.fromkeys(itertools.chain.from_iterable(kernels)))
        return self.variants.get(name) or [name]

    def resolve(self, reference: Located, kind: str) -> list[str]:
        """Return the targets that one target's reference to another means."""
        if self._kind_of(reference.text) != kind:
            choices = [name for name in (*self.variants, *self.kinds) if self._kind_of(name) == kind]
            fix = suggest(reference.text, choices) or "None is declared."
            raise AscendError(f"there is no {kind} named '{reference.text}'", reference.at, fix)
        return self.named(reference.text)

    def referenced_by(self, target: Target) -> list[str]:
        """Return the targets that one names, whatever the conditions."""
        names = [name_for_output(path) for path in mentions(target, "objects")]
        for key in REFERENCE_KEYS:
            names += [reference.text for reference in mentions(target, key)]
        targets = []
        for name in names:
            targets += [each for each in self.named(name) if each in self.kinds]
        return targets

    def with_all_they_use(self, names: list[str]) -> list[str]:
        found = dict.fromkeys(names)
        pending = list(names)
        while pending:
            for used in self.referenced_by(self.target(pending.pop())):
                if used not in found:
                    found[used] = None
                    pending.append(used)
        return list(found)

    def add(self, target: Target) -> None:
        # A target starts with one layer of settings. A row of its matrix adds another, and makes it 'group.row'.
        is_variant = len(target.layers) > 1
        group = target.name.partition(".")[0] if is_variant else target.name
        if group in GOALS:
            raise AscendError(f"'{group}' is the name of a built-in target", target.at, "Choose another name.")
        if other := self._clashing_target(target, group):
            raise AscendError(f"'{group}' is declared twice", target.at, f"The other is at {other.at}. Rename one.")
        if is_variant:
            self.variants.setdefault(group, []).append(target.name)
        self.replace(target)

    def replace(self, target: Target) -> None:
        self._stored_targets[target.name] = stored_values.to_bytes(target)
        self.sums[target.name] = digest_of(target)[:24]
        self.kinds[target.name] = target.kind

    def add_for_goal(self, target: Target, like: str) -> None:
        """Add a target that only a goal builds, such as a check. It has the SCons environment of the one ``like`` it.

        It is not among ``kinds``, so no other goal and no view of the project takes it in.
        """
        self._stored_targets[target.name] = stored_values.to_bytes(target)
        self.environment_numbers[target.name] = self.environment_numbers.get(like, 0)

    def add_profile(self, name: str, profile: SettingsLayer) -> None:
        if name in self.profiles and self.profiles[name] is not profile:
            fix = f"The other is at {self.profiles[name].at}. Keep one."
            raise AscendError(f"the profile '{name}' is defined twice", profile.at, fix)
        self.profiles[name] = profile

    def add_option(self, name: str, option: SettingsLayer) -> None:
        if name in self.options and self.options[name] != option:
            fix = f"The other is at {self.options[name].at}. Keep one."
            raise AscendError(f"the option '{name}' is declared twice", option.at, fix)
        self.options[name] = option

    def extend(self, other: Project) -> None:
        """Add what another manifest declares. Of the keys that can stand only once, the first one counts."""
        self.socs = self.socs or other.socs
        self.fallback = self.fallback or other.fallback
        self.matrix = self.matrix or other.matrix
        self.cann += other.cann
        self.uses.update(other.uses)
        self.listed_by.update(other.listed_by)
        self.toolchains += other.toolchains
        for name, profile in other.profiles.items():
            self.add_profile(name, profile)
        for name, option in other.options.items():
            self.add_option(name, option)
        if self.kinds:
            for target in other.targets():
                self.add(target)
            return
        # With no names to clash with, the targets can stay as bytes.
        self.kinds = dict(other.kinds)
        self.sums = dict(other.sums)
        self.variants = dict(other.variants)
        self._stored_targets = dict(other._stored_targets)

    def _kind_of(self, name: str) -> str | None:
        first = next(iter(self.named(name)), "")
        return self.kinds.get(first)

    def _clashing_target(self, target: Target, group: str) -> Target | None:
        if target.name in self.kinds:
            return self.target(target.name)
        if group not in self:
            return None
        # The variants of one declaration share its place.
        other = self.target(self.named(group)[0])
        return other if other.at != target.at else None


def mentions(target: Target, key: str) -> list[Any]:
    """Return the items of a list key wherever the target has it, whatever the conditions."""
    items: list[Any] = []
    for layer in target.layers_with_conditions():
        items += layer.values.get(key, ())
    return items


def each_file(target: Target) -> str:
    """Return the file for which 'each' has made a target, or an empty text."""
    for layer in target.layers:
        if EACH_FILE_KEY in layer.values:
            return str(layer.values[EACH_FILE_KEY])
    return ""


def name_for_output(path: str) -> str:
    """Name a target whose output the user chose. No manifest can have such a name."""
    return f"{os.path.basename(path)}@{digest_of(path)[:8]}"
