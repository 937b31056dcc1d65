"""The one error type, and the position in a user's file that it points at."""

import signal
from collections.abc import Iterable
from typing import NamedTuple

_MAX_CHOICES_SHOWN = 30
_MAX_SUGGESTIONS = 3
#: How alike two words must be, from 0 to 1, for one to be suggested for the other.
_MIN_LIKENESS = 0.6
#: Characters that are easily taken for each other.
_LOOK_ALIKES = str.maketrans("lo-", "10_")


class Position(NamedTuple):
    """A place in a file. Lines and columns count from 1; 0 means unknown."""

    file: str
    line: int = 0
    column: int = 0

    def __str__(self) -> str:
        return ":".join(str(part) for part in self if part)


def diagnostic(severity: str, message: str, at: Position | None = None, fix: str = "") -> str:
    """Format a message as compilers do, so that one pattern in an editor catches both."""
    lines = [f"{at or 'ascend'}: {severity}: {message}"]
    for line in fix.splitlines():
        lines.append(f"  {line}")
    return "\n".join(lines)


class AscendError(Exception):
    """Something that the user can fix. It is shown without a traceback."""

    def __init__(self, message: str, at: Position | None = None, fix: str = "") -> None:
        super().__init__(message, at, fix)
        self.message = message
        self.at = at
        self.fix = fix

    def __str__(self) -> str:
        return diagnostic("error", self.message, self.at, self.fix)


def close_matches(word: str, choices: Iterable[str]) -> list[str]:
    """Return up to three choices that look like a word, in any letter case. The closest is first."""
    import difflib

    spellings = _by_lower_case(choices)
    typed = word.lower()

    def nearness(name: str) -> tuple[bool, bool, float, int]:
        looks_equal = name.translate(_LOOK_ALIKES) == typed.translate(_LOOK_ALIKES)
        likeness = difflib.SequenceMatcher(None, name, typed).ratio()
        # Among numbered names, this puts the neighbours of the typed number first.
        distance = sum(abs(ord(ours) - ord(theirs)) for ours, theirs in zip(name, typed, strict=False))
        return (name == typed, looks_equal, likeness, -distance)

    similar = set(difflib.get_close_matches(typed, spellings, n=len(spellings) or 1, cutoff=_MIN_LIKENESS))
    # Of equally near choices, the earlier one stays ahead.
    closest = sorted((name for name in spellings if name in similar), key=nearness, reverse=True)
    return [spellings[name] for name in closest[:_MAX_SUGGESTIONS]]


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a fix that names the choices closest to a mistyped word, or else the first few."""
    names = list(_by_lower_case(choices).values())
    if not names:
        return ""
    closest = close_matches(word, names)
    if closest:
        quoted = [f"'{name}'" for name in closest]
        return f"Did you mean {' or '.join(quoted)}?"
    shown = names[:_MAX_CHOICES_SHOWN]
    if len(names) > _MAX_CHOICES_SHOWN:
        shown.append("...")
    return f"Choose from: {', '.join(shown)}"


def how_it_ended(status: int) -> str:
    """Continue a sentence that starts with a program. A negative ``status`` is minus the number of a signal."""
    if status < 0:
        return f"was killed by signal {-status} ({signal.strsignal(-status)})"
    return f"exited with status {status}"


def _by_lower_case(choices: Iterable[str]) -> dict[str, str]:
    return {choice.lower(): choice for choice in choices}
