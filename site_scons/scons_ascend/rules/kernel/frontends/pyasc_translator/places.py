"""Errors that point at a line of the user's files."""

from __future__ import annotations

import os
import sys
import sysconfig
import traceback
import types
from typing import Any


class SourceError(Exception):
    """An error that the user can mend. `place` is "file" or "file:line"."""

    def __init__(self, place: str, message: str, fix: str = "") -> None:
        lines = [f"{place}: error: {message}", *fix.splitlines()]
        super().__init__("\n  ".join(lines))


def shown_path(path: str) -> str:
    return os.path.abspath(path).removeprefix(os.getcwd() + "/")


def file_of(function: Any) -> str:
    """Return the file of a JITFunction or a FunctionVisitor. Both have `location` and `src`."""
    return shown_path(function.location.filename)


def line_of(function: Any) -> int:
    """Return the line of the `def`. The function's source lines start earlier, at its decorator."""
    first_line: int = function.location.line_offset
    for number, line in enumerate(function.src, start=first_line):
        if line.lstrip().startswith("def "):
            return number
    return first_line


def place_of(function: Any) -> str:
    return f"{file_of(function)}:{line_of(function)}"


def as_source_error(error: BaseException, default_place: str) -> SourceError:
    """Point at the innermost line of the user's code that an exception came through."""
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        return SourceError(f"{shown_path(error.filename)}:{error.lineno}", f"SyntaxError: {error.msg}")

    place = default_place
    for frame, line in traceback.walk_tb(error.__traceback__):
        place = _place_in_user_code(frame, line) or place
    # pyasc's own errors have an `error_message`.
    message = getattr(error, "error_message", None) or f"{type(error).__name__}: {error}"
    return SourceError(place, message)


def _place_in_user_code(frame: types.FrameType, line: int) -> str | None:
    # pyasc does not run a kernel's body. Its FunctionVisitor walks the syntax tree, where the `def` is line 1.
    visitor = frame.f_locals.get("self")
    node: Any = frame.f_locals.get("node")
    if type(visitor).__name__ == "FunctionVisitor" and hasattr(node, "lineno"):
        return f"{file_of(visitor)}:{line_of(visitor) + node.lineno - 1}"

    # Code with no file has a name such as "<frozen importlib._bootstrap>".
    other_code = (os.path.dirname(__file__) + "/", "<", sysconfig.get_path("stdlib"))
    pyasc_folders = tuple(getattr(sys.modules.get("asc"), "__path__", ()))
    file = frame.f_code.co_filename
    if file.startswith(other_code + pyasc_folders):
        return None
    return f"{shown_path(file)}:{line}"
