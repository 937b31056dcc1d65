"""Telling whether a file defines a device function that other objects can see."""

from __future__ import annotations

import re

from scons_ascend.formats.cxx.lexer import Source, has_word

#: The words that make a function an entry, private to its object, or one that several objects may define.
_NOT_EXPORTED = ("__global__", "static", "inline", "__inline__", "__forceinline__", "constexpr", "template")
_OPEN_SCOPE = re.compile(r'(\bnamespace\s+[\w:]+|\bextern\s*"+)\s*$')


def exports_device_function(text: str) -> bool:
    """The text is read as it is written, so a function that a macro makes goes unseen."""
    code = Source.from_file(text).statements
    # For each brace that is open, whether the functions directly inside it can be seen from outside.
    scopes: list[bool] = []
    head_start = 0
    for mark in re.finditer("[{};]", code):
        head = code[head_start : mark.start()]
        head_start = mark.end()
        if mark[0] == "{":
            if all(scopes) and "__aicore__" in head and not has_word(head, _NOT_EXPORTED):
                return True
            scopes.append(_OPEN_SCOPE.search(head) is not None)
        elif mark[0] == "}" and scopes:
            scopes.pop()
    return False
