"""A table of what each file and folder held when it was last looked at."""

from __future__ import annotations

import hashlib
import os
import stat
import time
from contextlib import suppress
from functools import lru_cache

from scons_ascend.files.io import digest_of, read_bytes
from scons_ascend.files.source_size import refuse_if_too_large

#: Two signatures that no stat gives. The second makes the next look hash the file, whatever its stat says.
ABSENT = 0
UNTRUSTED = -1

#: Rough costs, as the number of bytes that could be hashed in the same time.
_COST_OF_OPENING = 30_000
_COST_OF_SAVING = 300_000

_SECOND = 1_000_000_000
_BLOCK_SIZE = 1 << 20


#: The signature and the digest that a path had when it was looked at. The digest may be unknown.
Look = tuple[int, str | None]


def signature_of(status: os.stat_result) -> int:
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def clock_tick(status: os.stat_result) -> int:
    """Return by how many nanoseconds a file's timestamps may lag behind the write that set them."""
    counts_whole_seconds = status.st_ctime_ns % _SECOND == 0
    return 2 * _SECOND if counts_whole_seconds else _SECOND // 50


def may_change_unseen(status: os.stat_result) -> bool:
    """Tell whether a second write could still fall in the same tick of the file system's clock."""
    return abs(time.time_ns() - status.st_ctime_ns) < clock_tick(status)


@lru_cache(maxsize=1024)
def _folders_around(folder: str) -> tuple[str, ...]:
    """Return a folder and all that lie above it."""
    parent = os.path.dirname(folder) or "."
    if parent == folder:
        return (folder,)
    return (folder, *_folders_around(parent))


