"""Noticing the signals that stop a build. SCons handles them by waiting for the running steps, and tells no step."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def on_interruption(react: Callable[[int], None]) -> Callable[[], None]:
    """Have another thread give each signal to ``react``, whatever handlers are set. Return how to end this."""
    if threading.current_thread() is not threading.main_thread():
        # Only the main thread may change how signals are delivered.
        return lambda: None
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    # Python now writes the number of each signal into the pipe, as one byte.
    previous_descriptor = signal.set_wakeup_fd(write_end)

    def watch() -> None:
        with open(read_end, "rb", buffering=0) as pipe:
            while byte := pipe.read(1):
                if ord(byte) in _STOP_SIGNALS:
                    react(ord(byte))

    def stop_watching() -> None:
        signal.set_wakeup_fd(previous_descriptor)
        os.close(write_end)

    threading.Thread(target=watch, daemon=True).start()
    return stop_watching
