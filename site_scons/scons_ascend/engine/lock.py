"""One build at a time in a build folder."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from scons_ascend.errors import AscendError


@contextmanager
def locked(build_dir: str, say: Callable[[str], None]) -> Iterator[None]:
    """Hold the build folder's lock. Linux releases it when its process ends, even by a kill."""
    descriptor = _open_lock_file(build_dir)
    try:
        # Some network file systems have no locks. Records and outputs are still written whole there.
        with suppress(OSError):
            if not _try_to_lock(descriptor):
                say(f"ascend: waiting for another build in {build_dir}")
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _open_lock_file(build_dir: str) -> int:
    try:
        os.makedirs(f"{build_dir}/.state", exist_ok=True)
        return os.open(f"{build_dir}/.state/lock", os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        message = f"cannot write to {build_dir}: {error.strerror}"
        raise AscendError(message, fix="Choose another build_dir=.") from None


def _try_to_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
