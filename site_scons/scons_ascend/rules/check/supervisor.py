"""Run a command within a time limit, and leave none of its processes behind.

    python -m scons_ascend.rules.check.supervisor --seconds=N [--device] -- COMMAND...

This is a process of its own, so that the limit also holds for a check that hangs in native code, and so that a
signal to the build ends a wait for the device.
"""

from __future__ import annotations

import argparse
import ctypes
import os
import resource
import signal
import subprocess
import sys
from contextlib import nullcontext, suppress
from typing import NoReturn

from scons_ascend.errors import AscendError
from scons_ascend.rules.check.device_turn import device_turn

#: The exit status at the time limit, which is also that of timeout(1).
TIMED_OUT = 124

_SECONDS_FOR_LAST_WORDS = 2
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_CHILD_SUBREAPER = 36


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scons_ascend.rules.check.supervisor")
    parser.add_argument("--seconds", type=int, required=True)
    parser.add_argument("--device", action="store_true", help="wait for the NPU first, which does not count as time")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()

    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    try:
        with device_turn() if arguments.device else nullcontext():
            status = _run(arguments.command, arguments.seconds)
    except AscendError as error:
        print(error, file=sys.stderr)
        return 1
    if status < 0:
        _end_by_signal(-status)
    return status


def _stop(signal_number: int, _: object) -> NoReturn:
    sys.exit(128 + signal_number)


def _run(command: list[str], seconds: int) -> int:
    # A process whose parent ends now becomes our child, however deep it was started.
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
    try:
        child = subprocess.Popen(command)
        with suppress(subprocess.TimeoutExpired):
            return child.wait(seconds)
        # A check answers this signal with the line that it has reached.
        child.send_signal(signal.SIGALRM)
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_FOR_LAST_WORDS)
        return TIMED_OUT
    finally:
        _end_descendants()


def _end_descendants() -> None:
    while children := _children():
        for process_id in children:
            try:
                os.kill(process_id, signal.SIGKILL)
            except PermissionError:
                # It runs as another user, as under sudo, so it is beyond our reach.
                return
        for process_id in children:
            os.waitpid(process_id, 0)


def _children() -> list[int]:
    own_line = f"\nPPid:\t{os.getpid()}\n".encode()
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        # A process may have ended meanwhile.
        with suppress(OSError), open(f"/proc/{name}/status", "rb") as file:
            if own_line in file.read():
                children.append(int(name))
    return children


def _end_by_signal(number: int) -> None:
    """End as the command did, so that the build can name the signal."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


if __name__ == "__main__":
    sys.exit(main())
