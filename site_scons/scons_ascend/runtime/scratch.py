"""The scratch folder of a kernel, a package or a program."""

from __future__ import annotations

import shutil
import tempfile
import weakref
from functools import cached_property
from pathlib import Path


class WithScratchFolder:
    @cached_property
    def folder(self) -> Path:
        """An empty folder for the caller's files. Unless another one is assigned, it is removed with this object."""
        folder = tempfile.mkdtemp(prefix="scons-ascend-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return Path(folder)
