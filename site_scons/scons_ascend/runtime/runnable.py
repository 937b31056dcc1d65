"""What a kernel, a package and a program have in common."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path


class Runnable:
    def __init__(self, name: str) -> None:
        self.name = name
        self.launches = 0
        #: Environment variables for the processes that run it, on top of those of this process.
        self.variables: dict[str, str] = {}

    @cached_property
    def folder(self) -> Path:
        """An empty folder for the caller's files. Unless another one is assigned, it is removed with this object."""
        folder = tempfile.mkdtemp(prefix="scons-ascend-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
