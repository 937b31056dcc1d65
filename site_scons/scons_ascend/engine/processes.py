"""Ending the processes that steps have started, however deep, and also those that a killed build left behind.

Each carries its build's mark in a variable, which its children inherit. A process group would do less: it would take
the processes away from the terminal, and its number may be another's by the time of the next build.
"""

import os
import signal
import time
from contextlib import suppress

from scons_ascend.errors import AscendError
from scons_ascend.files.io import write_atomically

_VARIABLE = "SCONS_ASCEND_STARTED_BY"
_OWN_MARK = os.urandom(16).hex()
#: What every step adds to the variables of its commands.
MARK = {_VARIABLE: _OWN_MARK}

_SECONDS_TO_END = 10
_SECONDS_BETWEEN_LOOKS = 0.02


def take_over(mark_file: str) -> None:
    """End what the last build in a folder left running, and leave our own mark. The folder's lock must be held."""
    with suppress(OSError), open(mark_file, encoding="ascii", errors="replace") as file:
        _end_all(file.read())
    # A build that cannot write this fails at its first step, with a better message.
    with suppress(OSError):
        write_atomically(mark_file, _OWN_MARK.encode())


def hand_back(mark_file: str) -> None:
    """Note that the build has seen its commands end. A server that one of them started may then live on."""
    with suppress(OSError):
        os.unlink(mark_file)


def pass_on(signal_number: int) -> None:
    """Send a signal to every process that this build has started."""
    _send(signal_number, _processes_with(_OWN_MARK))


def _end_all(mark: str) -> None:
    deadline = time.monotonic() + _SECONDS_TO_END
    while process_ids := _processes_with(mark):
        if time.monotonic() > deadline:
            message = f"process {process_ids[0]} of a killed build is still running, and may write into this one"
            raise AscendError(message, fix="End it, and build again.")
        _send(signal.SIGKILL, process_ids)
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _send(signal_number: int, process_ids: list[int]) -> None:
    for process_id in process_ids:
        with suppress(OSError):
            os.kill(process_id, signal_number)


def _processes_with(mark: str) -> list[int]:
    assignment = f"{_VARIABLE}={mark}".encode()
    process_ids = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        # A process may have ended, or be another user's.
        with suppress(OSError), open(f"/proc/{name}/environ", "rb") as file:
            if assignment in file.read().split(b"\0"):
                process_ids.append(int(name))
    return process_ids
