"""Writing paths so that they mean the same wherever the project, toolkit and build folder are."""

from __future__ import annotations

import re
from functools import lru_cache

#: A separator, a flag such as -I, or a colour code.
_BEFORE_A_PATH = re.compile(
    r"(?:[=:,;@\s'\"`\u2018(<\[]|(?<![^\s,])-(?:[ILBT]|i(?:system|quote|dirafter|nclude))|\x1b\[[0-9;]*[mK])\Z"
)


class PortablePaths:
    def __init__(self, folders: dict[str, str]) -> None:
        self.folders = {name: folder for name, folder in folders.items() if folder != "/"}
        self._names = {folder: f"<{name}>" for name, folder in self.folders.items()}
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._real = re.compile(rf"(?:{longest_first})(?![^/=:,;\s'\"\x1b])")
        self._portable = re.compile(rf"<({'|'.join(self.folders)})>")
        #: Writes the roots in a text by their names. Most arguments recur in every step, hence the cache.
        self.portable = lru_cache(maxsize=4096)(self._portable_text)

    def _portable_text(self, text: str) -> str:
        return self._real.sub(self._name, text) if "/" in text else text

    def real(self, text: str) -> str:
        return self._portable.sub(lambda match: self.folders[match[1]], text) if "<" in text else text

    def shown(self, path: str) -> str:
        """Return a path, real or portable, as the user would type it."""
        return self.real(path).removeprefix(self.folders.get("project", "") + "/")

    def _name(self, match: re.Match[str]) -> str:
        """A project in /src has nothing to do with /usr/src or kernels/src."""
        start = match.start()
        return (
            self._names[match[0]]
            if not start or _BEFORE_A_PATH.search(match.string, max(start - 24, 0), start)
            else match[0]
        )
