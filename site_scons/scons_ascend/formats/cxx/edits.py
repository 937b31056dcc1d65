"""Changing preprocessed text so that every line stays where it is."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

#: A line break, with the line marker or pragma that follows it.
LINE_BREAK = r"\n(?:#.*)?"


class Edit(NamedTuple):
    start: int
    end: int
    new_text: str


def insertion(offset: int, text: str) -> Edit:
    return Edit(offset, offset, text)


def blank(code: str, start: int, end: int) -> Edit:
    """Replace text with spaces, so that the rest of its line keeps its columns."""
    first_line = code[start:end].partition("\n")[0]
    return Edit(start, end, " " * len(first_line))


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Make the edits. The line breaks and line markers of replaced text stay."""
    pieces = []
    position = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        # An edit within text that another edit has moved is dropped.
        if edit.start >= position:
            pieces += [text[position : edit.start], edit.new_text]
            pieces += re.findall(LINE_BREAK, text[edit.start : edit.end])
            position = edit.end
    pieces.append(text[position:])
    return "".join(pieces)
