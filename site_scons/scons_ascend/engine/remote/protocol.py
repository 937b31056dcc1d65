"""The one place that imports gRPC and the protocol's bindings."""

from __future__ import annotations

import hashlib
import os
from typing import Any, NamedTuple

# gRPC reads these as it loads. Its log would mix with the build's output, and its traces would show the token.
os.environ["GRPC_VERBOSITY"] = "NONE"
os.environ.pop("GRPC_TRACE", None)
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import grpc
from buildgrid.common.protos.build.bazel.remote.execution.v2 import remote_execution_pb2 as api
from buildgrid.common.protos.build.bazel.remote.execution.v2 import remote_execution_pb2_grpc as services
from buildgrid.common.protos.google.bytestream import bytestream_pb2 as streams
from buildgrid.common.protos.google.bytestream import bytestream_pb2_grpc as stream_services
from google.protobuf.message import DecodeError

__all__ = ["DecodeError", "Digest", "api", "grpc", "services", "stream_services", "streams"]


class Digest(NamedTuple):
    """The name of a blob, which is the protocol's word for a file's content or a stored message."""

    hash: str
    size: int

    @classmethod
    def of(cls, data: bytes) -> Digest:
        return cls(hash=hashlib.sha256(data).hexdigest(), size=len(data))

    @classmethod
    def from_message(cls, message: Any) -> Digest:
        return cls(hash=message.hash, size=message.size_bytes)

    @property
    def message(self) -> Any:
        return api.Digest(hash=self.hash, size_bytes=self.size)
