"""One build at a time in a build folder."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from scons_ascend.errors import AscendError


@contextmanager
def locked(build_dir: str, say: Callable[[str], None]) -> Iterator[None]:
    """The kernel drops the lock when its holder dies, so a killed build leaves none behind."""
    try:
        os.makedirs(f"{build_dir}/.state", exist_ok=True)
        descriptor = os.open(f"{build_dir}/.state/lock", os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        raise AscendError(f"cannot write to {build_dir}: {error.strerror}", fix="Choose another build_dir=.") from None
    try:
        # Some network file systems have no locks. Records and outputs still arrive whole there.
        with suppress(OSError):
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"ascend: waiting for another build in {build_dir}")
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
