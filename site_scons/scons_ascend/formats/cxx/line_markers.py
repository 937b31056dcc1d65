"""A preprocessor's output, whose line markers say which file and line each part came from."""

from __future__ import annotations

import bisect
import re
from collections.abc import Callable
from functools import cache, cached_property

from scons_ascend.errors import Position
from scons_ascend.formats.cxx.lexer import Source

_LINE_MARKER = re.compile(r'^#(?:line)? *(?P<line>[0-9]{1,10}) "(?P<file>(?:\\.|[^"\\\n])*)".*\n?', re.MULTILINE)
_FOLD = "#scons_ascend_folded"


class Preprocessed(Source):
    """A source whose positions follow its line markers. ``path`` names the text before the first marker."""

    def position(self, offset: int) -> Position:
        index = bisect.bisect_right(self._markers, offset, key=lambda marker: marker.end()) - 1
        if index < 0:
            return super().position(offset)
        marker = self._markers[index]
        lines_after_marker = self.line(offset) - self.line(marker.end())
        return Position(_unescape(marker["file"]), int(marker["line"]) + lines_after_marker)

    @cached_property
    def _markers(self) -> list[re.Match[str]]:
        # What looks like a marker inside a raw string is none.
        return [marker for marker in _LINE_MARKER.finditer(self.text) if self.code[marker.start()] == "#"]


def select_files(text: str, name_of: Callable[[str], str | None]) -> Preprocessed:
    """Keep the parts that came from files for which ``name_of`` has a name, and call those files by that name."""

    @cache
    def escaped_name(escaped_path: str) -> str | None:
        name = name_of(_unescape(escaped_path))
        return None if name is None else _escape(name)

    pieces = []
    is_wanted = True
    position = 0
    for marker in _LINE_MARKER.finditer(text):
        if is_wanted:
            pieces.append(text[position : marker.start()])
        position = marker.end()
        name = escaped_name(marker["file"])
        is_wanted = name is not None
        if is_wanted:
            pieces.append(f'# {marker["line"]} "{name}"\n')
    if is_wanted:
        pieces.append(text[position:])
    return Preprocessed("".join(pieces))


class Folded:
    """A text in which long stretches are each replaced by one directive, so that searching it is quick."""

    def __init__(self, text: str, keeps: Callable[[str, str], bool]) -> None:
        """``keeps`` gets the path and the text of what follows each line marker."""
        self._stretches: list[list[str]] = []
        pieces = []
        is_folding = False
        for part in re.split(r'\n(?=# [0-9]+ ")', text):
            marker = _LINE_MARKER.match(part)
            if not marker or keeps(_unescape(marker["file"]), part):
                pieces.append(part)
                is_folding = False
                continue
            if not is_folding:
                pieces.append(f"{_FOLD} {len(self._stretches)}")
                self._stretches.append([])
                is_folding = True
            self._stretches[-1].append(part)
        self.text = "\n".join(pieces)

    def unfolded(self, changed_text: str) -> str:
        return re.sub(rf"{_FOLD} ([0-9]+)", lambda fold: "\n".join(self._stretches[int(fold[1])]), changed_text)


def _escape(path: str) -> str:
    return path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\012")


def _unescape(path: str) -> str:
    """A compiler writes a backslash before a quote or a backslash, and may write any byte as three octal digits."""
    if "\\" not in path:
        return path
    data = re.sub(rb"\\([0-7]{3}|.)", _escaped_byte, path.encode("utf-8", "surrogateescape"))
    return data.decode("utf-8", "surrogateescape")


def _escaped_byte(match: re.Match[bytes]) -> bytes:
    if len(match[1]) == 3:
        return bytes([int(match[1], 8) % 256])
    return match[1]
