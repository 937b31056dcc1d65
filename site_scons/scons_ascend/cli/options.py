"""What the commands share: their ``variable=value`` words, and their output."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scons_ascend.errors import AscendError, diagnostic, suggest
from scons_ascend.manifest.variables import HELP

#: The dot and the dash are for a prefix, as in ascend.soc=a2.
_VARIABLE = re.compile(r"\w[\w.-]*=")


class SplitWords(NamedTuple):
    #: Their names are as the user typed them, with any prefix.
    variables: dict[str, str]
    others: list[str]


def add_words(
    parser: argparse.ArgumentParser,
    metavar: str = "variable=value",
    about: str = "as for scons",
) -> None:
    parser.add_argument("words", nargs="*", metavar=metavar, help=about)
    parser.add_argument("--json", action="store_true", help="print JSON")


def split_words(words: Sequence[str]) -> SplitWords:
    """Separate the variables from the other words. The name of a file that exists is no variable."""
    variables = {}
    others = []
    for word in words:
        if _VARIABLE.match(word) and not os.path.exists(word):
            name, _, value = word.partition("=")
            variables[name] = value
        else:
            others.append(word)
    return SplitWords(variables=variables, others=others)


def only_variables(words: Sequence[str]) -> dict[str, str]:
    split = split_words(words)
    if split.others:
        word = split.others[0]
        raise AscendError(f"'{word}' is not of the form variable=value", fix=suggest(word, HELP))
    return split.variables


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    columns = zip(*rows, strict=True)
    widths = [max(map(len, column)) for column in columns]
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print("  ".join(cells).rstrip())


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(diagnostic("note", note), file=sys.stderr)
