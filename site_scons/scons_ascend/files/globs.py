"""File patterns, expanded through a ``FileTracker`` so that a file that appears or vanishes is noticed."""

from __future__ import annotations

import fnmatch
import itertools
import os
import re
from collections.abc import Iterator
from contextlib import suppress

from scons_ascend.errors import AscendError, suggest
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Pattern

MAX_PARTS = 100


def is_glob(text: str) -> bool:
    return re.search(r"[*?\[]", text) is not None


def expand(folder: str, text: str, tracker: FileTracker, skip: str = "") -> list[str]:
    """Return the files that match, sorted. ``**`` crosses folders, except hidden ones, links and ``skip``."""
    literal = os.path.normpath(os.path.join(folder, text))
    if tracker.is_file(literal):
        return [literal]
    if not is_glob(text):
        return []
    # '**/**' means what '**' does, and would walk each folder once for every way to split its path.
    text = re.sub(r"(?<![^/])(\*\*/+)+", "**/", text)
    if text.count("/") > MAX_PARTS:
        return []
    start = "/" if text.startswith("/") else folder
    return sorted({os.path.normpath(path) for path in _walk(start, text.strip("/").split("/"), tracker, skip)})


def _walk(folder: str, parts: list[str], tracker: FileTracker, skip: str) -> Iterator[str]:
    head, rest = parts[0], parts[1:]
    if head == "**":
        yield from _walk(folder, rest or ["*"], tracker, skip)
    if is_glob(head):
        names = [name for name in tracker.listing(folder) if fnmatch.fnmatchcase(name, head)]
        names = [name for name in names if head.startswith(".") or not name.startswith(".")]
    else:
        names = [head]
    for name in names:
        path = os.path.join(folder, name)
        if not rest and head != "**":
            # A plain last part is watched by itself, as its folder changes whenever a neighbour is saved.
            if (is_glob(head) or tracker.digest(path)) and os.path.isfile(path):
                yield path
        elif not is_glob(head):
            yield from _walk(path, rest, tracker, skip)
        elif os.path.isdir(path) and os.path.abspath(path) != skip and not (head == "**" and os.path.islink(path)):
            yield from _walk(path, parts if head == "**" else rest, tracker, skip)


def no_match(pattern: Pattern) -> AscendError:
    text = pattern.text
    fix = _near(pattern) or f"Paths here start from '{pattern.folder or '.'}'."
    if os.path.isdir(os.path.join(pattern.folder, text)):
        fix = f"That is a folder. Name files in it, as in '{text.rstrip('/')}/*'."
    elif re.search(r"\{[^{}]*,", text):
        fix = "Braces are not expanded. Write a list of patterns."
    elif re.search(r"\.\w+[ ,;]+\S+\.\w", text):
        fix = "If these are several files, write a list: [one.cpp, two.cpp]."
    return AscendError(f"no file matches '{text}'" if is_glob(text) else f"no such file: '{text}'", pattern.at, fix)


def _near(pattern: Pattern) -> str:
    """Suggest names for the first part of a path that does not exist."""
    folder = "/" if pattern.text.startswith("/") else pattern.folder or "."
    for part in itertools.takewhile(lambda part: not is_glob(part), pattern.text.split("/")):
        if not os.path.exists(os.path.join(folder, part)):
            if os.path.islink(os.path.join(folder, part)):
                return f"'{part}' is a link to nothing."
            with suppress(OSError):
                return near if (near := suggest(part, sorted(os.listdir(folder)))).startswith("Did") else ""
            break
        folder = os.path.join(folder, part)
    return ""
