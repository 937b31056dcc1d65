"""Hashing values, and replacing files safely."""

from __future__ import annotations

import hashlib
import os
import stat
import threading
from contextlib import suppress


def digest_of(*parts: object) -> str:
    """Hash plain values by their ``repr``."""
    return hashlib.sha256(repr(parts).encode("utf-8", "backslashreplace")).hexdigest()


def read_bytes(path: str) -> bytes:
    """Return the content of a file. A buffer would only add system calls, and threads slow each other at each one."""
    with open(path, "rb", buffering=0) as file:
        return file.read()


def make_folder_for(path: str) -> None:
    """The folder is nearly always there, and looking is cheaper than trying to make it."""
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)


def write_atomically(path: str, *pieces: bytes) -> None:
    """Replace a file so that a reader, or a kill, finds the old content or the new."""
    temporary = f"{path}.{os.getpid()}.{threading.get_ident()}.tmp"
    make_folder_for(path)
    try:
        with open(temporary, "wb") as file:
            file.writelines(pieces)
        os.replace(temporary, path)
    except OSError:
        with suppress(OSError):
            os.unlink(temporary)
        raise


def is_executable(path: str) -> bool:
    """Go by the owner's bit. Unlike ``os.access``, that says the same for every user and on every file system."""
    return bool(os.stat(path).st_mode & stat.S_IXUSR)


def files_below(folder: str, prefix: str = "") -> dict[str, str]:
    """Return the files in a folder at any depth, sorted. Each goes by its path from there, after ``prefix``."""
    files = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            path = f"{parent}/{name}"
            if os.path.isfile(path):
                key = os.path.normpath(os.path.join(prefix, os.path.relpath(path, folder)))
                files[key] = path
    return dict(sorted(files.items()))
