"""Taking turns for the machine's NPUs, among all checks and tests of one user."""

from __future__ import annotations

import fcntl
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from scons_ascend.errors import AscendError

#: Set during a turn. A check that a test starts, or the other way round, must not wait for its own parent.
_HAS_TURN = "SCONS_ASCEND_HAS_DEVICE"


@contextmanager
def device_turn() -> Iterator[None]:
    """Wait for the devices that this process sees, and hold them. Linux frees them even if the process is killed."""
    if _HAS_TURN in os.environ:
        yield
        return
    with ExitStack() as held:
        for device in _devices():
            descriptor = _open_lock_file(device)
            held.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        os.environ[_HAS_TURN] = "1"
        held.callback(os.environ.pop, _HAS_TURN, None)
        yield


def _devices() -> list[int]:
    """They are in one order for everyone, so that two who need the same ones cannot wait for each other."""
    numbers = re.findall(r"[0-9]{1,9}", os.environ.get("ASCEND_RT_VISIBLE_DEVICES", ""))
    return sorted(set(map(int, numbers))) or [0]


def _open_lock_file(device: int) -> int:
    path = os.path.join(tempfile.gettempdir(), f"scons-ascend-{os.getuid()}-device-{device}.lock")
    try:
        return os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
    except OSError as error:
        fix = "Remove it, or set TMPDIR to another folder."
        raise AscendError(f"cannot open {path}, to take turns for the NPU: {error.strerror}", fix=fix) from None
