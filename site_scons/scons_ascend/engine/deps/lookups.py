"""Repeating the compiler's search for headers, to learn which files would have been found had they existed."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.cxx.includes import Include

#: The files that a compiler read, each with its status. The status is None if the file is gone.
ReadFiles = Mapping[str, os.stat_result | None]

#: A name with such a first part can lead out of a folder, whatever the folder holds.
LEAVES_FOLDER = ("", ".", "..")


def first_part(name: str) -> str:
    return name.partition("/")[0]


def files_named(name: str, search: Sequence[str], tracker: FileTracker) -> list[str]:
    """Return the files of a name along an include path."""
    part = first_part(name)
    found = []
    for folder in search:
        if part in LEAVES_FOLDER or part in tracker.listing(folder):
            path = _joined(folder, name)
            if tracker.is_file(path):
                found.append(path)
    return found


def folders_with(first_parts: frozenset[str], search: Sequence[str], tracker: FileTracker) -> list[str]:
    """Return the folders of an include path in which a name with one of these first parts could be found."""
    if not first_parts.isdisjoint(LEAVES_FOLDER):
        return list(search)
    return [folder for folder in search if not first_parts.isdisjoint(tracker.listing(folder))]


def possible_names(paths: Iterable[str], search: Sequence[str]) -> set[str]:
    """Return the names by which files may have been found on the include path."""
    names = set()
    for path in paths:
        for folder in search:
            if path.startswith(f"{folder}/"):
                names.add(path.removeprefix(f"{folder}/"))
        if path.startswith("/"):
            # It may lie in one of the compiler's own folders, at any depth.
            parts = path.split("/")
            for depth in range(1, min(len(parts), 4)):
                names.add("/".join(parts[-depth:]))
        elif "." in search:
            names.add(path)
    return names


class Trace:
    """The lookups that led to some of the files that a compiler read. Paths are real ones."""

    def __init__(self, tracker: FileTracker, search: Sequence[str], read: ReadFiles) -> None:
        self._tracker = tracker
        self._search = search
        self._read = read
        #: For each name, its files as far as the search went. None stands for the end of the include path.
        self.found: dict[str, list[str | None]] = {}
        #: Whether there is a file beside the one that quotes its name.
        self.probed: dict[str, bool] = {}
        #: The read files that the lookups account for.
        self.explained: set[str] = set()
        #: Other paths of read files, which the depfile leaves out.
        self.aliases: set[str] = set()
        #: The files that the compiler may have read without listing them.
        self.unlisted: set[str] = set()
        #: The places where __has_include may have looked.
        self.tested: set[str] = set()
        #: Files beside a directive. One that was not read shows that the directive was off, unless the file is new.
        self._neighbours: set[str] = set()

    @property
    def present(self) -> set[str]:
        """The files whose existence is part of the trace."""
        paths = self.aliases | self._neighbours
        for hits in self.found.values():
            paths.update(filter(None, hits))
        return paths

    def follow(self, folder: str, include: Include) -> None:
        """Repeat the lookup of an include that stands in a file in ``folder``."""
        beside = _joined(folder, include.name)
        is_beside = include.quoted and self._tracker.is_file(beside)
        if is_beside:
            self._neighbours.add(beside)
        if include.is_test:
            self._follow_test(include, beside, is_beside)
        else:
            self._follow_directive(include, beside, is_beside)

    def follow_unlisted(self, folder: str, include: Include) -> list[str]:
        """Repeat a lookup whose file no depfile lists. Return each file that it may have led to."""
        files = files_named(include.name, self._search, self._tracker)
        self._keep(include.name, [*files, None])
        if include.quoted:
            beside = _joined(folder, include.name)
            self.probed[beside] = self._tracker.is_file(beside)
            if self.probed[beside]:
                files.append(beside)
        self.unlisted.update(files)
        return files

    def _follow_test(self, include: Include, beside: str, is_beside: bool) -> None:
        """Nothing shows how far __has_include searched, so the whole include path counts."""
        if include.quoted:
            self.probed[beside] = is_beside
        if is_beside and not include.is_next:
            return
        if include.quoted:
            self.tested.add(beside)
        for folder in self._search:
            self.tested.add(_joined(folder, include.name))
        self._keep(include.name, [*files_named(include.name, self._search, self._tracker), None])

    def _follow_directive(self, include: Include, beside: str, is_beside: bool) -> None:
        if is_beside:
            self._explain(beside)
            if not include.is_next:
                return
        # A directive that led to no read file was switched off.
        if searched := self._searched(include.name):
            self._keep(include.name, searched)
            if include.quoted:
                self.probed[beside] = is_beside

    def _keep(self, name: str, searched: list[str | None]) -> None:
        """Keep the longest search for a name."""
        if len(searched) > len(self.found.get(name, ())):
            self.found[name] = searched

    def _searched(self, name: str) -> list[str | None]:
        """Return the files of a name up to the last one that was read. None means that it came from beyond them."""
        hits = files_named(name, self._search, self._tracker)
        if count := self._count_to_last_read(hits):
            for hit in hits[:count]:
                self._explain(hit)
            return list(hits[:count])
        # A compiler has folders of its own, which the include path may not show.
        same_base = self._by_base_name.get(os.path.basename(name), ())
        built_in = [path for path in same_base if path.startswith("/") and path.endswith(f"/{name}")]
        if not built_in:
            return []
        self.explained.update(built_in)
        return [*hits, None]

    def _count_to_last_read(self, hits: Sequence[str]) -> int:
        for count in range(len(hits), 0, -1):
            if hits[count - 1] in self._read:
                return count
        # The depfile may list the file under another path.
        for count, hit in enumerate(hits, 1):
            if self._explain(hit):
                return count
        return 0

    def _explain(self, path: str) -> bool:
        """Note that a lookup led to a file. Return whether the compiler read it, under this path or another."""
        if path in self._read:
            self.explained.add(path)
            return True
        if original := self._original_of(path):
            self.explained.add(original)
            self.aliases.add(path)
        return path in self.aliases

    def _original_of(self, path: str) -> str | None:
        """GCC resolves the links in a system header's path, and lists one of two equal files with #pragma once."""
        try:
            status = os.stat(path)
        except OSError:
            return None
        if same := self._by_inode.get((status.st_dev, status.st_ino)):
            return same
        for other in self._by_base_name.get(os.path.basename(path), ()):
            other_status = self._read[other]
            if other_status and other_status.st_size == status.st_size:
                content = self._tracker.read(other) or b""
                if b"once" in content and content == self._tracker.read(path):
                    return other
        return None

    @cached_property
    def _by_inode(self) -> dict[tuple[int, int], str]:
        return {(status.st_dev, status.st_ino): path for path, status in self._read.items() if status}

    @cached_property
    def _by_base_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = {}
        for path in self._read:
            paths.setdefault(path.rpartition("/")[2], []).append(path)
        return paths


def _joined(folder: str, name: str) -> str:
    path = os.path.join(folder, name)
    while path.startswith("./"):
        path = path[2:].lstrip("/")
    return path or "."
