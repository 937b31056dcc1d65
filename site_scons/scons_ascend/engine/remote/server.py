"""The connection to the server: deadlines, retries, and giving up on it for the rest of a build."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from scons_ascend.engine.remote.endpoint import Endpoint, endpoint_of
from scons_ascend.engine.remote.failures import Refused, Unusable, check_status
from scons_ascend.engine.remote.protocol import DecodeError, Digest, api, grpc, services, stream_services
from scons_ascend.errors import diagnostic
from scons_ascend.manifest.variables import Variables, take_token

T = TypeVar("T")

#: The seconds between the tries of one request.
_RETRY_PAUSES = (0.2, 0.8)
#: The seconds before asking again about an action that is still running.
_POLL_PAUSE = 0.2
#: The seconds allowed for a request that carries no files and runs nothing.
_LOOKUP_TIMEOUT = 20
_MAX_WARNING_LENGTH = 600
#: The failures after which another try may succeed.
_TEMPORARY_FAILURES = (
    "UNAVAILABLE",
    "RESOURCE_EXHAUSTED",
    "ABORTED",
    "INTERNAL",
    "UNKNOWN",
    "CANCELLED",
    "FAILED_PRECONDITION",  # The server has dropped a blob.
    "NOT_FOUND",  # The server has dropped an operation.
)


class Server:
    def __init__(self, variables: Variables, notify: Callable[[str], None]) -> None:
        endpoint = endpoint_of(variables)
        self.url = variables.remote
        self.instance = variables.remote_instance
        self.platform = endpoint.platform
        #: Once this is true, the build makes no more requests.
        self.is_closed = False

        self._notify = notify
        self._warned_topics: set[str] = set()
        self._warning_lock = threading.Lock()

        self._token = take_token()
        metadata = []
        if self._token:
            metadata.append(("authorization", f"Bearer {self._token}"))
        timeout = variables.remote_timeout
        #: The keyword arguments for a request that is answered quickly.
        self.quick_options: dict[str, Any] = {"metadata": metadata, "timeout": min(_LOOKUP_TIMEOUT, timeout)}
        #: The keyword arguments for a request that carries files or runs an action.
        self.slow_options: dict[str, Any] = {"metadata": metadata, "timeout": timeout}

        self._channel = _open_channel(endpoint)
        self.storage = services.ContentAddressableStorageStub(self._channel)
        self.byte_stream = stream_services.ByteStreamStub(self._channel)
        self.action_cache = services.ActionCacheStub(self._channel)
        self._execution = services.ExecutionStub(self._channel)
        #: The server's Capabilities message. It is empty until ``connect`` has succeeded.
        self.capabilities: Any = api.ServerCapabilities()

    def connect(self) -> None:
        """Ask the server what it can do."""
        stub = services.CapabilitiesStub(self._channel)
        request = api.GetCapabilitiesRequest(instance_name=self.instance)
        self.capabilities = self.call(lambda: stub.GetCapabilities(request, **self.quick_options))

    def call(self, make_request: Callable[[], T], expected: Collection[str] = ()) -> T:
        """Try a request up to three times.

        A failure with an ``expected`` code raises Refused. If another failure lasts, the build gives up on
        the server, and this raises Unusable.
        """
        pauses = list(_RETRY_PAUSES)
        while not self.is_closed:
            try:
                return make_request()
            except grpc.RpcError as error:
                failure = Refused(error.code().name, error.details() or "")
            except Refused as error:
                failure = error
            except (ValueError, DecodeError) as error:
                # gRPC also raises ValueError once another thread has closed the channel.
                failure = Refused("INTERNAL", str(error))

            if failure.code in expected:
                raise failure
            if self.is_closed:
                break
            if failure.code in _TEMPORARY_FAILURES and pauses:
                time.sleep(pauses.pop(0))
            else:
                self.warn("lost", f"giving up on {self.url}: {failure}", "The build goes on without it.")
                self.close()
        raise Unusable

    def cached_result(self, action: Digest) -> Any:
        """Return the ActionResult message that the action cache has for an action, or None."""
        request = api.GetActionResultRequest(instance_name=self.instance, action_digest=action.message)

        def look_up() -> Any:
            return self.action_cache.GetActionResult(request, **self.quick_options)

        try:
            return self.call(look_up, expected=["NOT_FOUND"])
        except Refused:
            return None

    def execute(self, action: Digest) -> Any:
        """Run an action, whatever the cache holds, and return its ActionResult. Use this inside ``call``."""
        request = api.ExecuteRequest(instance_name=self.instance, action_digest=action.message, skip_cache_lookup=True)
        deadline = time.monotonic() + self.slow_options["timeout"]
        updates = self._execution.Execute(request, **self.slow_options)
        operation_name = ""
        while True:
            for operation in updates:
                operation_name = operation.name
                if operation.done:
                    return _result_of(operation)
            if not operation_name:
                raise Refused("UNAVAILABLE", "it did not answer a request to execute")
            # A server may stop sending updates before the action ends. We then ask for more.
            time.sleep(_POLL_PAUSE)
            seconds_left = max(deadline - time.monotonic(), 0)
            options = {**self.slow_options, "timeout": seconds_left}
            updates = self._execution.WaitExecution(api.WaitExecutionRequest(name=operation_name), **options)

    def without_token(self, text: str) -> str:
        """Take the token out of something that the server said."""
        if not self._token:
            return text
        return text.replace(self._token, "<token>")

    def warn(self, topic: str, message: str, fix: str) -> None:
        """Print a warning, unless this build has had one on the same topic."""
        with self._warning_lock:
            if topic in self._warned_topics:
                return
            self._warned_topics.add(topic)
        one_line = " ".join(self.without_token(message).split())
        self._notify(diagnostic("warning", one_line[:_MAX_WARNING_LENGTH], fix=fix))

    def close(self) -> None:
        """This also ends the requests that other threads wait for."""
        self.is_closed = True
        self._channel.close()


def _open_channel(endpoint: Endpoint) -> Any:
    target = f"dns:///{endpoint.address}"
    options = [
        ("grpc.max_receive_message_length", 64 << 20),
        ("grpc.initial_reconnect_backoff_ms", 100),
        # Without TLS, a proxy could read the token.
        ("grpc.enable_http_proxy", int(endpoint.uses_tls)),
    ]
    if endpoint.uses_tls:
        return grpc.secure_channel(target, grpc.ssl_channel_credentials(endpoint.certificates), options)
    return grpc.insecure_channel(target, options)


def _result_of(operation: Any) -> Any:
    check_status(operation.error)
    response = api.ExecuteResponse.FromString(operation.response.value)
    check_status(response.status)
    return response.result
