"""What the LLVM IR front end reads from a module: its entries and its target CPUs."""

from __future__ import annotations

import re
from collections.abc import Container

from scons_ascend.errors import Position
from scons_ascend.formats.cxx.declarations import Entry, Parameter
from scons_ascend.model import Located

_NOT_EXPORTED = r"\b(?:internal|private|linkonce\w*|weak\w*|hidden|available_externally)\b"
#: Every exported function that returns nothing can be launched.
_ENTRY = re.compile(
    rf"^define (?![^@]*{_NOT_EXPORTED})[^@]*\bvoid @(?P<name>\w+)\((?P<rest_of_line>.*)",
    re.MULTILINE,
)
#: A pair of brackets of any kind, with no other pair of that kind inside.
_BRACKETS = re.compile(r"\([^()]*\)|\{[^{}]*\}|<[^<>]*>|\[[^\[\]]*\]")
_POINTER = "__gm__ uint8_t*"
_CXX_TYPES = {
    "i1": "bool",
    "i8": "int8_t",
    "i16": "int16_t",
    "i32": "int32_t",
    "i64": "int64_t",
    "half": "half",
    "float": "float",
    "double": "double",
    "ptr": _POINTER,
}


def first_target_cpu(module: str, known: Container[str], file: str) -> Located | None:
    """Return the first "target-cpu" attribute whose value is among the known ones."""
    for match in re.finditer(r'"target-cpu"="([^"]+)"', module):
        if match[1] in known:
            return Located(match[1], _position(module, match.start(), file))
    return None


def entries_of(module: str, file: str) -> list[Entry]:
    entries = []
    for match in _ENTRY.finditer(module):
        entry = Entry(
            name=match["name"],
            namespace="",
            is_template=False,
            is_empty=False,
            parameters=_parameters(match["rest_of_line"]),
            types=(),
            at=_position(module, match.start(), file),
            type_from="manifest",
        )
        entries.append(entry)
    return entries


def _parameters(rest_of_line: str) -> tuple[Parameter, ...]:
    """Read the text that follows the opening parenthesis of a parameter list."""
    # Types and attributes may hold commas inside brackets, so each pair of brackets becomes a "?".
    text = rest_of_line
    while _BRACKETS.search(text):
        text = _BRACKETS.sub("?", text)
    parameter_list, _, _ = text.partition(")")
    parameters: list[Parameter] = []
    for declaration in parameter_list.split(","):
        if declaration.strip():
            name = f"arg{len(parameters)}"
            parameters.append(Parameter(type=_cxx_type(declaration), name=name))
    return tuple(parameters)


def _cxx_type(declaration: str) -> str:
    """Return an empty text for a type whose layout is unknown."""
    words = declaration.split()
    # These attributes mark a structure that only looks like a pointer.
    if any(word.startswith(("byval", "byref")) for word in words):
        return ""
    if "*" in declaration:
        return _POINTER
    return _CXX_TYPES.get(words[0], "")


def _position(module: str, offset: int, file: str) -> Position:
    return Position(file, line=module.count("\n", 0, offset) + 1)
