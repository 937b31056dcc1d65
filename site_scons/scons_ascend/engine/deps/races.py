"""Noticing what changed while a step ran. Nobody can then say which content went into its output."""

from __future__ import annotations

import math
import os
import stat
import time
from collections.abc import Callable, Collection, Iterable, Sequence
from operator import attrgetter

_SECOND = 1_000_000_000
_STAMP = attrgetter("st_ino", "st_ctime_ns")


class Start:
    """The moment at which a step began, by the file system's clock. ``out`` is the folder that the build writes."""

    def __init__(self, stamp: int, out: str) -> None:
        self._stamp = stamp
        self._out = f"{out}/"

    def written_since(self, paths: Collection[str]) -> str:
        """Return a file that has since been written, removed, or reached by another way."""
        for path in paths:
            try:
                status = os.lstat(path)
                stamps = (status.st_ctime_ns, *([os.stat(path).st_ctime_ns] if stat.S_ISLNK(status.st_mode) else ()))
            except OSError:
                return path
            if any(self._is_later(stamp, path) for stamp in stamps):
                return path
        return next(filter(self._was_replaced, _folders_above(paths)), "")

    def removed_since(self, paths: Iterable[str]) -> str:
        """Return an absent file that may have been there. Only the time of its folder can tell."""
        # Other steps write in the build folder all the time, and those that this one reads from have ended.
        for path in (path for path in paths if not path.startswith(self._out) and not os.path.exists(path)):
            folder = os.path.dirname(path)
            while folder and not os.path.isdir(folder):
                folder = os.path.dirname(folder)
            try:
                if self._is_later(os.stat(folder or ".").st_mtime_ns, path):
                    return path
            except OSError:
                return path
        return ""

    def _was_replaced(self, folder: str) -> bool:
        try:
            status = os.lstat(folder)
        except OSError:
            return True
        # Renaming a folder into place moves its ctime and not its mtime; writing in it moves both.
        # Outside the project that proves nothing, as an overlay file system does the same to the folders above a write.
        was_renamed = folder[0] != "/" and status.st_ctime_ns != status.st_mtime_ns
        return (was_renamed or stat.S_ISLNK(status.st_mode)) and self._is_later(status.st_ctime_ns, folder)

    def _is_later(self, stamp: int, path: str) -> bool:
        # A stamp in whole seconds may hide a later write, except to a file that this build made before the step.
        if stamp % _SECOND == 0 and not path.startswith(self._out):
            stamp += _SECOND - 1
        # One from the future comes from another machine's clock.
        return self._stamp < stamp < time.time_ns() + 2 * _SECOND


class StatSnapshot:
    """The headers from outside the project that many steps read. While it is intact, one stat each vouches for them."""

    def __init__(self, paths: Sequence[str], look: Callable[[str], os.stat_result | None]) -> None:
        self.statuses = {path: look(path) for path in paths}
        self._stamps = [status and _STAMP(status) for status in self.statuses.values()]
        by_age = sorted(paths, key=lambda path: status.st_ctime_ns if (status := self.statuses[path]) else math.inf)
        #: If any of the files was written after a given moment, or a way to them changed, one of these shows it.
        self.witnesses = {*{os.path.dirname(path): path for path in by_age}.values(), *filter(os.path.islink, paths)}
        #: For each kept answer about these files, the other paths that it rests on.
        self.surroundings: dict[str, set[str]] = {}

    def is_intact(self) -> bool:
        try:
            return self._stamps == list(map(_STAMP, map(os.stat, self.statuses)))
        except OSError:
            return False


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return {folder for folder in folders if os.path.basename(folder) not in (".", "..")}
