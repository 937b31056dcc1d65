"""The files of the local cache: writing, listing and removing them while other builds do the same.

Each file has a checksum and gets its name by one rename. Nothing is locked, which also suits NFS.

The file 'size' has lines with the numbers of bytes that builds have written. A line that starts with '=' has the
total that the last pruning left. A build adds these up, so it seldom has to list the whole cache.
"""

import os
import re
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from scons_ascend.engine.records import FORMAT, with_checksum
from scons_ascend.errors import diagnostic

#: The path of a file that a cache of any format has written, from the top of the cache.
_OUR_FILE = r"v\d+/(shared|[0-9a-f]{2}/[0-9a-f]{64})/[0-9a-f]{64}(\.[0-9a-f]{32}\.tmp)?"
_WRITE_TRIES = 3
_MAX_SIZE_LINES = 100_000
#: A build that is killed leaves at most this many bytes out of the count.
_MAX_UNCOUNTED = 1 << 20
#: The permission bits that a file takes from the top folder: all but those to execute.
_FILE_PERMISSIONS = 0o666


class CacheFile(NamedTuple):
    last_used: float
    size: int
    path: str

    @property
    def is_temporary(self) -> bool:
        return self.path.endswith(".tmp")

    @property
    def is_entry(self) -> bool:
        folder_name = os.path.basename(os.path.dirname(self.path))
        return not self.is_temporary and folder_name != "shared"


class CacheFolder:
    def __init__(self, top: str, notify: Callable[[str], None]) -> None:
        self._top = top
        self._notify = notify
        #: The folder for the files of today's format.
        self.current = f"{top}/v{FORMAT}"
        self._size_file = f"{self.current}/size"
        #: The first failure to write. It is reported once.
        self.problem = ""
        self.has_grown = False
        self._uncounted = 0
        self._counting = threading.Lock()

    def files(self) -> Iterator[CacheFile]:
        """Yield the files that a cache wrote, and no others."""
        for name in _names_in(self._top):
            if not re.fullmatch(r"v\d+", name):
                continue
            for folder, _, _ in os.walk(f"{self._top}/{name}"):
                for file in files_in(folder):
                    if re.fullmatch(_OUR_FILE, file.path.removeprefix(f"{self._top}/")):
                        yield file

    def write(self, path: str, body: bytes) -> None:
        """Write a file with a checksum, or raise OSError."""
        data = with_checksum(body)
        for attempt in range(1, _WRITE_TRIES + 1):
            try:
                self._write_once(path, data)
                break
            except FileNotFoundError:
                # Another build may prune the folder, or the file, before it is in place.
                if attempt == _WRITE_TRIES:
                    raise
        self.has_grown = True
        with self._counting:
            self._uncounted += len(data)
        if self._uncounted > _MAX_UNCOUNTED:
            self.count_writes()

    def count_writes(self) -> None:
        """Add what this build has written to the file 'size'."""
        with self._counting:
            if self._uncounted:
                self._add_size_line(str(self._uncounted))
            self._uncounted = 0

    def mark_used(self, path: str) -> None:
        with suppress(OSError):
            os.utime(path)

    def remove(self, path: str) -> bool:
        """Remove a file, and its folder if that is then empty. Tell whether the file is gone."""
        try:
            os.unlink(path)
        except FileNotFoundError:
            return True
        except OSError as error:
            self.warn(error)
            return False
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))
        return True

    def warn(self, error: OSError) -> None:
        if self.problem:
            return
        self.problem = f"cannot write to the cache in {self._top}: {error.strerror}"
        fix = "The build continues. Fix the folder, or pass cache_dir= or cache=disable."
        self._notify(diagnostic("warning", self.problem, fix=fix))

    def counted_size(self) -> int | None:
        """Add up the file 'size'. Return None if the files have to be counted again."""
        try:
            with open(self._size_file) as file:
                text = file.read()
            sizes = [int(word) for word in text.replace("=", "").split()]
        except (OSError, ValueError):
            return None
        has_total = "=" in text
        if not has_total or len(sizes) > _MAX_SIZE_LINES:
            return None
        return sum(sizes)

    def restart_count(self) -> None:
        with suppress(OSError):
            os.unlink(self._size_file)

    def add_total_to_count(self, total: int) -> None:
        self._add_size_line(f"={total}")

    def _add_size_line(self, line: str) -> None:
        with suppress(OSError), open(self._size_file, "ab", buffering=0) as file:
            if file.tell() == 0:
                _try_chmod(self._size_file, os.stat(self._top).st_mode & _FILE_PERMISSIONS)
            file.write(f"{line}\n".encode())

    def _write_once(self, path: str, data: bytes) -> None:
        temporary = f"{path}.{os.urandom(16).hex()}.tmp"
        try:
            folder_mode = self._make_folder(os.path.dirname(path))
            with open(temporary, "wb") as file:
                _try_chmod(temporary, folder_mode & _FILE_PERMISSIONS)
                file.write(data)
            os.replace(temporary, path)
        except OSError:
            with suppress(OSError):
                os.unlink(temporary)
            raise

    def _make_folder(self, folder: str) -> int:
        """Give a new folder the permissions of the top folder, whatever the umask is. Return them."""
        if folder == self._top:
            os.makedirs(folder, 0o750, exist_ok=True)
            return self._folder_mode()
        parent = os.path.dirname(folder)
        mode = self._folder_mode() if os.path.isdir(parent) else self._make_folder(parent)
        with suppress(FileExistsError):
            os.mkdir(folder)
            _try_chmod(folder, mode)
        return mode

    def _folder_mode(self) -> int:
        return stat.S_IMODE(os.stat(self._top).st_mode) & ~stat.S_ISVTX


def files_in(folder: str) -> list[CacheFile]:
    """List the regular files in one folder. A folder that cannot be read has none."""
    files = []
    for name in _names_in(folder):
        path = f"{folder}/{name}"
        try:
            status = os.lstat(path)
        except OSError:
            continue
        if stat.S_ISREG(status.st_mode):
            files.append(CacheFile(last_used=status.st_mtime, size=status.st_size, path=path))
    return files


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _try_chmod(path: str, mode: int) -> None:
    with suppress(OSError):
        os.chmod(path, mode)
