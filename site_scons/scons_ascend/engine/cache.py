"""The local cache: the results of finished steps, in a folder that checkouts, users and machines can share.

    v2/ab/<key>/<variant>   an entry, which is one record and its outputs
    v2/shared/<id>          a group of reads that many entries refer to

A key has one variant for each set of headers that the step was built with.
"""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from scons_ascend.engine.cache_folder import CacheFile, CacheFolder, files_in
from scons_ascend.engine.records import Record, decode, encode, read_checksummed
from scons_ascend.files.io import digest_of

_MAX_VARIANTS = 16
_DIGEST_LENGTH = 64
#: After this many seconds, a temporary file counts as left behind by a build that was killed.
_ABANDONED_AFTER = 3600
_DAMAGED = "its entry is damaged"
_NO_ENTRY = "it has no entry for this source, these flags and these tools"


class Blob(NamedTuple):
    """The content of one output."""

    data: bytes
    executable: bool

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()


class Entry(NamedTuple):
    record: Record
    #: One for each output, in the step's order.
    blobs: list[Blob]
    #: The list of reads that the record's ``shared_id`` names.
    shared_reads: bytes = b""


class Lookup(NamedTuple):
    """An earlier result of a step, or why there is none."""

    entry: Entry | None
    miss_reason: str = ""


#: Says why a record does not hold here. Its second argument loads shared reads by their id.
Mismatches = Callable[[Record, Callable[[str], bytes]], list[str]]


class Cache:
    def __init__(self, folder: str, limit: int, notify: Callable[[str], None]) -> None:
        self.folder = folder
        #: The size, in bytes, above which the cache is pruned.
        self.limit = limit
        self._disk = CacheFolder(folder, notify)
        self._stored_shared_ids: set[str] = set()
        self._loaded_shared_reads: dict[str, bytes] = {}

    @property
    def problem(self) -> str:
        """The first failure to write, if there was one."""
        return self._disk.problem

    def find(self, key: str, mismatches: Mismatches) -> Lookup:
        """Return an entry that holds here. If none does, say what is wrong with the one that was used last."""
        miss_reasons = []
        for file in self._variants(key):
            lookup = self._try_variant(file.path, key, mismatches)
            if lookup.entry:
                self._mark_used(file.path, lookup.entry.record)
                return lookup
            miss_reasons.append(lookup.miss_reason)
        if not miss_reasons:
            return Lookup(None, _NO_ENTRY)
        return Lookup(None, miss_reasons[0])

    def store(self, entry: Entry) -> None:
        record = entry.record
        key = record.fingerprint.key
        variant = digest_of(record.reads, record.shared_id, record.pinned)
        try:
            if record.shared_id:
                self._store_shared_reads(record.shared_id, entry.shared_reads)
            self._disk.write(f"{self._folder_of(key)}/{variant}", _pack(entry))
            if record.shared_id:
                # Pruning must not remove the shared reads before the entries that need them.
                self._disk.mark_used(self._shared_path(record.shared_id))
        except OSError as error:
            self._disk.warn(error)
        for file in self._variants(key)[_MAX_VARIANTS:]:
            self._disk.remove(file.path)

    def close(self) -> None:
        """Prune if this build's entries may have taken the cache past its limit."""
        if not self._disk.has_grown:
            return
        self._disk.count_writes()
        size = self._disk.counted_size()
        if size is None or size > self.limit:
            self.prune()

    def files(self) -> Iterator[CacheFile]:
        """Yield the files that a cache wrote, and no others."""
        return self._disk.files()

    def prune(self, limit: int | None = None) -> list[CacheFile]:
        """Remove the least recently used files, and return them. A limit of 0 removes all."""
        if limit is None:
            limit = self.limit
        # The count restarts before the listing, so that it includes what other builds add meanwhile.
        self._disk.restart_count()
        files = sorted(self.files(), key=_removal_order)
        total = sum(file.size for file in files)
        goal = limit
        if total > limit:
            # This leaves some room, so that the next build does not have to prune again.
            goal = limit * 9 // 10

        removed = []
        for file in files:
            is_abandoned = file.is_temporary and file.last_used < time.time() - _ABANDONED_AFTER
            must_go = total > goal or goal == 0 or is_abandoned
            if must_go and self._disk.remove(file.path):
                total -= file.size
                removed.append(file)
        self._disk.add_total_to_count(total)
        return removed

    def verify(self) -> tuple[int, list[str]]:
        """Remove the damaged files of today's format. Return how many were checked, and the damaged paths."""
        checked = 0
        damaged = []
        for file in list(self.files()):
            if file.is_temporary or not file.path.startswith(f"{self._disk.current}/"):
                continue
            checked += 1
            try:
                read_checksummed(file.path)
            except ValueError:
                damaged.append(file.path)
                self._disk.remove(file.path)
            except OSError:
                continue
        return checked, damaged

    def _variants(self, key: str) -> list[CacheFile]:
        """List the entries of a key. The one that was used last comes first."""
        variants = []
        for file in files_in(self._folder_of(key)):
            if len(os.path.basename(file.path)) == _DIGEST_LENGTH:
                variants.append(file)
        return sorted(variants, key=lambda file: file.last_used, reverse=True)

    def _try_variant(self, path: str, key: str, mismatches: Mismatches) -> Lookup:
        try:
            entry = _unpack(read_checksummed(path))
            record = entry.record
            if record.fingerprint.key != key:
                return Lookup(None, _DAMAGED)
            if changes := mismatches(record, self._load_shared_reads):
                return Lookup(None, f"since its entry was stored, {changes[0]}")
            if record.shared_id:
                entry = entry._replace(shared_reads=self._load_shared_reads(record.shared_id))
        except (OSError, ValueError, TypeError):
            return Lookup(None, _DAMAGED)
        return Lookup(entry)

    def _mark_used(self, path: str, record: Record) -> None:
        self._disk.mark_used(path)
        if record.shared_id:
            self._disk.mark_used(self._shared_path(record.shared_id))

    def _load_shared_reads(self, shared_id: str) -> bytes:
        if shared_id not in self._loaded_shared_reads:
            self._loaded_shared_reads[shared_id] = read_checksummed(self._shared_path(shared_id))
        return self._loaded_shared_reads[shared_id]

    def _store_shared_reads(self, shared_id: str, data: bytes) -> None:
        """Each build writes them once, which also replaces a damaged file."""
        path = self._shared_path(shared_id)
        if shared_id in self._stored_shared_ids and os.path.exists(path):
            return
        self._disk.write(path, data)
        self._stored_shared_ids.add(shared_id)

    def _folder_of(self, key: str) -> str:
        return f"{self._disk.current}/{key[:2]}/{key}"

    def _shared_path(self, shared_id: str) -> str:
        return f"{self._disk.current}/shared/{shared_id}"


def _removal_order(file: CacheFile) -> tuple[float, bool]:
    """Older files go first. An entry goes before shared reads of the same age, because it may need them."""
    return file.last_used, not file.is_entry


def _pack(entry: Entry) -> bytes:
    """Write one line for the record, one line that describes the outputs, and then their contents."""
    descriptions = [(len(blob.data), blob.executable) for blob in entry.blobs]
    contents = b"".join(blob.data for blob in entry.blobs)
    return b"\n".join((encode(entry.record), json.dumps(descriptions).encode(), contents))


def _unpack(body: bytes) -> Entry:
    record, descriptions, contents = body.split(b"\n", 2)
    blobs = []
    start = 0
    for size, executable in json.loads(descriptions):
        blobs.append(Blob(data=contents[start : start + size], executable=executable))
        start += size
    return Entry(decode(record), blobs)
