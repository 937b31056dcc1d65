"""What the commands share: their ``variable=value`` words, the project around them, and their output."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from collections.abc import Sequence

from scons_ascend.errors import AscendError, Position, suggest
from scons_ascend.manifest.variables import HELP, read_variables
from scons_ascend.model import Pattern
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.workspace import Workspace

_SCONSTRUCTS = ("SConstruct", "Sconstruct", "sconstruct", "SConstruct.py", "Sconstruct.py", "sconstruct.py")


def add_words(parser: argparse.ArgumentParser, metavar: str = "variable=value", about: str = "as for scons") -> None:
    parser.add_argument("words", nargs="*", metavar=metavar, help=about)
    parser.add_argument("--json", action="store_true", help="print JSON")


def split_words(words: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Part the variables from the other words."""
    is_variable = {word: bool(re.match(r"\w+=", word)) and not os.path.exists(word) for word in words}
    variables = {word.partition("=")[0]: word.partition("=")[2] for word in words if is_variable[word]}
    return variables, [word for word in words if not is_variable[word]]


def only_variables(words: Sequence[str]) -> dict[str, str]:
    variables, others = split_words(words)
    if others:
        raise AscendError(f"'{others[0]}' is not of the form variable=value", fix=suggest(others[0], HELP))
    return variables


def find_root() -> str | None:
    """Return the nearest folder, from this one up, that has a SConstruct."""
    folder = os.getcwd()
    while not any(os.path.isfile(os.path.join(folder, name)) for name in _SCONSTRUCTS):
        if folder == "/":
            return None
        folder = os.path.dirname(folder)
    return folder


def open_workspace(variables: dict[str, str]) -> Workspace:
    """Enter the project's top folder and read its ascend.yaml, if there is one. No SConscript is run."""
    root = find_root() or os.getcwd()
    os.chdir(root)
    workspace = Workspace(root, read_variables(variables, root, {}), KINDS, lambda text: print(text, file=sys.stderr))
    if os.path.isfile("ascend.yaml"):
        workspace.add_manifest(Pattern("", "ascend.yaml", Position("ascend.yaml")))
    return workspace


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
