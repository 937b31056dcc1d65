"""The file patterns that may apply to a target. They are told by their type, whatever their key."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.files import globs
from scons_ascend.model import Pattern, SettingsLayer
from scons_ascend.query.project_paths import project_path
from scons_ascend.rules.common.patterns import expand_patterns, parts_of
from scons_ascend.workspace.conditions import CONDITION_KEYS
from scons_ascend.workspace.settings import CORE_KEYS, PossibleLayer


def patterns_by_key(possible: Iterable[PossibleLayer], key_order: Iterable[str]) -> dict[str, list[Pattern]]:
    """Return the patterns under each key that has some. A '!' counts only where it surely applies."""
    found: dict[str, list[Pattern]] = {key: [] for key in key_order}
    for layer, is_certain in possible:
        for key, value in layer.values.items():
            if _is_skipped(key, layer):
                continue
            for pattern in _patterns_in(value):
                if is_certain or not parts_of(pattern).is_exclusion:
                    found.setdefault(key, []).append(pattern)
    return {key: patterns for key, patterns in found.items() if patterns}


def possible_files(plan: Plan, patterns: Iterable[Pattern], external_folders: Sequence[str]) -> list[str]:
    """Return the project's files that a list of patterns finds.

    The files of generators and of the toolkit are left out, so that the answer is the same before
    and after a build, and on every machine.
    """

    def if_unmatched(pattern: Pattern) -> list[str]:
        if globs.is_glob(pattern.text):
            return []
        # A plain name counts even if there is no such file, because it may have been deleted.
        path = os.path.normpath(os.path.join(pattern.folder, pattern.text))
        return [project_path(plan.config, path)]

    in_project = [pattern for pattern in patterns if not parts_of(pattern).placeholder]
    return list(expand_patterns(plan, in_project, external_folders, if_unmatched))


def as_glob(plan: Plan, pattern: Pattern) -> str:
    """Spell a pattern as a glob that starts from the project's folder. A leading '!' stays."""
    parts = parts_of(pattern)
    if parts.placeholder:
        return pattern.text
    text = parts.text
    if plan.tracker.is_file(os.path.normpath(os.path.join(pattern.folder, text))):
        # The exact name of a file is not read as a glob.
        text = glob.escape(text)
    whole_glob = os.path.normpath(os.path.join(glob.escape(pattern.folder), text))
    whole_glob = project_path(plan.config, whole_glob)
    if parts.is_exclusion:
        return f"!{whole_glob}"
    return whole_glob


def _is_skipped(key: str, layer: SettingsLayer) -> bool:
    if key in CONDITION_KEYS:
        return layer.origin == "when"
    # These keys hold layers, which are among the possible layers by themselves.
    return key == "when" or key in CORE_KEYS


def _patterns_in(value: object) -> list[Pattern]:
    """Find the patterns in a value of the manifest, at any depth."""
    if isinstance(value, Pattern):
        return [value]
    if isinstance(value, SettingsLayer):
        return _patterns_in(value.values)
    if isinstance(value, Mapping):
        return _patterns_in(list(value.values()))
    found = []
    if isinstance(value, tuple | list):
        for item in value:
            found += _patterns_in(item)
    return found
