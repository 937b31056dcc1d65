"""Telling code from comments, literals and preprocessor directives. Every reader of C++ starts here.

No macro is expanded and no condition is decided. Any text is accepted, in time that is linear in its length.
"""

from __future__ import annotations

import bisect
import itertools
import re
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from scons_ascend.errors import Position

# Each alternative begins with a fixed character, which lets the search skip other text quickly.
# As in compilers, a comment or raw string that is not closed ends with the file, and another literal with its line.
_COMMENT_OR_LITERAL = re.compile(
    r"""
      //.*
    | /\* (?s:.*?) (?: \*/ | \Z )
    | " (?: (?<=\bR") | (?<=\b[uUL]R") | (?<=\bu8R") )      # a raw string
        ([^\s()\\]{0,16}) \( (?s:.*?) (?: \)\1" | \Z )
    | " [^"\\\n]* (?: \\. [^"\\\n]* )* "?
    | ' (?! (?<=[0-9a-fA-F]') (?<!u8') (?<!case') [0-9a-fA-F] )  # not a digit separator
        [^'\\\n]* (?: \\. [^'\\\n]* )* '?
    """,
    re.VERBOSE,
)
_CONTINUATION = re.compile(r"\\[ \t]*\n")
_DIRECTIVE = re.compile(r"#[ \t\f\v]*(\w*).*")


class Directive(NamedTuple):
    """A preprocessor line."""

    #: The word after the #, such as "include". In a line marker it is the number of the line.
    name: str
    #: The offsets of the #, of what follows the name, and of the end of the line.
    start: int
    argument_start: int
    end: int


class Source:
    """C++ text whose continued lines are already joined. ``from_file`` makes one from a file as it was saved.

    ``text``, ``code`` and ``statements`` have the same length, so an offset means the same in each.
    """

    def __init__(self, text: str, path: str = "", joins: tuple[int, ...] = ()) -> None:
        """``joins`` has the offsets at which a line break was taken out."""
        self.text = text
        self.path = path
        self._joins = joins

    @staticmethod
    def from_file(text: str, path: str = "") -> Source:
        text = text.removeprefix("\ufeff")
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        pieces = _CONTINUATION.split(text)
        joins = tuple(itertools.accumulate(map(len, pieces[:-1])))
        return Source("".join(pieces), path, joins)

    @cached_property
    def code(self) -> str:
        """The text with each comment filled with spaces, and each literal filled with double quotes."""
        return _COMMENT_OR_LITERAL.sub(_filled, self.text)

    @cached_property
    def directives(self) -> list[Directive]:
        code = self.code
        found = []
        for match in _DIRECTIVE.finditer(code):
            start = match.start()
            line_start = code.rfind("\n", 0, start) + 1
            if not code[line_start:start].strip():
                found.append(Directive(match[1], start, match.end(1), match.end()))
        return found

    @cached_property
    def statements(self) -> str:
        """The code with each directive filled with spaces."""
        pieces = []
        position = 0
        for directive in self.directives:
            pieces.append(self.code[position : directive.start].ljust(directive.end - position))
            position = directive.end
        pieces.append(self.code[position:])
        return "".join(pieces)

    def argument(self, directive: Directive) -> str:
        """Return what follows a directive's name, with literals and without comments."""
        start = directive.argument_start
        return self.with_literals(self.code[start : directive.end], start).strip()

    def with_literals(self, code: str, start: int) -> str:
        """Put the literals back into a piece of ``code`` or ``statements`` that begins at offset ``start``."""
        if '"' not in code:
            return code
        return re.sub('"+', lambda match: self.text[start + match.start() : start + match.end()], code)

    def line(self, offset: int) -> int:
        """Return the number of the line that an offset is in, as an editor counts it."""
        return bisect.bisect_right(self._line_starts, offset)

    def position(self, offset: int) -> Position:
        return Position(self.path, self.line(offset))

    @cached_property
    def _line_starts(self) -> list[int]:
        after_breaks = [match.end() for match in re.finditer("\n", self.text)]
        return sorted([0, *after_breaks, *self._joins])


def has_word(code: str, words: Iterable[str]) -> bool:
    """Tell whether code has one of some words, as a whole word."""
    # The search for a substring is much quicker, and mostly gives the answer.
    return any(word in code and re.search(rf"\b{word}\b", code) for word in words)


def _filled(match: re.Match[str]) -> str:
    found = match[0]
    filler = " " if found[0] == "/" else '"'
    return filler * len(found)
