"""Everything that a build has declared, in a form that is quick to load when nothing has to be built."""

from __future__ import annotations

import os
import pickle
from collections.abc import Iterator
from typing import Any

from scons_ascend.errors import AscendError, suggest
from scons_ascend.files.io import digest_of
from scons_ascend.model import Located, Pattern, SettingsLayer, Target

#: The built-in targets.
GOALS = {
    "check": "run each kernel's check; beside other targets, only theirs",
    "ide": "write compile_commands.json and editor settings",
    "plan": "write plan.json, which describes every step",
    "install": "copy libraries, programs, headers and kernels to prefix=",
}


class Project:
    """Targets stay pickled until one is asked for, since most builds look inside very few."""

    def __init__(self) -> None:
        self.socs: tuple[Located, ...] = ()
        self.fallback: Located | None = None
        self.cann: list[Located] = []
        self.toolchains: list[Pattern] = []
        self.profiles: dict[str, SettingsLayer] = {}
        self.uses: dict[str, SettingsLayer] = {}
        self.matrix: SettingsLayer | None = None
        #: For each manifest, those that lead to it.
        self.listed_by: dict[str, tuple[str, ...]] = {}
        self.kinds: dict[str, str] = {}
        #: A checksum of each declaration.
        self.sums: dict[str, str] = {}
        #: For a kernel with variants, their names.
        self.variants: dict[str, list[str]] = {}
        self._pickles: dict[str, bytes] = {}
        self._linked_targets: list[Target] | None = None
        self._embedded: set[str] | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.kinds or name in self.variants

    def target(self, name: str) -> Target:
        target: Target = pickle.loads(self._pickles[name])
        return target

    def named(self, name: str) -> list[str]:
        """Return the targets that a name stands for: itself, or its variants."""
        return self.variants.get(name) or [name]

    def resolve(self, word: Located, *kinds: str) -> list[str]:
        """Return the targets that one target's reference to another means."""
        if self.kinds.get(self.named(word.text)[0]) not in kinds:
            choices = [name for name in (*self.variants, *self.kinds) if self.kinds[self.named(name)[0]] in kinds]
            fix = suggest(word.text, choices) or "None is declared."
            raise AscendError(f"there is no {' or '.join(kinds)} named '{word.text}'", word.at, fix)
        return self.named(word.text)

    def linked_targets(self) -> list[Target]:
        """Return the libraries and programs."""
        if self._linked_targets is None:
            self._linked_targets = [
                self.target(name) for name, kind in self.kinds.items() if kind in ("library", "program")
            ]
        return self._linked_targets

    def embedded(self) -> set[str]:
        """Return the kernels that any library or program embeds."""
        if self._embedded is None:
            words = (word for target in self.linked_targets() for word in mentions(target, "kernels"))
            self._embedded = {name for word in words for name in self.named(word.text)}
        return self._embedded

    def parts_of(self, target: Target) -> list[str]:
        """Return the targets that one names, whatever the conditions."""
        names = [word.text for key in ("needs", "kernels", "libraries") for word in mentions(target, key)]
        names += map(object_name, mentions(target, "objects"))
        return [part for name in names if name in self for part in self.named(name)]

    def add(self, target: Target) -> None:
        group = target.name.partition(".")[0] if len(target.layers) > 1 else target.name
        if group in GOALS:
            raise AscendError(f"'{group}' is the name of a built-in target", target.at, "Choose another name.")
        if target.name in self.kinds or group in self:
            other = self.target(target.name if target.name in self.kinds else self.named(group)[0])
            if other.at != target.at or other.name == target.name:
                raise AscendError(f"'{group}' is declared twice", target.at, f"The other is at {other.at}. Rename one.")
        if group != target.name:
            self.variants.setdefault(group, []).append(target.name)
        self.replace(target)

    def replace(self, target: Target) -> None:
        self._pickles[target.name] = pickle.dumps(target)
        self.sums[target.name] = digest_of(target)[:24]
        self.kinds[target.name] = target.kind
        self._linked_targets = self._embedded = None

    def add_profile(self, name: str, profile: SettingsLayer) -> None:
        if self.profiles.setdefault(name, profile) is not profile:
            fix = f"The other is at {self.profiles[name].at}. Keep one."
            raise AscendError(f"the profile '{name}' is defined twice", profile.at, fix)

    def extend(self, other: Project) -> None:
        self.socs = self.socs or other.socs
        self.fallback = self.fallback or other.fallback
        self.matrix = self.matrix or other.matrix
        self.cann += other.cann
        self.uses |= other.uses
        self.listed_by |= other.listed_by
        self.toolchains += other.toolchains
        for name, profile in other.profiles.items():
            self.add_profile(name, profile)
        if self.kinds:
            for name in other.kinds:
                self.add(other.target(name))
        else:
            self.kinds, self.sums, self._pickles = dict(other.kinds), dict(other.sums), dict(other._pickles)
            self.variants = dict(other.variants)


def mentions(target: Target, key: str) -> Iterator[Any]:
    """Yield the items of a list key wherever the target has it, whatever the conditions."""
    for layer in target.layers:
        for part in (layer, *layer.values.get("when", ())):
            yield from part.values.get(key, ())


def object_name(path: str) -> str:
    """Name the target of a CceObject or an AicoreLink. No manifest can have such a name."""
    return f"{os.path.basename(path)}@{digest_of(path)[:8]}"
