"""The server's content store. Only what it lacks is sent, and what comes back is checked."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from scons_ascend.engine.remote.protocol import Digest, api, streams
from scons_ascend.engine.remote.server import Refused, Server, Unusable, check

#: Bytes, or the path of the file that holds them.
Content = bytes | str

#: gRPC's usual limit on a message is 4 MiB, whatever a server says of batches.
_MAX_BATCH = 3 << 20
#: What a blob adds to a message besides its content.
_FRAMING = 128
_CHUNK = 1 << 20
_MAX_BLOB = 2 << 30
_EMPTY = Digest.of(b"")


class Blobs:
    """Each method makes its requests once, and goes inside ``Server.call``."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._limit = min(server.capabilities.cache_capabilities.max_batch_total_size_bytes or _MAX_BATCH, _MAX_BATCH)
        self._prefix = f"{server.instance}/" if server.instance else ""
        self._present: set[Digest] = set()
        self._under_way: set[Digest] = set()
        self._change = threading.Condition()

    def put(self, contents: Mapping[Digest, Content]) -> None:
        """Steps that share a header wait for the one that is sending it."""
        wanted = contents.keys() - {_EMPTY}
        while True:
            with self._change:
                while (wanted := wanted - self._present) and wanted <= self._under_way:
                    self._change.wait()
                mine = wanted - self._under_way
                self._under_way |= mine
            if not mine:
                return
            sent: set[Digest] = set()
            try:
                self._send(self._missing(sorted(mine)), contents)
                sent = mine
                wanted -= mine
            finally:
                with self._change:
                    self._present |= sent
                    self._under_way -= mine
                    self._change.notify_all()

    def forget(self) -> None:
        """A server may drop blobs at any time."""
        with self._change:
            self._present.clear()

    def get(self, digests: Iterable[Digest]) -> dict[Digest, bytes]:
        server, found = self._server, {_EMPTY: b""}
        wanted = sorted(set(digests) - {_EMPTY})
        if not all(0 < digest.size <= _MAX_BLOB for digest in wanted):
            raise Unusable("the server named a file of an impossible size")
        for batch in self._batches(wanted):
            if batch[0].size + _FRAMING > self._limit:
                found[batch[0]] = self._read(batch[0])
                continue
            request = api.BatchReadBlobsRequest(instance_name=server.instance, digests=[d.message for d in batch])
            for reply in server.storage.BatchReadBlobs(request, **server.long).responses:
                check(reply.status)
                found[Digest.read(reply.digest)] = reply.data
        if any(Digest.of(found.get(digest, b"")) != digest for digest in (*wanted, _EMPTY)):
            raise Unusable("a file from the server does not match its digest")
        return found

    def _missing(self, digests: Sequence[Digest]) -> list[Digest]:
        server, count = self._server, max(self._limit // _FRAMING, 1)
        missing: set[Digest] = set()
        for start in range(0, len(digests), count):
            asked = [digest.message for digest in digests[start : start + count]]
            request = api.FindMissingBlobsRequest(instance_name=server.instance, blob_digests=asked)
            missing.update(
                map(Digest.read, server.storage.FindMissingBlobs(request, **server.short).missing_blob_digests)
            )
        return [digest for digest in digests if digest in missing]

    def _send(self, digests: Sequence[Digest], contents: Mapping[Digest, Content]) -> None:
        server = self._server
        for batch in self._batches(digests):
            loaded = {digest: _load(digest, contents[digest]) for digest in batch}
            if batch[0].size + _FRAMING > self._limit:
                self._write(batch[0], loaded[batch[0]])
                continue
            parts = [
                api.BatchUpdateBlobsRequest.Request(digest=digest.message, data=data) for digest, data in loaded.items()
            ]
            request = api.BatchUpdateBlobsRequest(instance_name=server.instance, requests=parts)
            for reply in server.storage.BatchUpdateBlobs(request, **server.long).responses:
                check(reply.status)

    def _batches(self, digests: Sequence[Digest]) -> Iterator[list[Digest]]:
        """A blob that fits no batch comes alone."""
        batch: list[Digest] = []
        total = 0
        for digest in digests:
            if batch and total + digest.size + _FRAMING > self._limit:
                yield batch
                batch, total = [], 0
            batch.append(digest)
            total += digest.size + _FRAMING
        if batch:
            yield batch

    def _write(self, digest: Digest, data: bytes) -> None:
        name = f"{self._prefix}uploads/{uuid.uuid4()}/blobs/{digest.hash}/{digest.size}"
        chunks = (
            streams.WriteRequest(
                resource_name=name, write_offset=at, data=data[at : at + _CHUNK], finish_write=at + _CHUNK >= len(data)
            )
            for at in range(0, len(data), _CHUNK)
        )
        if self._server.streams.Write(chunks, **self._server.long).committed_size != digest.size:
            raise Refused("ABORTED", "it took only a part of a file")

    def _read(self, digest: Digest) -> bytes:
        request = streams.ReadRequest(resource_name=f"{self._prefix}blobs/{digest.hash}/{digest.size}")
        data = bytearray()
        for reply in self._server.streams.Read(request, **self._server.long):
            data += reply.data
            if len(data) > digest.size:
                break
        return bytes(data)


def _load(digest: Digest, content: Content) -> bytes:
    if isinstance(content, bytes):
        return content
    try:
        data = Path(content).read_bytes()
    except OSError:
        raise Unusable from None
    if Digest.of(data) != digest:
        # It was edited just now. The runner notices that too, and says so.
        raise Unusable
    return data