class FileDigests:
    """A file is hashed again only when its signature, which is a hash of its stat, has changed.

    A subclass learns through ``_on_use`` and ``_on_change`` which paths are asked for and which turn out changed.
    """

    def __init__(self) -> None:
        self._signatures: dict[str, int] = {}
        self._digests: dict[str, str | None] = {}
        #: The files that their owner may run.
        self._executables: set[str] = set()
        self._listings: dict[str, frozenset[str]] = {}
        #: Folders that this build has written into since it last looked at them.
        self._doubted: set[str] = set()
        #: How a path was first seen, if it has been seen otherwise since and the change was not ours.
        self._earlier_looks: dict[str, Look] = {}
        self._needs_saving = False
        self._hashing_cost = 0
        #: How often a path has turned out other than it was remembered.
        self.changes = 0

    def digest(self, path: str) -> str | None:
        """Return the SHA-256 of a file, a hash of the names in a folder, or None for what cannot be read."""
        if path in self._doubted or path not in self._digests:
            self.refresh(path)
        self._on_use(path)
        return self._digests[path]

    def read(self, path: str) -> bytes | None:
        """Return the content of a text file, or None for what cannot be read."""
        refuse_if_too_large(path)
        known = self.digest(path)
        try:
            data = read_bytes(path)
        except OSError:
            if known and not os.path.isdir(path):
                self._learn(path, UNTRUSTED, None)
            return None
        # The file may have changed since it was hashed, and may change back before the next run.
        digest = hashlib.sha256(data).hexdigest()
        if digest != known:
            self._learn(path, UNTRUSTED, digest)
        return data

    def listing(self, folder: str) -> frozenset[str]:
        """Return the names in a folder. One that does not exist has none."""
        folder = folder or "."
        known = self.digest(folder)
        if known is not None and folder not in self._listings:
            with suppress(OSError):
                digest = self._list(folder)
                if digest != known:
                    self._learn(folder, UNTRUSTED, digest)
        return self._listings.get(folder, frozenset())

    def is_file(self, path: str) -> bool:
        """Tell whether a file exists, without depending on what it holds."""
        folder, name = os.path.split(path)
        return name in self.listing(folder) and stat.S_ISREG(self._mode(path))

    def is_dir(self, path: str) -> bool:
        folder, name = os.path.split(path)
        may_exist = name in ("", ".", "..") or name in self.listing(folder)
        return may_exist and stat.S_ISDIR(self._mode(path))

    def is_link(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return name in self.listing(folder) and os.path.islink(path)

    def is_executable(self, path: str) -> bool:
        """Tell whether a path leads to a file that its owner may run."""
        return self.digest(path) is not None and path in self._executables

    def refresh(self, path: str, ours: bool = False) -> os.stat_result | None:
        """Bring one path up to date with the disk. A file that is ``ours`` has no other writer to race with."""
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            self._listings.pop(path, None)
            self._learn(path, ABSENT, None)
            return None
        signature = signature_of(status)
        if signature == self._signatures.get(path):
            self._doubted.discard(path)
            return status
        if not ours and may_change_unseen(status):
            signature = UNTRUSTED
        try:
            digest = self._hash(path, status)
        except OSError:
            self._listings.pop(path, None)
            signature = UNTRUSTED
            digest = None
        self._learn_mode(path, stat.S_ISREG(status.st_mode) and bool(status.st_mode & stat.S_IXUSR))
        self._learn(path, signature, digest)
        self._count_hashing(status.st_size)
        return status

    def has_changed(self, path: str) -> bool:
        """Tell whether a file has been written since it was last looked at. This is no new look."""
        signature = self._signatures.get(path)
        if signature is None:
            return False
        try:
            status = os.stat(path)
            if signature == UNTRUSTED:
                return self._hash(path, status) != self._digests[path]
        except OSError:
            return signature != ABSENT
        return signature != signature_of(status)

    def wrote(self, path: str) -> None:
        """Take note of a file that this build has just written or removed."""
        self.refresh(path, ours=True)
        self._earlier_looks.pop(path, None)
        for folder in _folders_around(os.path.dirname(path) or "."):
            if folder in self._digests:
                self._doubted.add(folder)

    def first_look(self, path: str) -> Look:
        """Return how this run first saw a path. Whatever it built may rest on that."""
        return self._earlier_looks.get(path) or (self._signatures[path], self._digests[path])

    def _on_use(self, path: str) -> None:
        pass

    def _on_change(self, path: str) -> None:
        pass

    def _refresh_all(self, paths: list[str], signatures: list[int]) -> None:
        # This loop is most of a build that has nothing to do, so it spells out signature_of and does not call it.
        get_status = os.stat
        for path, signature in zip(paths, signatures, strict=True):
            try:
                status = get_status(path)
                if hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino)) == signature:
                    continue
            except OSError:
                if signature == ABSENT:
                    continue
            self.refresh(path)

    def _count_hashing(self, size: int) -> None:
        """Saving a touched file's signature only spares later runs a hash. A few small files are not worth it."""
        self._hashing_cost += size + _COST_OF_OPENING
        if self._hashing_cost > _COST_OF_SAVING:
            self._needs_saving = True

    def _learn(self, path: str, signature: int, digest: str | None) -> None:
        is_new = path not in self._digests
        has_changed = not is_new and self._digests[path] != digest
        if is_new or has_changed:
            self._needs_saving = True
        if not is_new:
            self._earlier_looks.setdefault(path, (self._signatures[path], self._digests[path]))
        # Ctrl-C may come between any two lines. In this order, a new digest never stands beside an answer that
        # counts as valid for the old one, and a new signature never vouches for an old digest.
        if has_changed:
            self._on_change(path)
        self._signatures.setdefault(path, UNTRUSTED)
        self._digests[path] = digest
        self._signatures[path] = signature
        self._doubted.discard(path)
        if has_changed:
            # Another thread may have begun to use the old digest since the first call.
            self._on_change(path)
            self.changes += 1

    def _learn_mode(self, path: str, is_executable: bool) -> None:
        """A new mode is a change to a file, but leaves its digest as it is."""
        if is_executable == (path in self._executables):
            return
        if is_executable:
            self._executables.add(path)
        else:
            self._executables.discard(path)
        if self._digests.get(path):
            self._on_change(path)
            self._needs_saving = True
            self.changes += 1

    def _mode(self, path: str) -> int:
        """Return the mode of what a path leads to, or 0."""
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                # A folder's digest covers what kind each entry is, but not what a link in it leads to.
                self.digest(path)
                mode = os.stat(path).st_mode
        except OSError:
            return 0
        return mode

    def _list(self, folder: str) -> str:
        """Read a folder, and return its digest."""
        with os.scandir(folder) as entries:
            kinds = {entry.name: (entry.is_symlink(), entry.is_dir(follow_symlinks=False)) for entry in entries}
        self._listings[folder] = frozenset(kinds)
        return digest_of(sorted(kinds.items()))

    def _hash(self, path: str, status: os.stat_result) -> str | None:
        if stat.S_ISDIR(status.st_mode):
            return self._list(path)
        self._listings.pop(path, None)
        if not stat.S_ISREG(status.st_mode):
            return None
        hasher = hashlib.sha256()
        with open(path, "rb", buffering=0) as file:
            while block := file.read(min(status.st_size + 1, _BLOCK_SIZE)):
                hasher.update(block)
        return hasher.hexdigest()
