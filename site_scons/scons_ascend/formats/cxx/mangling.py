"""Reading the name of a function from its C++ symbol."""

from __future__ import annotations

import re

_LENGTH = re.compile(r"\d+")


def source_name(symbol: str) -> str:
    """Return the plain name of a function from its symbol, which is mangled unless it is extern "C"."""
    # A mangled symbol has each name after its length. _ZN starts a list of namespaces that ends in the function.
    if symbol.startswith("_ZN"):
        names = _names_from(symbol, len("_ZN"))
        if names:
            return names[-1]
    elif symbol.startswith("_Z"):
        names = _names_from(symbol, len("_Z"))
        if names:
            return names[0]
    return symbol


def _names_from(symbol: str, position: int) -> list[str]:
    names = []
    while length := _LENGTH.match(symbol, position):
        start = length.end()
        position = start + int(length.group())
        names.append(symbol[start:position])
    return names
