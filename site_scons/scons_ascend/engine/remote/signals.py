"""Hearing of Ctrl-C. SCons takes the signal and waits for running steps, and a worker never gets it."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable

_STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def on_interruption(react: Callable[[], None]) -> Callable[[], None]:
    """Have another thread call ``react``, whatever handlers are set. Return a function that ends the watch."""
    if threading.current_thread() is not threading.main_thread():
        return lambda: None
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    before = signal.set_wakeup_fd(writing)

    def listen() -> None:
        with open(reading, "rb", buffering=0) as pipe:
            while number := pipe.read(1):
                if number[0] in _STOPPING:
                    react()

    def end() -> None:
        signal.set_wakeup_fd(before)
        os.close(writing)

    threading.Thread(target=listen, daemon=True).start()
    return end
