"""Writing a file that an editor watches."""

from __future__ import annotations

import os
from pathlib import Path

from scons_ascend.files.io import write_atomically


def write_if_changed(path: str, text: str) -> None:
    """Leave an equal file alone, since editors reload what is written. Keep a link and the file's mode."""
    data = text.encode("utf-8", "surrogateescape")
    real_path = os.path.realpath(path)
    try:
        old_data = Path(path).read_bytes()
    except FileNotFoundError:
        write_atomically(real_path, data)
        return
    if old_data != data:
        mode = os.stat(path).st_mode
        write_atomically(real_path, data)
        os.chmod(path, mode)
