"""Reading the make rule in which a compiler lists the files that it read."""

from __future__ import annotations

import os
import re

#: The colon after a rule's target. A colon with no space after it is part of a file name.
_RULE_COLON = re.compile(r":(?: |$)")
#: A file name ends at a space or a tab, unless a backslash escapes it.
_ESCAPED_NAME = re.compile(r"(?:\\[ \t#]|[^ \t])+")
_ESCAPED_CHARACTER = re.compile(r"\\([ \t#:])")


def read_depfile(path: str) -> list[str] | None:
    """Return the files in order, without repeats. Return None if there is no rule to read."""
    try:
        with open(path, "rb") as file:
            text = os.fsdecode(file.read())
    except OSError:
        return None

    has_rule = False
    names: list[str] = []
    # A backslash at the end of a line continues that line.
    for line in text.replace("\\\n", " ").split("\n"):
        colon = _RULE_COLON.search(line)
        if colon:
            has_rule = True
            names += _split_names(line[colon.end() :])
    if not has_rule:
        return None

    if "./" in text:
        names = [_without_leading_dot(name) for name in names]
    return list(dict.fromkeys(names))


def _split_names(text: str) -> list[str]:
    # Most rules need only `split`, which is much faster. It would also split at white space outside ASCII.
    if text.isascii() and "\\" not in text and "$" not in text:
        return text.split()
    names = []
    for escaped in _ESCAPED_NAME.findall(text):
        name = _ESCAPED_CHARACTER.sub(r"\1", escaped)
        names.append(name.replace("$$", "$"))
    return names


def _without_leading_dot(name: str) -> str:
    if name.startswith("./"):
        return name.removeprefix("./").lstrip("/")
    return name
