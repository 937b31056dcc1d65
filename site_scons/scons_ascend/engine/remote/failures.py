"""The two ways in which a use of the server fails. The client catches both, so neither fails a build."""

from __future__ import annotations

from typing import Any

from scons_ascend.engine.remote.protocol import grpc

#: The value of a StatusCode is a pair of its number and its description.
_CODE_NAMES = {code.value[0]: code.name for code in grpc.StatusCode}


class Unusable(Exception):
    """This step gets nothing from the server. The text, if there is any, becomes a warning."""


class Refused(Exception):
    """A request failed. ``code`` is the name of a gRPC status code, such as NOT_FOUND."""

    def __init__(self, code: str, details: str) -> None:
        message = code
        if details:
            message += f": {details}"
        super().__init__(message)
        self.code = code


def check_status(status: Any) -> None:
    """Raise the failure that a Status message holds, if it holds one."""
    if status.code != 0:
        raise Refused(_CODE_NAMES.get(status.code, "UNKNOWN"), status.message)
