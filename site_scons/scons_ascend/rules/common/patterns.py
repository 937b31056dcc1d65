"""Expanding the file patterns of a target. The build and the queries both expand them here."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from scons_ascend.engine.plan import Plan
from scons_ascend.files import globs
from scons_ascend.model import Pattern

#: The placeholder that stands for the toolkit's folder. Any other one names a generator.
TOOLKIT = "cann"
_AFTER_PLACEHOLDER = re.compile(r"\{(?P<placeholder>[^{}/]+)\}/(?P<text>.*)")


class PatternParts(NamedTuple):
    """The parts of a pattern such as '!{shapes}/old*.cpp'."""

    is_exclusion: bool
    #: The name in the braces, or an empty text.
    placeholder: str
    #: The file name or glob that follows.
    text: str


def parts_of(pattern: Pattern) -> PatternParts:
    is_exclusion = pattern.text.startswith("!")
    text = pattern.text.removeprefix("!")
    if match := _AFTER_PLACEHOLDER.fullmatch(text):
        return PatternParts(is_exclusion, placeholder=match["placeholder"], text=match["text"])
    return PatternParts(is_exclusion, placeholder="", text=text)


def expand_patterns(
    plan: Plan,
    patterns: Iterable[Pattern],
    generated: Sequence[str],
    if_unmatched: Callable[[Pattern], list[str]],
) -> dict[str, Pattern]:
    """Return the files of a list of patterns in order, each with the pattern that found it.

    ``if_unmatched`` gives the files for a pattern that finds none, or raises an error.
    """
    found: dict[str, Pattern] = {}
    for pattern in patterns:
        paths = _files_of(plan, pattern, generated)
        if parts_of(pattern).is_exclusion:
            for path in paths:
                found.pop(path, None)
        else:
            for path in paths or if_unmatched(pattern):
                found.setdefault(path, pattern)
    return found


def start_folders(plan: Plan, pattern: Pattern, generated: Sequence[str]) -> list[str]:
    """Return the folders that a pattern is tried in: that of its manifest, then the generated ones."""
    placeholder = parts_of(pattern).placeholder
    if not placeholder:
        return [pattern.folder, *generated]
    if placeholder == TOOLKIT and plan.config.toolkit:
        return [plan.config.toolkit.root]
    return [plan.layout.gen(placeholder)]


def matching_files(plan: Plan, folder: str, text: str) -> list[str]:
    """Return the files that match, both on the disk and among those that other SCons builders make."""
    workspace = plan.config.workspace
    paths = set(globs.expand(folder, text, plan.tracker, skip=workspace.layout.root))
    paths.update(_matching_external_files(plan, folder, text))
    spelled = []
    for path in paths:
        # Steps name the files of the output folder by their absolute paths.
        if not plan.layout.holds(path):
            path = path.removeprefix(f"{workspace.root}/")
        spelled.append(path)
    return sorted(spelled)


def _files_of(plan: Plan, pattern: Pattern, generated: Sequence[str]) -> list[str]:
    text = parts_of(pattern).text
    for folder in start_folders(plan, pattern, generated):
        if paths := matching_files(plan, folder, text):
            return paths
    return []


def _matching_external_files(plan: Plan, folder: str, text: str) -> list[str]:
    literal = os.path.normpath(os.path.join(folder, text))
    if literal in plan.context.external:
        return [literal]
    if not plan.context.external or not globs.is_glob(text):
        return []
    import glob

    whole_glob = os.path.normpath(os.path.join(glob.escape(folder), text))
    found = []
    for path in plan.context.external:
        if globs.matches(path, whole_glob) and not _needs_search_of_build_folder(plan, path, literal):
            found.append(path)
    return found


def _needs_search_of_build_folder(plan: Plan, path: str, pattern: str) -> bool:
    """Tell whether '**' finds a file only by going from the project down into the build folder."""
    inside = plan.config.workspace.layout.root + "/"
    if os.path.abspath(pattern).startswith(inside) or not os.path.abspath(path).startswith(inside):
        return False
    return path.count("/") != pattern.count("/")
