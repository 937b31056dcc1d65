"""Repeating the linker's search for libraries, to learn which files would have been found had they existed."""

import os
from collections.abc import Iterable, Iterator, Sequence

#: In each folder, -l prefers the first of these.
_SUFFIXES = (".so", ".a")


def places_tried(read: Iterable[str], search: Sequence[str]) -> list[str]:
    """Return the paths at which a linker looks before it comes to the files that it read."""
    real_search = [os.path.realpath(folder) for folder in search]
    tried: list[str] = []
    for path in read:
        folder, name = os.path.split(path)
        real_folder = os.path.realpath(folder)
        if real_folder in real_search:
            position = real_search.index(real_folder)
            tried += _places_before(name, search[:position], search[position])
        elif name.endswith(_SUFFIXES) and _is_in_system(real_folder):
            # The linker has folders of its own, which it searches last.
            tried += _places_before(name, search, folder)
    return list(dict.fromkeys(tried))


def _is_in_system(folder: str) -> bool:
    return folder.startswith(("/usr/", "/lib"))


def _places_before(name: str, earlier_folders: Sequence[str], own_folder: str) -> Iterator[str]:
    spellings = [name]
    stem, suffix = os.path.splitext(name)
    if suffix in _SUFFIXES:
        spellings = [stem + each for each in _SUFFIXES]
    for folder in earlier_folders:
        for spelling in spellings:
            yield os.path.join(folder, spelling)
    for spelling in spellings[: spellings.index(name)]:
        yield os.path.join(own_folder, spelling)
