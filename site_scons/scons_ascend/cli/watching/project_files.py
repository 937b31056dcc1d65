"""Judging by its name whether a build could read a file."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from scons_ascend.rules.common.sources import HEADER_SUFFIXES

#: What editors, Python, git and SCons itself leave among the sources.
_SCRATCH_NAME = re.compile(r"\..*|.*~|#.*#|.*___jb_..._+|__pycache__")
_SUFFIXES = (*HEADER_SUFFIXES, ".c", ".cc", ".cce", ".cpp", ".cxx", ".asc", ".ll", ".mlir", ".py", ".yaml", ".yml")
_SCRIPT_NAMES = ("sconstruct", "sconscript", "cmakelists.txt")


def is_scratch_name(name: str) -> bool:
    return _SCRATCH_NAME.fullmatch(name) is not None


def possible_inputs(root: str, build_folder: str) -> Iterator[str]:
    """Yield the project's folders, and the sources, scripts and manifests in them."""
    for folder, subfolders, files in os.walk(root):
        is_virtual_environment = "pyvenv.cfg" in files and folder != root
        if folder == build_folder or is_virtual_environment:
            subfolders.clear()
            continue
        subfolders[:] = [name for name in subfolders if not is_scratch_name(name)]
        yield folder
        for name in files:
            is_readable_kind = name.endswith(_SUFFIXES) or name.lower() in _SCRIPT_NAMES
            if is_readable_kind and not is_scratch_name(name):
                yield os.path.join(folder, name)
