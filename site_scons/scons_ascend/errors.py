"""The one error type, and the position in a user's file that it points at."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


def diagnostic(severity: str, message: str, at: Position | None = None, fix: str = "") -> str:
    """Format a message as compilers do, so that one pattern in an editor catches both."""
    text = f"{at or 'ascend'}: {severity}: {message}"
    return text + "".join(f"\n  {line}" for line in fix.splitlines())


class AscendError(Exception):
    """Something that the user can mend. It is shown without a traceback."""

    def __init__(self, message: str, at: Position | None = None, fix: str = "") -> None:
        super().__init__(message, at, fix)
        self.message = message
        self.at = at
        self.fix = fix

    def __str__(self) -> str:
        return diagnostic("error", self.message, self.at, self.fix)


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a fix that names the choices nearest to a mistyped word, or else the first few of them."""
    import difflib

    spelled = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word.lower(), spelled, n=3)
    if near:
        return "Did you mean " + " or ".join(f"'{spelled[name]}'" for name in near) + "?"
    names = list(spelled.values())
    return "Choose from: " + ", ".join(names[:30]) + (", ..." if len(names) > 30 else "") if names else ""
