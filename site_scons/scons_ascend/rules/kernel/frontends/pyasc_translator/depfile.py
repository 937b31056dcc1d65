"""Listing the files that a translation has read."""

from __future__ import annotations

import os
import re
import sys
import sysconfig

from .places import shown_path


def write_depfile(path: str) -> None:
    escaped_names = []
    for name in _imported_files():
        escaped = re.sub(r"([ \t#])", r"\\\1", name)
        escaped_names.append(escaped.replace("$", "$$"))
    with open(path, "wb") as file:
        file.write(os.fsencode(f"kernel: {' '.join(escaped_names)}\n"))


def _imported_files() -> list[str]:
    """List the user's modules and pyasc's. Those of Python itself and of NumPy do not affect the text."""
    files = set()
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        # This reads __dict__, because getattr could make a lazy module load itself.
        path = getattr(module, "__dict__", {}).get("__file__")
        if package in ("numpy", "__main__") or not isinstance(path, str):
            continue
        if os.path.isfile(path) and not _is_standard_library(path):
            files.add(shown_path(path))
    return sorted(files)


def _is_standard_library(path: str) -> bool:
    # Installed packages may lie inside the folder of the standard library.
    if "/site-packages/" in path or "/dist-packages/" in path:
        return False
    return path.startswith((sysconfig.get_path("stdlib") + "/", sysconfig.get_path("platstdlib") + "/"))
