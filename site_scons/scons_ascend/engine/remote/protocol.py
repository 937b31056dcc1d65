"""The one place that imports gRPC and the protocol's bindings."""

from __future__ import annotations

import hashlib
import os
from typing import Any, NamedTuple

# gRPC reads these as it loads. Its log would break into the build's, and its traces would show the token.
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
    hash: str
    size: int

    @classmethod
    def of(cls, data: bytes) -> Digest:
        return cls(hashlib.sha256(data).hexdigest(), len(data))

    @classmethod
    def read(cls, message: Any) -> Digest:
        return cls(message.hash, message.size_bytes)

    @property
    def message(self) -> Any:
        return api.Digest(hash=self.hash, size_bytes=self.size)
