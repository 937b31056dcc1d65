"""What the items of a generator's 'outputs' stand for."""

from __future__ import annotations

import fnmatch
import os


def covers(output: str, file: str) -> bool:
    """Tell whether an item, which is a file, a folder or a glob, stands for a file in the generator's folder."""
    output = os.path.normpath(output)
    if file == output or file.startswith(f"{output}/"):
        return True
    return fnmatch.fnmatch(file, output.replace("**/", "*"))
