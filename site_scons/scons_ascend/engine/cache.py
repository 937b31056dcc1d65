"""Finished steps by content, in a folder that checkouts, users and machines can share.

    v2/ab/<key>/<variant>   one record and its outputs; a key has a variant for each set of headers it was built with
    v2/shared/<id>          a group of reads that many entries refer to
    v2/size                 "=" and the bytes that a scan found, and those added since; so a scan is seldom due

Each file is checksummed and arrives by one rename, and nothing is locked, which also suits NFS.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from scons_ascend.engine.records import FORMAT, Record, decode, encode, read_checksummed, with_checksum
from scons_ascend.errors import diagnostic
from scons_ascend.files.io import digest_of

_MAX_VARIANTS = 16
_DAMAGED = "its entry is damaged"
_OURS = re.compile(r"v\d+/(shared|[0-9a-f]{2}/[0-9a-f]{64})/[0-9a-f]{64}(\.[0-9a-f]{32}\.tmp)?")
_ABANDONED_AFTER = 3600
_MAX_SIZE_LINES = 100_000


class Blob(NamedTuple):
    data: bytes
    executable: bool

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Entry(NamedTuple):
    record: Record
    #: The content of each output.
    blobs: list[Blob]
    #: The list of reads that the record's ``shared_id`` names.
    shared_reads: bytes = b""


class Lookup(NamedTuple):
    """An earlier result of a step, or why there is none."""

    entry: Entry | None
    miss_reason: str = ""


#: Says why a record does not hold here, given a way to load its shared reads.
Mismatches = Callable[[Record, Callable[[str], bytes]], list[str]]


class CacheFile(NamedTuple):
    used: float
    size: int
    path: str

    @property
    def is_entry(self) -> bool:
        return not self.path.endswith(".tmp") and os.path.basename(os.path.dirname(self.path)) != "shared"


class Cache:
    def __init__(self, folder: str, limit: int, notify: Callable[[str], None]) -> None:
        self.folder = folder
        self.limit = limit
        self._top = f"{folder}/v{FORMAT}"
        self._notify = notify
        #: The first failure to write. It is reported once.
        self.problem = ""
        self._grew = False
        self._shared_stored: set[str] = set()

    def find(self, key: str, mismatches: Mismatches) -> Lookup:
        """Return the entry that nothing speaks against, or why there is none."""
        reason = ""
        for file in self._variants(key):
            try:
                entry = _unpack(read_checksummed(file.path))
                against = mismatches(entry.record, self.shared) if entry.record.fingerprint.key == key else [_DAMAGED]
                if not against and entry.record.shared_id:
                    entry = entry._replace(shared_reads=self.shared(entry.record.shared_id))
            except (OSError, ValueError, TypeError):
                against = [_DAMAGED]
            if not against:
                self._touch(file.path)
                if shared_id := entry.record.shared_id:
                    self._touch(f"{self._top}/shared/{shared_id}")
                return Lookup(entry)
            reason = reason or (_DAMAGED if against == [_DAMAGED] else f"since its entry was stored, {against[0]}")
        return Lookup(None, reason or "it has no entry for this source, these flags and these tools")

    def shared(self, shared_id: str) -> bytes:
        return read_checksummed(f"{self._top}/shared/{shared_id}")

    def store(self, entry: Entry) -> None:
        record = entry.record
        key = record.fingerprint.key
        try:
            group = f"{self._top}/shared/{record.shared_id}"
            if record.shared_id and not (group in self._shared_stored and os.path.exists(group)):
                self._write(group, entry.shared_reads)
                self._shared_stored.add(group)
            variant = digest_of(record.reads, record.shared_id, record.pinned)
            self._write(f"{self._top}/{key[:2]}/{key}/{variant}", _pack(entry))
            if record.shared_id:
                # Pruning must not take it before the entries that need it.
                self._touch(group)
        except OSError as error:
            self._warn(error)
        for file in self._variants(key)[_MAX_VARIANTS:]:
            self._remove(file.path)

    def close(self) -> None:
        """Prune if this build's entries took the cache past its limit."""
        if self._grew:
            try:
                with open(f"{self._top}/size") as file:
                    text = file.read()
                sizes = [int(word) for word in text.replace("=", "").split()]
                is_due = "=" not in text or sum(sizes) > self.limit or len(sizes) > _MAX_SIZE_LINES
            except (OSError, ValueError):
                is_due = True
            if is_due:
                self.prune()

    def files(self) -> Iterator[CacheFile]:
        """Yield the files that a cache wrote, and no others."""
        tops = [name for name in _names(self.folder) if re.fullmatch(r"v\d+", name)]
        for folder, _, names in (found for top in tops for found in os.walk(f"{self.folder}/{top}")):
            for path in (f"{folder}/{name}" for name in names):
                if _OURS.fullmatch(path[len(self.folder) + 1 :]) and (file := _describe(path)):
                    yield file

    def prune(self, limit: int | None = None) -> list[CacheFile]:
        """Remove the least recently used files. Past the limit it goes a tenth further, so that it is seldom due."""
        limit = self.limit if limit is None else limit
        # The count starts afresh before the scan, so that what other builds add meanwhile is not lost.
        with suppress(OSError):
            os.unlink(f"{self._top}/size")
        files = sorted(self.files(), key=lambda file: (file.used, not file.is_entry))
        total = sum(file.size for file in files)
        goal = limit if total <= limit else limit * 9 // 10
        removed = []
        for file in files:
            abandoned = file.path.endswith(".tmp") and file.used < time.time() - _ABANDONED_AFTER
            if (total > goal or not goal or abandoned) and self._remove(file.path):
                total -= file.size
                removed.append(file)
        self._count(f"={total}")
        return removed

    def verify(self) -> tuple[int, list[str]]:
        """Check each file of this format and remove the damaged ones. Return the count and their paths."""
        paths = [f.path for f in self.files() if f.path.startswith(f"{self._top}/") and not f.path.endswith(".tmp")]
        damaged = []
        for path in paths:
            try:
                read_checksummed(path)
            except ValueError:
                damaged.append(path)
                self._remove(path)
            except OSError:
                continue
        return len(paths), damaged

    def _variants(self, key: str) -> list[CacheFile]:
        folder = f"{self._top}/{key[:2]}/{key}"
        files = (_describe(f"{folder}/{name}") for name in _names(folder) if len(name) == 64)
        return sorted(filter(None, files), reverse=True)

    def _write(self, path: str, body: bytes) -> None:
        data = with_checksum(body)
        temporary = f"{path}.{os.urandom(16).hex()}.tmp"
        # Another build may prune the folder, or the file, before it is in place.
        for last_try in (False, False, True):
            try:
                mode = self._make_folder(os.path.dirname(path)) & 0o666
                with open(temporary, "wb") as file:
                    _share(temporary, mode)
                    file.write(data)
                os.replace(temporary, path)
                break
            except OSError as error:
                with suppress(OSError):
                    os.unlink(temporary)
                if last_try or not isinstance(error, FileNotFoundError):
                    raise
        self._grew = True
        self._count(str(len(data)))

    def _make_folder(self, folder: str) -> int:
        """Create a folder with the permissions of the cache's top, whatever the umask, and return them."""
        if folder == self.folder:
            os.makedirs(folder, 0o750, exist_ok=True)
            return stat.S_IMODE(os.stat(folder).st_mode) & ~stat.S_ISVTX
        mode = self._make_folder(os.path.dirname(folder))
        with suppress(FileExistsError):
            os.mkdir(folder)
            _share(folder, mode)
        return mode

    def _count(self, line: str) -> None:
        with suppress(OSError), open(f"{self._top}/size", "a") as file:
            file.write(f"{line}\n")
            _share(file.name, os.stat(self.folder).st_mode & 0o666)

    def _remove(self, path: str) -> bool:
        try:
            os.unlink(path)
        except FileNotFoundError:
            return True
        except OSError as error:
            self._warn(error)
            return False
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))
        return True

    def _touch(self, path: str) -> None:
        with suppress(OSError):
            os.utime(path)

    def _warn(self, error: OSError) -> None:
        if not self.problem:
            self.problem = f"cannot write to the cache in {self.folder}: {error.strerror}"
            fix = "The build goes on. Mend it, or pass cache_dir= or cache=disable."
            self._notify(diagnostic("warning", self.problem, fix=fix))


def _share(path: str, mode: int) -> None:
    with suppress(OSError):
        os.chmod(path, mode)


def _names(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _describe(path: str) -> CacheFile | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return CacheFile(status.st_mtime, status.st_size, path) if stat.S_ISREG(status.st_mode) else None


def _pack(entry: Entry) -> bytes:
    sizes = json.dumps([(len(blob.data), blob.executable) for blob in entry.blobs]).encode()
    return b"\n".join((encode(entry.record), sizes, b"".join(blob.data for blob in entry.blobs)))


def _unpack(body: bytes) -> Entry:
    record, sizes, data = body.split(b"\n", 2)
    blobs, start = [], 0
    for size, executable in json.loads(sizes):
        blobs.append(Blob(data[start : start + size], executable))
        start += size
    return Entry(decode(record), blobs)
