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
        """Return a file that has since been written or removed, or a folder above one that has been replaced."""
        for path in paths:
            if self._was_written(path):
                return path
        for folder in _folders_above(paths):
            if self._was_replaced(folder):
                return folder
        return ""

    def removed_since(self, paths: Iterable[str]) -> str:
        """Return an absent file that may have been there. Only the time of its folder can tell."""
        for path in paths:
            # Other steps write in the build folder all the time, and those that this one reads from have ended.
            if path.startswith(self._out) or os.path.exists(path):
                continue
            try:
                folder_status = os.stat(_nearest_folder(path))
            except OSError:
                return path
            if self._is_later(folder_status.st_mtime_ns, path):
                return path
        return ""

    def _was_written(self, path: str) -> bool:
        try:
            status = os.lstat(path)
            if self._is_later(status.st_ctime_ns, path):
                return True
            return stat.S_ISLNK(status.st_mode) and self._is_later(os.stat(path).st_ctime_ns, path)
        except OSError:
            return True

    def _was_replaced(self, folder: str) -> bool:
        try:
            status = os.lstat(folder)
        except OSError:
            return True
        # Renaming a folder into place moves its ctime and not its mtime; writing in it moves both.
        # Outside the project that proves nothing, as an overlay file system does the same to the folders above a write.
        was_renamed = not os.path.isabs(folder) and status.st_ctime_ns != status.st_mtime_ns
        if was_renamed or stat.S_ISLNK(status.st_mode):
            return self._is_later(status.st_ctime_ns, folder)
        return False

    def _is_later(self, stamp: int, path: str) -> bool:
        # A stamp in whole seconds may hide a later write, except to a file that this build made before the step.
        if stamp % _SECOND == 0 and not path.startswith(self._out):
            stamp += _SECOND - 1
        # A stamp from the future comes from another machine's clock.
        return self._stamp < stamp < time.time_ns() + 2 * _SECOND


class StatSnapshot:
    """The status of the external headers that many steps read. One stat of each shows whether it still holds."""

    def __init__(self, paths: Sequence[str], refresh: Callable[[str], os.stat_result | None]) -> None:
        self._checked_at = time.monotonic_ns()
        self.statuses = {path: refresh(path) for path in paths}
        self._encoded_paths = [os.fsencode(path) for path in self.statuses]
        self._stamps = [status and _STAMP(status) for status in self.statuses.values()]
        #: The newest file of each folder, and every link.
        #: If any file was written after a given moment, or its folder was replaced, one of these shows it.
        self.representatives = {*self._newest_of_each_folder(), *_links_among(self.statuses)}
        #: For each memoized answer about these files, the other paths that it depends on.
        self.other_inputs: dict[str, set[str]] = {}

    def held_after(self, moment: int) -> bool:
        """Tell whether it held at some time after a moment of the monotonic clock.

        Steps that end together share one check, so the check does not limit a machine with many processors.
        """
        if self._checked_at > moment:
            return True
        now = time.monotonic_ns()
        try:
            if self._stamps != list(map(_STAMP, map(os.stat, self._encoded_paths))):
                return False
        except OSError:
            return False
        self._checked_at = now
        return True

    def _newest_of_each_folder(self) -> Iterable[str]:
        newest = {}
        for path in sorted(self.statuses, key=self._change_time):
            folder, _, _ = path.rpartition("/")
            newest[folder] = path
        return newest.values()

    def _change_time(self, path: str) -> float:
        status = self.statuses[path]
        if status is None:
            return math.inf
        return status.st_ctime_ns


def _links_among(paths: Collection[str]) -> list[str]:
    """A folder's listing tells which of its entries are links, with no system call for each."""
    links = []
    for folder in {path.rpartition("/")[0] for path in paths}:
        try:
            with os.scandir(f"{folder}/") as entries:
                links += [entry.path for entry in entries if entry.is_symlink() and entry.path in paths]
        except OSError:
            links += [path for path in paths if path.startswith(f"{folder}/")]
    return links


def _nearest_folder(path: str) -> str:
    """Return the innermost folder above a path that exists."""
    folder = os.path.dirname(path)
    while folder and not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    return folder or "."


def _folders_above(paths: Iterable[str]) -> set[str]:
    folders: set[str] = set()
    for path in paths:
        folder = path.rpartition("/")[0]
        while folder and folder not in folders:
            folders.add(folder)
            folder = folder.rpartition("/")[0]
    return {folder for folder in folders if os.path.basename(folder) not in (".", "..")}
