"""Finding the programs behind a script that stands in the place of a compiler."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from scons_ascend.files.tracker import FileTracker

#: A longer file is a program in its own right, and its words say little.
_MAX_BYTES = 64 << 10
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_WORD = re.compile(r"""[^\s"'`;=(){}<>|&$]+""")
#: The names that are worth seeking on PATH. Any other word may be part of a message.
_COMPILER_NAME = re.compile(r"([\w.-]+-)?(gcc|g\+\+|cc|c\+\+|clang|clang\+\+|bisheng|ccec)(-[\d.]+)?")


class Mentions(NamedTuple):
    #: Paths, and names to seek on PATH. Most lead to no program.
    programs: list[str]
    variables: list[str]


def mentions_in(program: str, environment: Mapping[str, str], tracker: FileTracker) -> Mentions:
    """Return what a script may run. A program that is no script mentions nothing."""
    text = ""
    if os.path.getsize(program) <= _MAX_BYTES:
        text = os.fsdecode(tracker.read(program) or b"")
    if not text.startswith("#!"):
        return Mentions([], [])
    code = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))
    variables = sorted(set(_VARIABLE.findall(code)))
    values = [environment.get(name, "") for name in variables]

    programs = []
    own_folder = os.path.dirname(os.path.realpath(program))
    for word in dict.fromkeys(_WORD.findall(" ".join([code, *values]))):
        if "/" in word and not word.endswith("/"):
            # What stands before the word may be the script's folder, as in "$(dirname "$0")/real".
            programs += [word, f"{own_folder}/{word}"]
        elif _COMPILER_NAME.fullmatch(word):
            programs.append(word)
    return Mentions(programs, variables)
