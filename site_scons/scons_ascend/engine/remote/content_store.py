"""The server's store of blobs. Only what it lacks is sent, and what comes back is checked."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from scons_ascend.engine.remote.failures import Refused, Unusable, check_status
from scons_ascend.engine.remote.protocol import Digest, api, streams
from scons_ascend.engine.remote.server import Server

#: The bytes of a blob, or the file that holds them. A file is read only if the server lacks it.
Content = bytes | Path

#: gRPC's usual limit on a message is 4 MiB, even if a server allows larger batches.
_MAX_BATCH_SIZE = 3 << 20
#: The bytes that a blob adds to a message besides its content.
_OVERHEAD_PER_BLOB = 128
_CHUNK_SIZE = 1 << 20
_MAX_BLOB_SIZE = 2 << 30
#: Every server has the empty blob, so it is never sent or asked for.
_EMPTY = Digest.of(b"")


class ContentStore:
    """Small blobs travel in batches. A blob that is too large for a batch travels alone, as a stream."""

    def __init__(self, server: Server) -> None:
        self._server = server
        servers_limit = server.capabilities.cache_capabilities.max_batch_total_size_bytes
        self._batch_limit = _MAX_BATCH_SIZE
        if servers_limit:
            self._batch_limit = min(servers_limit, _MAX_BATCH_SIZE)
        self._on_server: set[Digest] = set()
        self._being_sent: set[Digest] = set()
        #: Guards the two sets above, and tells waiting threads when they change.
        self._condition = threading.Condition()

    def upload(self, contents: Mapping[Digest, Content]) -> None:
        """Make sure that the server has these blobs. This tries once, so use it inside ``Server.call``."""
        wanted = contents.keys() - {_EMPTY}
        while claimed := self._claim(wanted):
            try:
                self._send(self._find_missing(sorted(claimed)), contents)
                with self._condition:
                    self._on_server |= claimed
            finally:
                with self._condition:
                    self._being_sent -= claimed
                    self._condition.notify_all()
            wanted -= claimed

    def forget_uploads(self) -> None:
        """Make the next upload ask about every blob again. A server may drop blobs at any time."""
        with self._condition:
            self._on_server.clear()

    def download(self, digests: Collection[Digest]) -> dict[Digest, bytes]:
        """Return the content of each blob. This raises Refused if the server has dropped one."""
        return self._server.call(lambda: self._download_once(digests), expected=["NOT_FOUND"])

    def _claim(self, wanted: set[Digest]) -> set[Digest]:
        """Return the blobs that this thread is to send next, or none once the server has them all.

        Steps share headers. While other threads are sending all that is left, this waits for them.
        """
        with self._condition:
            while True:
                needed = wanted - self._on_server
                unclaimed = needed - self._being_sent
                if unclaimed or not needed:
                    self._being_sent |= unclaimed
                    return unclaimed
                self._condition.wait()

    def _find_missing(self, digests: Sequence[Digest]) -> list[Digest]:
        server = self._server
        per_request = max(self._batch_limit // _OVERHEAD_PER_BLOB, 1)
        missing = set()
        for start in range(0, len(digests), per_request):
            request = api.FindMissingBlobsRequest(instance_name=server.instance)
            for digest in digests[start : start + per_request]:
                request.blob_digests.append(digest.message)
            reply = server.storage.FindMissingBlobs(request, **server.quick_options)
            for message in reply.missing_blob_digests:
                missing.add(Digest.from_message(message))
        return sorted(missing.intersection(digests))

    def _send(self, digests: Sequence[Digest], contents: Mapping[Digest, Content]) -> None:
        batches, large_blobs = self._split_into_batches(digests)
        for batch in batches:
            self._write_batch(batch, contents)
        for digest in large_blobs:
            self._write_stream(digest, _load(digest, contents[digest]))

    def _download_once(self, digests: Collection[Digest]) -> dict[Digest, bytes]:
        wanted = sorted(set(digests) - {_EMPTY})
        for digest in wanted:
            if not 0 < digest.size <= _MAX_BLOB_SIZE:
                raise Unusable("the server named a file of an impossible size")

        found = {_EMPTY: b""}
        batches, large_blobs = self._split_into_batches(wanted)
        for batch in batches:
            found.update(self._read_batch(batch))
        for digest in large_blobs:
            found[digest] = self._read_stream(digest)

        for digest in digests:
            if digest not in found or Digest.of(found[digest]) != digest:
                raise Unusable("a file from the server does not match its digest")
        return found

    def _split_into_batches(self, digests: Sequence[Digest]) -> tuple[list[list[Digest]], list[Digest]]:
        """Return the batches, and the blobs that are too large for one."""
        batches: list[list[Digest]] = []
        large_blobs = []
        room_in_batch = 0
        for digest in digests:
            size = digest.size + _OVERHEAD_PER_BLOB
            if size > self._batch_limit:
                large_blobs.append(digest)
                continue
            if size > room_in_batch:
                batches.append([])
                room_in_batch = self._batch_limit
            batches[-1].append(digest)
            room_in_batch -= size
        return batches, large_blobs

    def _write_batch(self, batch: Sequence[Digest], contents: Mapping[Digest, Content]) -> None:
        server = self._server
        request = api.BatchUpdateBlobsRequest(instance_name=server.instance)
        for digest in batch:
            request.requests.add(digest=digest.message, data=_load(digest, contents[digest]))
        reply = server.storage.BatchUpdateBlobs(request, **server.slow_options)
        for response in reply.responses:
            check_status(response.status)

    def _read_batch(self, batch: Sequence[Digest]) -> dict[Digest, bytes]:
        server = self._server
        request = api.BatchReadBlobsRequest(instance_name=server.instance)
        for digest in batch:
            request.digests.append(digest.message)
        reply = server.storage.BatchReadBlobs(request, **server.slow_options)
        found = {}
        for response in reply.responses:
            check_status(response.status)
            found[Digest.from_message(response.digest)] = response.data
        return found

    def _write_stream(self, digest: Digest, data: bytes) -> None:
        name = self._resource_name(f"uploads/{uuid.uuid4()}/blobs/{digest.hash}/{digest.size}")
        reply = self._server.byte_stream.Write(_write_requests(name, data), **self._server.slow_options)
        if reply.committed_size != digest.size:
            raise Refused("ABORTED", "it took only a part of a file")

    def _read_stream(self, digest: Digest) -> bytes:
        name = self._resource_name(f"blobs/{digest.hash}/{digest.size}")
        request = streams.ReadRequest(resource_name=name)
        data = bytearray()
        for reply in self._server.byte_stream.Read(request, **self._server.slow_options):
            data += reply.data
            if len(data) > digest.size:
                # The blob is wrong already, and a server that never stops must not fill our memory.
                break
        return bytes(data)

    def _resource_name(self, path: str) -> str:
        if self._server.instance:
            return f"{self._server.instance}/{path}"
        return path


def _write_requests(resource_name: str, data: bytes) -> Iterator[Any]:
    for start in range(0, len(data), _CHUNK_SIZE):
        end = start + _CHUNK_SIZE
        yield streams.WriteRequest(
            resource_name=resource_name,
            write_offset=start,
            data=data[start:end],
            finish_write=end >= len(data),
        )


def _load(digest: Digest, content: Content) -> bytes:
    if isinstance(content, bytes):
        return content
    try:
        data = content.read_bytes()
    except OSError:
        raise Unusable from None
    if Digest.of(data) != digest:
        # The file was edited just now. The runner notices that too, and says so.
        raise Unusable
    return data
