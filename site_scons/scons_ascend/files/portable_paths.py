"""Writing paths so that they mean the same wherever the project, toolkit and build folder are."""

from __future__ import annotations

import re
from functools import lru_cache

#: What may stand just before a path in a command or in a compiler's message.
_BEFORE_A_PATH = (
    r"(?:"
    r"[=:,;@\s'\"`\u2018(<\[]"  # a separator, a quote or a bracket
    r"|(?<![^\s,])-(?:[ILBT]|i(?:system|quote|dirafter|nclude))"  # a flag such as -I
    r"|\x1b\[[0-9;]*[mK]"  # a colour code
    r")\Z"
)
#: How many characters before a path are searched for one of those.
_LOOK_BACK = 24
#: A folder's name ends at a slash, a separator, a quote, a colour code or the end of the text.
_END_OF_A_NAME = r"(?![^/=:,;\s'\"\x1b])"


class PortablePaths:
    """Converts between real paths and portable ones, such as ``<project>/add.cpp``."""

    def __init__(self, folders: dict[str, str]) -> None:
        """``folders`` gives the real folder for each name."""
        self.folders = {name: folder for name, folder in folders.items() if folder != "/"}
        self._placeholders = {folder: f"<{name}>" for name, folder in self.folders.items()}
        # The longest is tried first, because one folder may lie inside another.
        longest_first = sorted(self._placeholders, key=len, reverse=True)
        any_folder = "|".join(map(re.escape, longest_first))
        any_name = "|".join(self.folders)
        self._folder_regex = re.compile(f"(?:{any_folder}){_END_OF_A_NAME}")
        self._placeholder_regex = re.compile(f"<(?P<name>{any_name})>")
        #: Replaces the folders in a text by placeholders. It is cached, as steps share most arguments.
        self.portable = lru_cache(maxsize=4096)(self._portable)

    def _portable(self, text: str) -> str:
        if "/" not in text:
            return text
        return self._folder_regex.sub(self._placeholder_for, text)

    def real(self, text: str) -> str:
        """Replace the placeholders in a text by their folders."""
        if "<" not in text:
            return text
        return self._placeholder_regex.sub(self._folder_for, text)

    def shown(self, path: str) -> str:
        """Return a path, real or portable, as the user would type it."""
        project = self.folders.get("project", "")
        return self.real(path).removeprefix(f"{project}/")

    def _placeholder_for(self, match: re.Match[str]) -> str:
        folder = match.group()
        start = match.start()
        if start == 0 or re.compile(_BEFORE_A_PATH).search(match.string, max(start - _LOOK_BACK, 0), start):
            return self._placeholders[folder]
        # No path starts here. A project in /src has nothing to do with /usr/src or kernels/src.
        return folder

    def _folder_for(self, match: re.Match[str]) -> str:
        return self.folders[match["name"]]
