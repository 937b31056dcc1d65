"""What is known of a finished step. The same record vouches for a file in the build folder and one in the cache."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from scons_ascend.files.io import digest_of, read_bytes, write_atomically
from scons_ascend.files.portable_paths import PortablePaths
from scons_ascend.workspace.layout import OutputLayout

if TYPE_CHECKING:
    from scons_ascend.engine.deps.reads import Group
    from scons_ascend.engine.step import Step

#: Raise this when the meaning of a record or a cache entry changes. Those of another format are then ignored.
FORMAT = 2
_MARK = b"scons-ascend %d " % FORMAT
#: The mark, a SHA-256 in hex, and the end of the line.
_HEAD_LENGTH = len(_MARK) + 65
_SUFFIX = ".record"


class Fingerprint(NamedTuple):
    """Everything that is known to matter before a step runs, with portable paths."""

    tools: dict[str, str]
    arguments: list[str]
    variables: dict[str, str]
    inputs: dict[str, str | None]
    #: A digest of each field of the step's action.
    fields: dict[str, str]

    @property
    def key(self) -> str:
        return digest_of(FORMAT, self)


class Record(NamedTuple):
    fingerprint: Fingerprint
    #: The project's files that the compiler read, or None for a step that has no depfile.
    reads: Group | None
    #: Names the list of the toolkit's and the system's files that it read. Many steps share one.
    shared_id: str
    #: Each file that the step wrote, and its digest.
    outputs: dict[str, str]
    #: For each of those files in turn, whether it is executable.
    executable: list[bool]
    #: The roots whose real place ended up inside an output.
    pinned: dict[str, str]
    messages: str
    seconds: float
    peak_rss: int
    #: False if nobody can say what went into the outputs. The record then only says which files are the step's.
    trusted: bool = True


def with_checksum(body: bytes) -> bytes:
    return _head_for(body) + body


def read_checksummed(path: str) -> bytes:
    """Return the body of a file. Raises OSError if there is none, and ValueError if it is damaged or not ours."""
    content = read_bytes(path)
    body = content[_HEAD_LENGTH:]
    if content[:_HEAD_LENGTH] != _head_for(body):
        raise ValueError(path)
    return body


def _head_for(body: bytes) -> bytes:
    return _MARK + hashlib.sha256(body).hexdigest().encode() + b"\n"


def encode(record: Record) -> bytes:
    return json.dumps(record).encode()


def decode(data: bytes) -> Record:
    fields = json.loads(data)
    if len(fields) != len(Record._fields):
        raise ValueError("a record of another shape")
    fingerprint, *other_fields = fields
    return Record(Fingerprint(*fingerprint), *other_fields)


class Records:
    """The records of one SoC and profile: a file for each step, written as it ends, in its target's folder."""

    def __init__(self, layout: OutputLayout) -> None:
        self._layout = layout
        self._paths: dict[tuple[str, str], str] = {}
        self._loaded: dict[str, Record | None] = {}
        #: The shared reads that this build has found whole, or has written.
        self._stored_shared_ids: set[str] = set()

    def path(self, step: Step) -> str:
        key = (step.owner, step.main_output)
        if key not in self._paths:
            name = digest_of(step.main_output.removeprefix(self._layout.root))[:16]
            self._paths[key] = f"{self._layout.obj(step.owner)}/{name}{_SUFFIX}"
        return self._paths[key]

    def get(self, step: Step) -> Record | None:
        return self.load(self.path(step))

    def load(self, path: str) -> Record | None:
        if path not in self._loaded:
            try:
                record = decode(read_checksummed(path))
            except (OSError, ValueError):
                record = None
            # Another thread may have put a newer record meanwhile.
            self._loaded.setdefault(path, record)
        return self._loaded[path]

    def put(self, step: Step, record: Record) -> None:
        path = self.path(step)
        write_atomically(path, with_checksum(encode(record)))
        self._loaded[path] = record

    def files_of_target(self, name: str) -> list[str]:
        folder = self._layout.obj(name)
        if not os.path.isdir(folder):
            return []
        return [f"{folder}/{file}" for file in sorted(os.listdir(folder)) if file.endswith(_SUFFIX)]

    def outputs_of(self, record_files: Iterable[str], roots: PortablePaths) -> dict[str, str]:
        """Return the files that some records vouch for, each with its digest."""
        outputs = {}
        for record_file in record_files:
            if record := self.load(record_file):
                outputs.update({roots.real(path): digest for path, digest in record.outputs.items()})
        return outputs

    def has_unreadable(self, record_files: Iterable[str]) -> bool:
        """A record that is damaged, or of another release, still shows that its step wrote the planned outputs."""
        return any(not self.load(path) and os.path.exists(path) for path in record_files)

    def shared_reads(self, shared_id: str) -> bytes:
        return read_checksummed(f"{self._layout.shared_reads}/{shared_id}")

    def put_shared_reads(self, shared_id: str, data: bytes) -> None:
        if shared_id in self._stored_shared_ids:
            return
        try:
            self.shared_reads(shared_id)
        except (OSError, ValueError):
            write_atomically(f"{self._layout.shared_reads}/{shared_id}", with_checksum(data))
        self._stored_shared_ids.add(shared_id)
