"""Retracing the compiler's search for headers, to learn which files would have been found had they existed."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include

#: A name that begins so can lead out of a folder, whatever the folder holds.
ANYWHERE = ("", ".", "..")


def head_of(name: str) -> str:
    return name.partition("/")[0]


def hits_of(name: str, search: Sequence[str], tracker: FileTracker) -> list[str]:
    """Return the files of a name along an include path."""
    head = head_of(name)
    paths = (_joined(folder, name) for folder in search if head in ANYWHERE or head in tracker.listing(folder))
    return list(filter(tracker.is_file, paths))


class Trace:
    """The lookups behind some of the files that a compiler read. Paths are real ones."""

    def __init__(self, tracker: FileTracker, search: Sequence[str], read: Mapping[str, os.stat_result | None]) -> None:
        self._tracker = tracker
        self._search = search
        self._read = read
        #: For each name, its hits as far as the search went. None stands for the end of the include path.
        self.found: dict[str, list[str | None]] = {}
        #: Whether there is a file beside the one that quotes its name.
        self.probed: dict[str, bool] = {}
        #: The read files that the lookups account for.
        self.claimed: set[str] = set()
        #: Other paths of read files, which the depfile leaves out.
        self.aliases: set[str] = set()
        #: The places where __has_include may have looked.
        self.tested: set[str] = set()
        #: Files beside a directive. One that was not read shows that the directive was off, unless the file is new.
        self._neighbours: set[str] = set()

    @property
    def present(self) -> set[str]:
        """The files whose being there is part of the trace."""
        hits = {hit for hits in self.found.values() for hit in hits if hit}
        return hits | self.aliases | self._neighbours

    def follow(self, folder: str, include: Include) -> None:
        """Retrace a directive of a file in ``folder``. One that led to no read file was switched off."""
        name, beside = include.name, _joined(folder, include.name)
        is_beside = include.quoted and self._tracker.is_file(beside)
        if is_beside:
            self._neighbours.add(beside)
        if include.is_test and include.quoted:
            self.probed[beside] = is_beside
        if is_beside and not include.is_test:
            self._claim(beside)
        if is_beside and not include.is_next:
            return
        hits = hits_of(name, self._search, self._tracker)
        if include.is_test:
            self.tested.update(_joined(start, name) for start in (*[folder] * include.quoted, *self._search))
        if reach := len(hits) + 1 if include.is_test else self._reach(name, hits):
            self.found[name] = max(self.found.get(name, []), [*hits, None][:reach], key=len)
            if include.quoted:
                self.probed[beside] = is_beside

    def _reach(self, name: str, hits: list[str]) -> int:
        """Count the hits up to the last that was read. One more means that the file came from beyond them."""
        listed = [count for count, hit in enumerate(hits, 1) if hit in self._read]
        if reach := max(listed, default=0) or next((count for count, hit in enumerate(hits, 1) if self._claim(hit)), 0):
            for hit in hits[:reach]:
                self._claim(hit)
            return reach
        # A compiler has folders of its own, which the include path may not show.
        built_in = [p for p in self._by_base.get(os.path.basename(name), ()) if p[0] == "/" and p.endswith(f"/{name}")]
        self.claimed.update(built_in)
        return len(hits) + 1 if built_in else 0

    def _claim(self, path: str) -> bool:
        if path in self._read:
            self.claimed.add(path)
        elif original := self._original_of(path):
            self.claimed.add(original)
            self.aliases.add(path)
        return path in self._read or path in self.aliases

    def _original_of(self, path: str) -> str | None:
        """GCC resolves the links in a system header's path, and lists one of two equal files with #pragma once."""
        try:
            status = os.stat(path)
        except OSError:
            return None
        if same := self._by_inode.get((status.st_dev, status.st_ino)):
            return same
        for other in self._by_base.get(os.path.basename(path), ()):
            is_as_long = (theirs := self._read[other]) and theirs.st_size == status.st_size
            if (
                is_as_long
                and b"once" in (text := self._tracker.read(other) or b"")
                and text == self._tracker.read(path)
            ):
                return other
        return None

    @cached_property
    def _by_inode(self) -> dict[tuple[int, int], str]:
        return {(status.st_dev, status.st_ino): path for path, status in self._read.items() if status}

    @cached_property
    def _by_base(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._read:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths


def _joined(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    while path.startswith("./"):
        path = path[2:].lstrip("/")
    return path or "."
