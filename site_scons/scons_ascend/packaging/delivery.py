"""Bringing a set of files up to date in a folder that has other people's files too: a prefix, or a Python package."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.files.io import is_executable, write_atomically
from scons_ascend.files.ownership import Folder, content_digest

_FILES_SHOWN = 10

#: For each path below a folder, the digests of what we may have written there.
#: A file has two while it is being replaced, so that it stays ours if the run is killed.
Written = dict[str, list[str]]


class Content(NamedTuple):
    digest: str
    #: The file to copy. It is empty if ``data`` is to be written.
    source: str = ""
    data: bytes = b""


class Delivery:
    """The files to put into a folder, each by its path from there."""

    def __init__(self) -> None:
        self.contents: dict[str, Content] = {}

    def add_copy(self, name: str, source: str) -> None:
        digest = content_digest(source)
        if digest is None:
            raise AscendError(f"cannot read {source}, which is to be installed as {name}")
        self._add(name, Content(digest, source=source))

    def add_text(self, name: str, text: str) -> None:
        data = text.encode()
        self._add(name, Content(hashlib.sha256(data).hexdigest(), data=data))

    def _add(self, name: str, content: Content) -> None:
        name = os.path.normpath(name)
        first = self.contents.setdefault(name, content)
        if first.digest != content.digest:
            one, other = (each.source or "a file of scons-ascend's own" for each in (first, content))
            fix = "Rename one of them, or install only one."
            raise AscendError(f"{one} and {other} would both be installed as {name}", fix=fix)


class Destination:
    """A folder that takes deliveries. The file ``listing`` in it says which of its files we wrote."""

    def __init__(self, root: str, listing: str) -> None:
        self._folder = Folder(root)
        self.listing = self.path(listing)
        self.written = read_written(self.listing)

    def path(self, name: str) -> str:
        return os.path.join(self._folder.root, name)

    def adopt(self, names: Iterable[str]) -> None:
        """Take some files as ours, with what they hold now. That is for the files of releases that kept no digests."""
        for name in filter(_stays_below, names):
            if digest := content_digest(self.path(name)):
                self.written.setdefault(name, [digest])

    def is_ours(self, name: str) -> bool:
        return self._folder.is_unchanged(self.path(name), self.written.get(name, ()))

    def outdated(self, delivery: Delivery) -> dict[str, Content]:
        """Return the part of a delivery that is missing here, or different."""
        return {name: content for name, content in delivery.contents.items() if not self._is_current(name, content)}

    def update(
        self, delivery: Delivery, earlier_names: Iterable[str], before_writing: Callable[[], None] = lambda: None
    ) -> int:
        """Write what is missing or different, and remove the rest of an earlier delivery. Return how many are written.

        Nothing changes if a file that is not ours is in the way.
        """
        stale = {name for name in earlier_names if name not in delivery.contents and name in self.written}
        for name, content in delivery.contents.items():
            if self._is_its_own_source(name, content):
                self.written.pop(name, None)
        outdated = self.outdated(delivery)
        self.refuse_others_files(outdated, stale)
        self._folder.require_inside(self.listing)

        for name, content in outdated.items():
            self.written.setdefault(name, []).append(content.digest)
        self._write_listing()
        before_writing()
        for name in stale:
            self._folder.remove_if_unchanged(self.path(name), self.written.pop(name))
        for name, content in outdated.items():
            self._write(self.path(name), content)
        for name in delivery.contents.keys() & self.written.keys():
            digest = delivery.contents[name].digest
            if digest in self.written[name]:
                self.written[name] = [digest]
            else:
                # Someone else has put this very content there.
                del self.written[name]
        self._write_listing()
        return len(outdated)

    def refuse_others_files(self, names: Iterable[str], stale: set[str]) -> None:
        """Raise an error if one of some paths has a file that is not ours. The ``stale`` ones are about to go."""
        in_the_way = []
        for name in names:
            self._folder.require_inside(self.path(name))
            if os.path.lexists(self.path(name)) and not self._may_replace(name, stale):
                in_the_way.append(self.path(name))
        if not in_the_way:
            return
        first, *others = in_the_way
        lines = ["Move it away, or delete it."]
        if others:
            lines.append(f"The same goes for {len(others)} more:")
            lines += others[:_FILES_SHOWN]
        message = f"{first} is in the way: scons-ascend did not write it, or it has been changed since"
        raise AscendError(message, fix="\n".join(lines))

    def _may_replace(self, name: str, stale: set[str]) -> bool:
        """A folder may give way to a file if it holds only stale files of ours."""
        path = self.path(name)
        if not stat.S_ISDIR(os.lstat(path).st_mode):
            return self.is_ours(name)
        for inner in Path(path).rglob("*"):
            inner_name = os.path.relpath(inner, self._folder.root)
            is_folder = inner.is_dir() and not inner.is_symlink()
            if not is_folder and not (inner_name in stale and self.is_ours(inner_name)):
                return False
        return True

    def _is_its_own_source(self, name: str, content: Content) -> bool:
        return bool(content.source) and os.path.realpath(content.source) == os.path.realpath(self.path(name))

    def _is_current(self, name: str, content: Content) -> bool:
        """An equal file of someone else's serves as it is. One of ours must have the right mode too."""
        path = self.path(name)
        if content_digest(path) != content.digest:
            return False
        if not content.source or is_executable(path) == is_executable(content.source):
            return True
        return not self.is_ours(name)

    def _write(self, path: str, content: Content) -> None:
        for empty_folder, _, _ in os.walk(path, topdown=False):
            os.rmdir(empty_folder)
        if not content.source:
            write_atomically(path, content.data)
            return
        os.makedirs(os.path.dirname(path), exist_ok=True)
        # A running program may be using the old file, so the new one takes its place by renaming.
        temporary = f"{path}.{os.getpid()}.tmp"
        try:
            shutil.copy(content.source, temporary)
            os.replace(temporary, path)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(temporary)

    def _write_listing(self) -> None:
        if not os.path.exists(self.listing) or read_written(self.listing) != self.written:
            write_written(self.listing, self.written)


def read_json(path: str) -> object:
    """Return None for a file that is missing or damaged."""
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError):
        return None


def read_written(path: str) -> Written:
    """Read a listing. What is damaged in it vouches for nothing."""
    stored = read_json(path)
    written: Written = {}
    if isinstance(stored, dict):
        for name, digests in stored.items():
            if _stays_below(name) and isinstance(digests, list):
                written[name] = [str(digest) for digest in digests]
    return written


def write_written(path: str, written: Mapping[str, list[str]]) -> None:
    write_atomically(path, json.dumps(written, indent=1, sort_keys=True).encode() + b"\n")


def _stays_below(name: str) -> bool:
    return not os.path.isabs(name) and os.pardir not in name.split("/") and "\0" not in name
