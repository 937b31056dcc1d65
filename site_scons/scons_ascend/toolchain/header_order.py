"""The order in which a compiler searches for headers, as it tells that itself.

A wrapper script, a variable or the compiler's own configuration may add folders. So the compiler is run with -v and
with one marker folder of each kind. Its list then shows where the folders of any real command will stand.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

#: The flags that add a folder. In a ``HeaderOrder``, each stands for all the folders that a command gives with it.
FOLDER_FLAGS = ("-iquote", "-I", "-isystem", "-idirafter")

_LIST = r'"\.\.\." search starts here:\n(?P<quoted>.*?)#include <\.\.\.>.*?\n(?P<angled>.*?)End of search list'
_MISSING_FOLDER = r'ignoring nonexistent directory "(.*)"'


class HeaderOrder(NamedTuple):
    #: Folders, and the flags of FOLDER_FLAGS. It is empty if the compiler does not tell.
    places: tuple[str, ...] = ()
    #: The folders that the compiler would search too, if they existed.
    missing: tuple[str, ...] = ()

    @property
    def own_folders(self) -> tuple[str, ...]:
        """The folders that are searched without any flag."""
        return tuple(place for place in self.places if place not in FOLDER_FLAGS)


class Markers:
    """Marker folders in a scratch folder."""

    def __init__(self, scratch: str) -> None:
        self._flag_of = {os.path.join(scratch, flag.lstrip("-")): flag for flag in FOLDER_FLAGS}
        #: The flags that make a compiler list its folders with the markers among them.
        self.flags = ["-v"]
        for folder, flag in self._flag_of.items():
            os.mkdir(folder)
            self.flags += [flag, folder]

    def order_in(self, printed: str) -> HeaderOrder:
        match = re.search(_LIST, printed, re.DOTALL)
        if not match:
            return HeaderOrder()
        folders = [line.strip() for line in (match["quoted"] + match["angled"]).splitlines()]
        if not self._flag_of.keys() <= set(folders):
            return HeaderOrder()
        places = tuple(self._flag_of.get(folder, folder) for folder in folders)
        return HeaderOrder(places, tuple(re.findall(_MISSING_FOLDER, printed)))


def filled(order: HeaderOrder, folders_after: Callable[[str], Sequence[str]]) -> list[str]:
    """Return the include path of a command, given its folders for each flag.

    A folder that comes by two ways is listed twice. The compiler keeps only one of them, and not always the first.
    """
    folders: list[str] = []
    for place in order.places:
        if place in FOLDER_FLAGS:
            folders += dict.fromkeys(folders_after(place))
        else:
            folders.append(place)
    return folders
