"""One build of ``watch``, in a process that is started before it is needed."""

from __future__ import annotations

import json
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from scons_ascend.files.looked_at import LookedAt

#: Ctrl-C in a terminal reaches the build too. It gets this long to end before it is sent a signal of our own.
_SECONDS_TO_END_BY_ITSELF = 0.5


class Outcome(NamedTuple):
    status: int
    looked_at: LookedAt


class BuildProcess:
    """scons/standby.py is the other side."""

    def __init__(self, root: str, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self._socket, their_socket = socket.socketpair()
        self._has_begun = False
        descriptor = their_socket.fileno()
        argv = [sys.executable, "-m", "scons_ascend.scons.standby", str(descriptor), *arguments]
        with their_socket:
            self._process = subprocess.Popen(argv, cwd=root, env=environment, pass_fds=[descriptor])

    def build(self) -> Outcome:
        self._has_begun = True
        looked_at = LookedAt(looks={}, also_read=[], build_folder="")
        # A process that was killed leaves no reply, or half of one. Its status then says that it failed.
        with suppress(ConnectionError, ValueError), self._socket.makefile("rb") as reply:
            self._socket.sendall(b"\n")
            looked_at = LookedAt(*json.load(reply))
        return Outcome(status=self._process.wait(), looked_at=looked_at)

    def close(self) -> None:
        """Return once the process has ended. A running build passes the signal on to its commands."""
        self._socket.close()
        if self._has_begun:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_END_BY_ITSELF)
        self._process.terminate()
        self._process.wait()


@contextmanager
def build_process(root: str, arguments: Sequence[str], environment: Mapping[str, str]) -> Iterator[BuildProcess]:
    """Start a process that has ended when the block is left, even if a signal comes while it is being started."""
    with ExitStack() as on_exit:
        # The process inherits this mask, and lifts it when it begins to build.
        old_mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
        try:
            process = BuildProcess(root, arguments, environment)
            on_exit.callback(process.close)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, old_mask)
        yield process
