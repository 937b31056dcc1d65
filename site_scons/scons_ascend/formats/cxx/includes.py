"""The names that a file asks the preprocessor for, whatever the conditions around them."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

_NAME = rb'[ \t]*(?:"([^"\n]+)"|<([^>\n]+)>)?'
_INCLUDE = re.compile(rb"#[ \t]*(?:include|import)(_next)?\b" + _NAME)
_TEST = re.compile(rb"__has_include(_next)?\s*\(" + _NAME)
_MACRO_LINE = re.compile(rb"#[ \t]*(?:define|if|elif)\b(?:\\\r?\n|[^\n])*")
_FILE_NAME = re.compile(rb'"([^"\n]+)"|<([\w./+-]+)>|(?<![\w./+-])([\w./+-]+\.[a-zA-Z]+)\b')
_LINE_START = re.compile(rb"(?:\xef\xbb\xbf|.*\*/)?\s*")


class Include(NamedTuple):
    #: Empty if a macro computes it.
    name: str
    #: A quoted name is first sought beside the file that has it.
    quoted: bool = True
    #: Whether this is __has_include, which leaves no trace in a depfile.
    is_test: bool = False
    #: Whether this is a _next form, which goes on past a file that it finds.
    is_next: bool = False


def includes_in(text: bytes) -> list[Include]:
    found = []
    for pattern in (_INCLUDE, _TEST):
        for match in pattern.finditer(text):
            is_next, quoted, angled = match.groups(b"")
            start = match.start()
            # With no name, "#include" in the middle of a line is prose.
            if (
                quoted
                or angled
                or pattern is _TEST
                or _LINE_START.fullmatch(text, text.rfind(b"\n", 0, start) + 1, start)
            ):
                found.append(Include(os.fsdecode(quoted or angled), not angled, pattern is _TEST, bool(is_next)))
    return found


def names_in_macros(text: bytes) -> set[str]:
    """Guess what a computed name may come to: whatever looks like a file name in a #define or an #if."""
    lines = b"\n".join(_MACRO_LINE.findall(text))
    return {os.fsdecode(b"".join(groups)) for groups in _FILE_NAME.findall(lines)}
