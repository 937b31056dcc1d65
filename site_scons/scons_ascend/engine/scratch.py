"""The private folders in which steps write, until their outputs are put in place."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scons_ascend.files.ownership import Folder


class ScratchFolders:
    """Making and removing a folder is a large part of a cached step's cost, so later steps use it again."""

    def __init__(self, parent: str, owner: Folder) -> None:
        self._parent = parent
        self._owner = owner
        #: Several threads use this list, which is safe for pop and append.
        self._idle: list[str] = []

    @contextmanager
    def lend(self) -> Iterator[str]:
        """Yield an empty folder. After a failure it is not used again, since a process may still write there."""
        folder = self._take()
        try:
            yield folder
        except BaseException:
            self._remove(folder)
            raise
        self._take_back(folder)

    def close(self) -> None:
        while self._idle:
            self._remove(self._idle.pop())

    def _take(self) -> str:
        try:
            folder = self._idle.pop()
        except IndexError:
            folder = f"{self._parent}/{os.urandom(8).hex()}"
        if os.path.isdir(folder):
            # The folder's time is the start of the step.
            os.utime(folder)
        else:
            os.makedirs(folder)
        return folder

    def _take_back(self, folder: str) -> None:
        try:
            self._owner.empty_private(folder)
        except OSError:
            self._remove(folder)
        else:
            self._idle.append(folder)

    def _remove(self, folder: str) -> None:
        # The next build removes what is left.
        with suppress(OSError):
            self._owner.remove_private(folder)
