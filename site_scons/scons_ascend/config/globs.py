"""File patterns, expanded through a ``Memory`` so that a file that appears or vanishes is noticed."""

from __future__ import annotations

import fnmatch
import os
import re
from collections.abc import Iterator

from scons_ascend.config.memory import Memory
from scons_ascend.errors import AscendError, suggest
from scons_ascend.model import Pattern


def is_glob(text: str) -> bool:
    return re.search(r"[*?\[]", text) is not None


def expand(folder: str, text: str, memory: Memory, skip: str = "") -> list[str]:
    """Return the files that match, sorted. ``**`` crosses folders, except hidden ones, links and ``skip``."""
    literal = os.path.normpath(os.path.join(folder, text))
    if memory.is_file(literal):
        return [literal]
    if not is_glob(text):
        return []
    start = "/" if text.startswith("/") else folder
    return sorted({os.path.normpath(path) for path in _walk(start, text.strip("/").split("/"), memory, skip)})


def _walk(folder: str, parts: list[str], memory: Memory, skip: str) -> Iterator[str]:
    head, rest = parts[0], parts[1:]
    if head == "**":
        yield from _walk(folder, rest or ["*"], memory, skip)
    if is_glob(head):
        names = [name for name in memory.listing(folder) if fnmatch.fnmatchcase(name, head)]
        names = [name for name in names if head.startswith(".") or not name.startswith(".")]
    else:
        names = [head]
    for name in names:
        path = os.path.join(folder, name)
        if not rest and head != "**":
            # A plain last part is watched by itself, as its folder changes whenever a neighbour is saved.
            if (is_glob(head) or memory.digest(path)) and os.path.isfile(path):
                yield path
        elif not is_glob(head):
            yield from _walk(path, rest, memory, skip)
        elif os.path.isdir(path) and os.path.abspath(path) != skip and not (head == "**" and os.path.islink(path)):
            yield from _walk(path, parts if head == "**" else rest, memory, skip)


def no_match(pattern: Pattern) -> AscendError:
    where = f"'{pattern.folder or '.'}'"
    if is_glob(pattern.text):
        return AscendError(f"no file matches '{pattern.text}'", pattern.at, f"Patterns here start from {where}.")
    folder, name = os.path.split(os.path.join(pattern.folder, pattern.text))
    near = suggest(name, sorted(os.listdir(folder or "."))) if os.path.isdir(folder or ".") else ""
    fix = near if near.startswith("Did") else f"Paths here start from {where}."
    if os.path.isdir(os.path.join(folder, name)):
        fix = f"That is a folder. Name files in it, as in '{pattern.text.rstrip('/')}/*'."
    return AscendError(f"no such file: '{pattern.text}'", pattern.at, fix)
