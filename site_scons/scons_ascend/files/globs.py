"""File patterns, expanded through a ``FileTracker`` so that a file that appears or vanishes is noticed.

A pattern is split at each ``/`` into parts. In a part, ``*``, ``?`` and ``[...]`` match as they do
in a shell, and the part ``**`` stands for any number of folders. A name that starts with a dot is
hidden: only a part that starts with a dot matches it.
"""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator

from scons_ascend.errors import AscendError, close_matches, suggest
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Pattern

MAX_FOLDERS = 100
_ANY_FOLDERS = "**"


def is_glob(text: str) -> bool:
    return re.search(r"[*?\[]", text) is not None


def expand(folder: str, text: str, tracker: FileTracker, skip: str = "") -> list[str]:
    """Return the files that match, sorted.

    If a file has exactly this name, the text is not read as a glob. No wildcard enters the folder
    ``skip``, and ``**`` does not follow links.
    """
    literal = os.path.normpath(os.path.join(folder, text))
    if tracker.is_file(literal):
        return [literal]
    if not is_glob(text):
        return []
    parts = _split(text)
    if _is_too_deep(parts):
        return []
    start = "/" if os.path.isabs(text) else folder
    found = {os.path.normpath(path) for path in _walk(start, parts, tracker, skip)}
    return sorted(found)


def expand_folders(folder: str, text: str, tracker: FileTracker, skip: str = "") -> list[str]:
    """Return the folders that match, sorted. The rules are those of ``expand``."""
    literal = os.path.normpath(os.path.join(folder, text))
    if tracker.is_dir(literal):
        return [literal]
    parts = _split(text)
    if not is_glob(text) or _is_too_deep(parts):
        return []
    start = "/" if os.path.isabs(text) else folder
    found = {os.path.normpath(path) for path in _walk_folders(start, parts, tracker, skip)}
    return sorted(filter(tracker.is_dir, found))


def matches(path: str, pattern: str) -> bool:
    """Tell whether ``expand`` would find a file if it were there.

    Both must be absolute, or both must start from the same folder. The disk is not read, so
    every folder counts as an ordinary one, and ``..`` only takes away the part before it.
    """
    path = os.path.normpath(path)
    pattern = os.path.normpath(pattern)
    if path == pattern:
        return True
    if os.path.isabs(path) != os.path.isabs(pattern):
        return False
    parts = _split(pattern)
    if _is_too_deep(parts):
        return False
    return _names_match(path.strip("/").split("/"), parts)


def matches_across_folders(path: str, pattern: str) -> bool:
    """Match in the wider way that the condition ``files`` and a generator's ``outputs`` use.

    Here a wildcard also matches ``/``, and names that start with a dot.
    """
    return path == pattern or fnmatch.fnmatchcase(path, pattern.replace(f"{_ANY_FOLDERS}/", "*"))


def _split(text: str) -> list[str]:
    parts: list[str] = []
    for part in text.split("/"):
        # '**/**' means what '**' does, and would visit each folder many times.
        is_repeated = part == _ANY_FOLDERS and parts[-1:] == [_ANY_FOLDERS]
        if part and not is_repeated:
            parts.append(part)
    if parts[-1:] == [_ANY_FOLDERS]:
        # At the end of a pattern, '**' means every file in those folders.
        parts.append("*")
    return parts


def _is_too_deep(parts: list[str]) -> bool:
    folders = parts[:-1]
    return len(folders) > MAX_FOLDERS


def _name_matches(name: str, part: str) -> bool:
    if name == os.pardir:
        return part == os.pardir
    if name.startswith(".") and not part.startswith("."):
        return False
    return fnmatch.fnmatchcase(name, part)


def _names_match(names: list[str], parts: list[str]) -> bool:
    if not names or not parts:
        return not names and not parts
    name, *later_names = names
    part, *later_parts = parts
    if part != _ANY_FOLDERS:
        return _name_matches(name, part) and _names_match(later_names, later_parts)
    # Here '**' stands either for no folder, or for this folder and perhaps more.
    if _names_match(names, later_parts):
        return True
    return _name_matches(name, part) and _names_match(later_names, parts)


def _walk(folder: str, parts: list[str], tracker: FileTracker, skip: str) -> Iterator[str]:
    """Yield the files below a folder that match the parts of a pattern."""
    *folder_parts, file_part = parts
    for parent in _walk_folders(folder, folder_parts, tracker, skip):
        yield from _files(parent, file_part, tracker)


def _walk_folders(folder: str, parts: list[str], tracker: FileTracker, skip: str) -> Iterator[str]:
    """Yield the folders that the parts of a pattern lead to. One that a plain name leads to may not exist."""
    if not parts:
        yield folder
        return
    part, *later_parts = parts
    if part == _ANY_FOLDERS:
        yield from _walk_folders(folder, later_parts, tracker, skip)
        for subfolder in _subfolders(folder, part, tracker, skip):
            if not tracker.is_link(subfolder):
                yield from _walk_folders(subfolder, parts, tracker, skip)
    elif is_glob(part):
        for subfolder in _subfolders(folder, part, tracker, skip):
            yield from _walk_folders(subfolder, later_parts, tracker, skip)
    else:
        yield from _walk_folders(os.path.join(folder, part), later_parts, tracker, skip)


def _entries(folder: str, part: str, tracker: FileTracker) -> Iterator[str]:
    for name in tracker.listing(folder):
        if _name_matches(name, part):
            yield os.path.join(folder, name)


def _files(folder: str, part: str, tracker: FileTracker) -> Iterator[str]:
    if is_glob(part):
        yield from filter(tracker.is_file, _entries(folder, part, tracker))
        return
    # A plain name is tracked by itself, because its folder changes whenever any file in it is saved.
    path = os.path.join(folder, part)
    if tracker.digest(path) and os.path.isfile(path):
        yield path


def _subfolders(folder: str, part: str, tracker: FileTracker, skip: str) -> Iterator[str]:
    for path in _entries(folder, part, tracker):
        if tracker.is_dir(path) and os.path.abspath(path) != skip:
            yield path


def no_match(pattern: Pattern) -> AscendError:
    """Return the error for a pattern that finds no file."""
    fix = _fix_for(pattern)
    if is_glob(pattern.text):
        return AscendError(f"no file matches '{pattern.text}'", pattern.at, fix)
    return AscendError(f"no such file: '{pattern.text}'", pattern.at, fix)


def _fix_for(pattern: Pattern) -> str:
    text = pattern.text
    if os.path.isdir(os.path.join(pattern.folder, text)):
        return f"That is a folder. Name files in it, as in '{text.rstrip('/')}/*'."
    if re.search(r"\{[^{}]*,", text):
        return "Braces are not expanded. Write a list of patterns."
    if re.search(r"\.\w+[ ,;]+\S+\.\w", text):
        return "If these are several files, write a list: [one.cpp, two.cpp]."
    return _fix_for_missing_part(pattern) or f"Paths here start from '{pattern.folder or '.'}'."


def _fix_for_missing_part(pattern: Pattern) -> str:
    """Say what is wrong with the first part of a path that does not exist, or return nothing."""
    folder = pattern.folder or "."
    if os.path.isabs(pattern.text):
        folder = "/"
    for part in pattern.text.split("/"):
        if is_glob(part):
            break
        path = os.path.join(folder, part)
        if os.path.exists(path):
            folder = path
        elif os.path.islink(path):
            return f"'{part}' is a link to nothing."
        else:
            return _suggest_similar_names(part, folder)
    return ""


def _suggest_similar_names(name: str, folder: str) -> str:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return ""
    if not close_matches(name, names):
        return ""
    return suggest(name, names)
