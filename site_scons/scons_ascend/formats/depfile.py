"""Reading the make rule in which a compiler lists the files that it read."""

from __future__ import annotations

import os
import re

_WORD = re.compile(r"(?:\\[ \t#]|[^ \t])+")


def read_depfile(path: str) -> list[str] | None:
    """Return the files in order, or None if there is no rule to read."""
    try:
        with open(path, "rb") as file:
            text = os.fsdecode(file.read()).replace("\\\n", " ")
    except OSError:
        return None
    files: list[str] = []
    rules = [halves[1] for line in text.split("\n") if len(halves := re.split(r":(?: |$)", line, maxsplit=1)) == 2]
    for rule in rules:
        if "\\" in rule or "$" in rule or not rule.isascii():
            files += [re.sub(r"\\([ \t#:])", r"\1", word).replace("$$", "$") for word in _WORD.findall(rule)]
        else:
            files += rule.split()
    if "./" in text:
        files = [name[2:].lstrip("/") if name[:2] == "./" else name for name in files]
    return list(dict.fromkeys(files)) if rules else None
