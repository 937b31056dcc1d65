"""Finding the files that an include may lead to, before any compiler has run."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scons_ascend.formats.cxx.includes import Include


class Folder(NamedTuple):
    """A folder of the include path."""

    path: str
    #: Whether every compile of the target searches it. Only then does a header in it hide later ones.
    certain: bool


def find_headers(include: Include, asker: str, search: Sequence[Folder], exists: Callable[[str], bool]) -> list[str]:
    """Return each file that an include in the file ``asker`` may lead to."""
    folders = list(search)
    if include.quoted:
        folders.insert(0, Folder(os.path.dirname(asker), certain=True))
    found = []
    for folder in folders:
        path = resolved(os.path.join(folder.path, include.name))
        if exists(path):
            found.append(path)
            if folder.certain and not include.is_next:
                break
    return found


def resolved(path: str) -> str:
    """Take the dots out of a path. After a link, '..' leads to the parent of where the link points."""
    plain = os.path.normpath(path)
    if "/../" not in path:
        return plain
    real = os.path.realpath(path)
    if real == os.path.realpath(plain):
        return plain
    if os.path.isabs(path):
        return real
    return os.path.relpath(real)
