"""Answers that are kept between runs for as long as the files behind them stay the same.

Every look at the disk goes through one ``FileTracker``, which notes it for whichever answers are being worked out.
The next run stats each noted path once, hashes only those whose stat differs, and drops the answers that
depend on a real change. So a touch costs one hash, and a build with nothing to do costs one stat per file.
"""

from __future__ import annotations

import hashlib
import marshal
import os
import pickle
import stat
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of, write_atomically

T = TypeVar("T")

_ABSENT = 0
_UNTRUSTED = -1
_SECOND = 1_000_000_000
#: Among the paths that an answer rests on, these begin a question to the oracle and the key of another answer.
_QUESTION, _ANSWER = "//?", "//="


def _signature(status: os.stat_result) -> int:
    return hash((status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino))


def _may_change_unseen(status: os.stat_result) -> bool:
    """Tell whether a second write could still fall in the same tick of the file system's clock."""
    tick = 2 * _SECOND if status.st_ctime_ns % _SECOND == 0 else _SECOND // 50
    return abs(time.time_ns() - status.st_ctime_ns) < tick


class FileTracker:
    """A table of file digests, and the answers that were derived from them.

    ``probe`` answers questions that are not files (see ``ask``). A file of another ``version`` is ignored.
    """

    def __init__(self, file: str, version: str, probe: Callable[[str], object] | None = None) -> None:
        self._file = file
        self._version = version.encode()
        self._probe = probe
        self._signatures: dict[str, int] = {}
        self._digests: dict[str, str | None] = {}
        self._answers: dict[str, tuple[str, tuple[str, ...], bytes]] = {}
        self._values: dict[str, Any] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._changed: set[str] = set()
        self._doubted: set[str] = set()
        self._local = threading.local()
        self._dirty = False
        #: How often a path has turned out other than it was remembered.
        self.changes = 0
        self._load()

    def digest(self, path: str) -> str | None:
        """Return the SHA-256 of a file, a hash of the names in a folder, or None for what cannot be read."""
        self._note(path)
        if path in self._doubted or path not in self._digests:
            self.refresh(path)
        return self._digests[path]

    def read(self, path: str) -> bytes | None:
        known = self.digest(path)
        try:
            with open(path, "rb") as file:
                data = file.read()
        except OSError:
            if not os.path.isdir(path):
                self._learn(path, _UNTRUSTED if known else self._signatures[path], None)
            return None
        # The file may have changed since it was hashed, and may change back before the next run.
        if (digest := hashlib.sha256(data).hexdigest()) != known:
            self._learn(path, _UNTRUSTED, digest)
        return data

    def listing(self, folder: str) -> frozenset[str]:
        folder = folder or "."
        if (known := self.digest(folder)) is not None and folder not in self._listings:
            with suppress(OSError):
                if (digest := self._list(folder)) != known:
                    self._learn(folder, _UNTRUSTED, digest)
        return self._listings.get(folder, frozenset())

    def is_file(self, path: str) -> bool:
        """Tell whether a file exists, without depending on what it holds."""
        folder, name = os.path.split(path)
        return name in self.listing(folder) and stat.S_ISREG(self._mode(path))

    def is_dir(self, path: str) -> bool:
        folder, name = os.path.split(path)
        return (name in ("", ".", "..") or name in self.listing(folder)) and stat.S_ISDIR(self._mode(path))

    def ask(self, question: str) -> Any:
        """Put a question to the oracle. Answers that use it last while it gives the same reply."""
        assert self._probe
        reply = self._probe(question)
        self.digest(_QUESTION + question)
        return reply

    def refresh(self, path: str, ours: bool = False) -> os.stat_result | None:
        """Bring one path up to date with the disk. A file that is ``ours`` has no other writer to race with."""
        status = None
        digest: str | None = None
        signature = _ABSENT
        try:
            if path.startswith(_QUESTION):
                signature, digest = _UNTRUSTED, self._reply(path.removeprefix(_QUESTION))
            else:
                status = os.stat(path)
                signature = _signature(status)
                if signature == self._signatures.get(path):
                    self._doubted.discard(path)
                    return status
                if not ours and _may_change_unseen(status):
                    signature = _UNTRUSTED
                digest = self._hash(path, status)
        except (OSError, ValueError):
            self._listings.pop(path, None)
            signature = _UNTRUSTED if status else _ABSENT
        self._learn(path, signature, digest)
        return status

    def has_changed(self, path: str) -> bool:
        """Tell whether a file has been written since it was last looked at. This is no new look."""
        signature = self._signatures.get(path)
        try:
            status = os.stat(path)
            if signature == _UNTRUSTED:
                return self._hash(path, status) != self._digests[path]
            return signature not in (None, _signature(status))
        except OSError:
            return signature not in (None, _ABSENT)

    def wrote(self, path: str) -> None:
        """Take note of a file that this build has just written or removed."""
        self.refresh(path, ours=True)
        while (parent := os.path.dirname(path) or ".") != path:
            path = parent
            if path in self._digests:
                self._doubted.add(path)

    def memoize(self, key: str, extra_key: str, compute: Callable[[], T]) -> T:
        """Return the kept answer for ``key``, or work it out. ``extra_key`` holds what it depends on besides files."""
        if self.is_valid(key, extra_key):
            value: T = self.value(key)
            return value
        with self.watch() as seen:
            value = compute()
        self.keep(key, extra_key, seen, value)
        self._note(_ANSWER + key)
        return value

    def is_valid(self, key: str, extra_key: str) -> bool:
        answer = self._answers.get(key)
        if answer is None or answer[0] != extra_key or (self._changed and not self._changed.isdisjoint(answer[1])):
            return False
        self._note(_ANSWER + key)
        return True

    def value(self, key: str) -> Any:
        if key not in self._values:
            self._values[key] = pickle.loads(self._answers[key][2])
        return self._values[key]

    @contextmanager
    def watch(self) -> Iterator[set[str]]:
        """Collect the paths and answers that this thread uses."""
        outer = getattr(self._local, "seen", None)
        self._local.seen = set()
        try:
            yield self._local.seen
        except BaseException:
            if outer is not None:
                outer |= self._local.seen
            raise
        finally:
            self._local.seen = outer

    def keep(self, key: str, extra_key: str, seen: set[str], value: object = None) -> None:
        old, new = self._answers.get(key), (extra_key, tuple(seen), pickle.dumps(value))
        if old and (old[2] != new[2] or set(old[1]) != seen):
            self._changed.add(_ANSWER + key)
        self._values[key] = value
        self._answers[key] = new
        self._dirty = True

    def inputs_of(self, key: str) -> set[str]:
        """Return every path that a kept answer depends on."""
        return self.paths_of(self._answers[key][1] if key in self._answers else ())

    def paths_of(self, seen: Iterable[str]) -> set[str]:
        """Return the paths that ``watch`` collected, with those behind the answers among them."""
        paths = set(seen)
        for name in [name for name in paths if name.startswith((_QUESTION, _ANSWER))]:
            paths.remove(name)
            paths |= self.inputs_of(name.removeprefix(_ANSWER))
        return paths

    def forget(self, key: str) -> None:
        if key in self._answers:
            self._changed.add(_ANSWER + key)
            del self._answers[key]
            self._dirty = True

    def invalidate(self) -> None:
        """Drop the answers that the changes seen so far have outdated."""
        for path in list(self._doubted):
            self.refresh(path)
        # A change is struck off only once it has been dealt with, as Ctrl-C may come between any two lines.
        while changed := set(self._changed):
            for key in [key for key, answer in self._answers.items() if not changed.isdisjoint(answer[1])]:
                self.forget(key)
            self._changed -= changed

    def save(self) -> None:
        """Write what has been learned. Failing to is no error: the next run learns it again."""
        self.invalidate()
        if not self._dirty:
            return
        used = {path: path for answer in self._answers.values() for path in answer[1]}
        paths = [path for path in used if not path.startswith(_ANSWER)]
        # Equal strings become one object, which marshal then writes once.
        answers = {key: (a[0], tuple(map(used.__getitem__, a[1])), a[2]) for key, a in self._answers.items()}
        body = marshal.dumps((paths, [self._signatures[p] for p in paths], [self._digests[p] for p in paths], answers))
        with suppress(OSError):
            write_atomically(self._file, b"%s %d\n%s" % (self._version, zlib.crc32(body), body))
        self._dirty = False

    def _load(self) -> None:
        try:
            with open(self._file, "rb") as file:
                head, body = file.readline(), file.read()
        except OSError:
            return
        if head != b"%s %d\n" % (self._version, zlib.crc32(body)):
            return
        paths, signatures, digests, self._answers = marshal.loads(body)
        self._signatures = dict(zip(paths, signatures, strict=True))
        self._digests = dict(zip(paths, digests, strict=True))
        # This loop is most of a build that has nothing to do, hence the inlined signature.
        get_status = os.stat
        for path, signature in zip(paths, signatures, strict=True):
            try:
                s = get_status(path)
                if hash((s.st_ctime_ns, s.st_mtime_ns, s.st_size, s.st_ino)) == signature:
                    continue
            except OSError:
                if signature == _ABSENT:
                    continue
            self.refresh(path)
        self.invalidate()

    def _learn(self, path: str, signature: int, digest: str | None) -> None:
        if self._digests.get(path, digest) != digest:
            self._changed.add(path)
            self.changes += 1
        if (self._signatures.get(path), self._digests.get(path)) != (signature, digest):
            self._dirty = True
        self._signatures.setdefault(path, _UNTRUSTED)
        self._digests[path] = digest
        self._signatures[path] = signature
        self._doubted.discard(path)

    def _mode(self, path: str) -> int:
        """A folder's digest covers what kind each entry is, but not what a link in it leads to."""
        try:
            mode = os.lstat(path).st_mode
            if stat.S_ISLNK(mode):
                self.digest(path)
                return os.stat(path).st_mode
        except OSError:
            return 0
        return mode

    def _list(self, folder: str) -> str:
        with os.scandir(folder) as entries:
            kinds = {entry.name: (entry.is_symlink(), entry.is_dir(follow_symlinks=False)) for entry in entries}
        self._listings[folder] = frozenset(kinds)
        return digest_of(sorted(kinds.items()))

    def _note(self, name: str) -> None:
        seen = getattr(self._local, "seen", None)
        if seen is not None:
            seen.add(name)

    def _reply(self, question: str) -> str | None:
        assert self._probe
        try:
            return digest_of(self._probe(question))
        except AscendError:
            return None

    def _hash(self, path: str, status: os.stat_result) -> str | None:
        if stat.S_ISDIR(status.st_mode):
            return self._list(path)
        self._listings.pop(path, None)
        if not stat.S_ISREG(status.st_mode):
            return None
        hasher = hashlib.sha256()
        with open(path, "rb", buffering=0) as file:
            while block := file.read(min(status.st_size + 1, 1 << 20)):
                hasher.update(block)
        return hasher.hexdigest()
