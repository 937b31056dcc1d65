"""Writing a file that an editor watches."""

from __future__ import annotations

import os
from pathlib import Path

from scons_ascend.errors import AscendError, Position
from scons_ascend.files.io import write_atomically
from scons_ascend.files.ownership import Folder


def write_if_changed(path: str, text: str, within: str = os.curdir) -> None:
    """Leave an equal file alone, since editors reload what is written.

    Keep the file's mode, and keep a link, which must not lead out of the folder ``within``.
    """
    data = text.encode("utf-8", "surrogateescape")
    exists = os.path.exists(path)
    if exists and Path(path).read_bytes() == data:
        return
    real_path = os.path.realpath(path)
    folder = Folder(within)
    if not folder.surrounds(path):
        message = f"a link leads from here to {real_path}, which is outside {folder.root}"
        raise AscendError(message, Position(os.path.normpath(path), 1), "Put a copy in the place of that link.")
    if not exists:
        write_atomically(real_path, data)
        return
    mode = os.stat(path).st_mode
    write_atomically(real_path, data)
    os.chmod(path, mode)
