"""What the items of a generator's 'outputs' stand for."""

from __future__ import annotations

import os

from scons_ascend.files import globs


def covers(output: str, file: str) -> bool:
    """Tell whether an item, which is a file, a folder or a glob, stands for a file in the generator's folder."""
    output = os.path.normpath(output)
    return file.startswith(f"{output}/") or globs.matches_across_folders(file, output)
