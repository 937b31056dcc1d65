"""The connection: deadlines, retries, and giving the server up for the rest of a build."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from scons_ascend.engine.remote.endpoint import endpoint_of
from scons_ascend.engine.remote.protocol import DecodeError, Digest, api, grpc, services, stream_services
from scons_ascend.errors import diagnostic
from scons_ascend.manifest.variables import Variables, take_token

T = TypeVar("T")

#: The seconds between the tries of one request.
_PAUSES = (0.2, 0.8)
#: The seconds allowed for a request that carries no files and runs nothing.
_SHORT_WAIT = 20
#: The failures that may pass. The last two stand for a blob or an operation that the server has dropped.
_PASSING = (
    *("UNAVAILABLE", "RESOURCE_EXHAUSTED", "ABORTED", "INTERNAL", "UNKNOWN", "CANCELLED"),
    *("FAILED_PRECONDITION", "NOT_FOUND"),
)
_CODES = {code.value[0]: code.name for code in grpc.StatusCode}


class Unusable(Exception):
    """This step gets nothing from the server. The text, if any, says why."""


class Refused(Exception):
    """A request failed."""

    def __init__(self, code: str, details: str) -> None:
        super().__init__(f"{code}: {details}" if details else code)
        self.code = code


def check(status: Any) -> None:
    """Raise the failure that a reply holds."""
    if status.code:
        raise Refused(_CODES.get(status.code, "UNKNOWN"), status.message)


class Server:
    def __init__(self, variables: Variables, notify: Callable[[str], None]) -> None:
        endpoint = endpoint_of(variables)
        self.url = variables.remote
        self.instance = variables.remote_instance
        self.properties = endpoint.properties
        self.is_lost = False
        self._notify = notify
        self._warned: set[str] = set()
        self._lock = threading.Lock()
        self._asking = threading.Lock()
        self._capabilities: Any = None
        self._token = take_token()
        metadata = [("authorization", f"Bearer {self._token}")] if self._token else []
        #: The keyword arguments of a request that is quickly answered, and of one that may take long.
        self.short: dict[str, Any] = {"metadata": metadata, "timeout": min(_SHORT_WAIT, variables.remote_timeout)}
        self.long: dict[str, Any] = {"metadata": metadata, "timeout": variables.remote_timeout}
        options = [
            ("grpc.max_receive_message_length", 64 << 20),
            ("grpc.initial_reconnect_backoff_ms", 100),
            # A proxy could read a token that has no TLS around it.
            ("grpc.enable_http_proxy", int(endpoint.is_secure)),
        ]
        target = f"dns:///{endpoint.address}"
        if endpoint.is_secure:
            self._channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(endpoint.authorities), options)
        else:
            self._channel = grpc.insecure_channel(target, options)
        self.storage = services.ContentAddressableStorageStub(self._channel)
        self.streams = stream_services.ByteStreamStub(self._channel)
        self.results = services.ActionCacheStub(self._channel)
        self._execution = services.ExecutionStub(self._channel)
        self._about = services.CapabilitiesStub(self._channel)

    @property
    def capabilities(self) -> Any:
        request = api.GetCapabilitiesRequest(instance_name=self.instance)
        with self._asking:
            if self._capabilities is None:
                self._capabilities = self.call(lambda: self._about.GetCapabilities(request, **self.short))
        return self._capabilities

    def call(self, request: Callable[[], T], expected: tuple[str, ...] = ()) -> T:
        """Make a request, up to three times. An ``expected`` code raises Refused; others give the server up."""
        pauses = list(_PAUSES)
        while not self.is_lost:
            try:
                return request()
            except grpc.RpcError as error:
                failure = Refused(error.code().name, error.details() or "")
            except Refused as error:
                failure = error
            except (ValueError, DecodeError) as error:
                # Also what gRPC raises once another thread has closed the channel.
                failure = Refused("INTERNAL", str(error))
            if failure.code in expected:
                raise failure
            if failure.code in _PASSING and pauses and not self.is_lost:
                time.sleep(pauses.pop(0))
            elif not self.is_lost:
                self.warn("lost", f"giving up on {self.url}: {failure}", "The build goes on without it.")
                self.close()
        raise Unusable

    def result_of(self, action: Digest) -> Any:
        """Return what the action cache has for an action, or None."""
        request = api.GetActionResultRequest(instance_name=self.instance, action_digest=action.message)
        try:
            return self.call(lambda: self.results.GetActionResult(request, **self.short), ("NOT_FOUND",))
        except Refused:
            return None

    def execute(self, action: Digest) -> Any:
        """Run an action once, whatever the cache holds, and return its result. This goes inside ``call``."""
        request = api.ExecuteRequest(instance_name=self.instance, action_digest=action.message, skip_cache_lookup=True)
        deadline = time.monotonic() + self.long["timeout"]
        updates, name = self._execution.Execute(request, **self.long), ""
        while True:
            for operation in updates:
                name = operation.name
                if operation.done:
                    check(operation.error)
                    response = api.ExecuteResponse.FromString(operation.response.value)
                    check(response.status)
                    return response.result
            # A server may end the stream before the action ends.
            if not name:
                raise Refused("UNAVAILABLE", "it did not answer a request to execute")
            time.sleep(_PAUSES[0])
            left = {**self.long, "timeout": max(deadline - time.monotonic(), 0)}
            updates = self._execution.WaitExecution(api.WaitExecutionRequest(name=name), **left)

    def scrubbed(self, text: str) -> str:
        """Take the token out of something that the server said."""
        return text.replace(self._token, "<token>") if self._token else text

    def warn(self, topic: str, message: str, fix: str) -> None:
        """Warn once a build of each topic."""
        with self._lock:
            is_new = topic not in self._warned
            self._warned.add(topic)
        if is_new:
            self._notify(diagnostic("warning", " ".join(self.scrubbed(message).split())[:600], fix=fix))

    def close(self) -> None:
        """This also ends the requests that other threads wait for."""
        self.is_lost = True
        self._channel.close()
