"""Writing paths so that they mean the same wherever the project, toolkit and build folder are."""

from __future__ import annotations

import re


class Roots:
    def __init__(self, folders: dict[str, str]) -> None:
        self.folders = {name: folder for name, folder in folders.items() if folder != "/"}
        self._names = {folder: f"<{name}>" for name, folder in self.folders.items()}
        longest_first = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._real = re.compile(rf"(?:{longest_first})(?![\w.+-])")
        self._portable = re.compile(rf"<({'|'.join(self.folders)})>")

    def portable(self, text: str) -> str:
        return self._real.sub(lambda match: self._names[match[0]], text) if "/" in text else text

    def real(self, text: str) -> str:
        return self._portable.sub(lambda match: self.folders[match[1]], text) if "<" in text else text

    def shown(self, path: str) -> str:
        """Return a path, real or portable, as the user would type it."""
        return self.real(path).removeprefix(self.folders.get("project", "") + "/")
