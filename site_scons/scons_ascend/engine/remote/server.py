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
#: The major version of the Remote Execution API that this client speaks.
_API_VERSION = 2
#: How often in a row a broken stream of updates is taken up again.
_MAX_BREAKS = 3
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
#: The failures of a stream that say nothing about the action behind it.
_BROKEN_STREAM = ("UNAVAILABLE", "INTERNAL", "UNKNOWN", "CANCELLED")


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
        if problem := _incompatibility(self.capabilities):
            self._give_up(problem)
            raise Unusable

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
                self._give_up(str(failure))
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
        breaks = 0
        while True:
            try:
                for operation in updates:
                    operation_name = operation.name
                    breaks = 0
                    if operation.done:
                        return _result_of(operation)
            except grpc.RpcError as error:
                breaks += 1
                if not operation_name or breaks > _MAX_BREAKS or error.code().name not in _BROKEN_STREAM:
                    raise
            if not operation_name:
                raise Refused("UNAVAILABLE", "it did not answer a request to execute")
            # The updates may end or break off while the action goes on. We then ask for more.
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

    def _give_up(self, reason: str) -> None:
        self.warn("lost", f"giving up on {self.url}: {reason}", "The build goes on without it.")
        self.close()


def _incompatibility(capabilities: Any) -> str:
    """Say why this client cannot use a server. What a server leaves unsaid is taken to fit."""
    lowest = capabilities.low_api_version.major
    highest = capabilities.high_api_version.major
    if highest and not lowest <= _API_VERSION <= highest:
        return f"it speaks versions {lowest} to {highest} of the Remote Execution API, and we need {_API_VERSION}"
    cache = capabilities.cache_capabilities
    # The protocol has renamed its list of digest functions, and kept the field's number.
    functions = getattr(cache, cache.DESCRIPTOR.fields_by_number[1].name)
    if functions and api.DigestFunction.SHA256 not in functions:
        return "it does not take SHA-256 digests, which are the only ones that we make"
    return ""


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
    try:
        check_status(response.status)
    except Refused as failure:
        if failure.code in _TEMPORARY_FAILURES:
            raise
        # This status is about one action, such as its time limit. The server may well run the others.
        raise Unusable(str(failure)) from None
    return response.result
