"""What a linker prints with --trace, which is the only list of its reads where it has no --dependency-file."""

import os
import re
from typing import NamedTuple

#: The forms of a line: '-lname (file)', '(archive)member', 'archive(member)', and the file alone.
_FORMS = (r"-l\S+ \((.+)\)", r"\((.+)\)[^()]+", r"(.+)\([^()]+\)", r"(.+)")
_MODE_LINE = r"\S+: mode \w+"


class LinkerTrace(NamedTuple):
    files: list[str]
    #: The lines that are no part of the trace, such as warnings.
    other_text: str


def split_trace(printed: str) -> LinkerTrace:
    """Only the disk can tell a file's name from a message."""
    files = []
    other_lines = []
    for line in printed.splitlines():
        if path := _file_in(line):
            files.append(path)
        elif not re.fullmatch(_MODE_LINE, line):
            other_lines.append(f"{line}\n")
    return LinkerTrace(list(dict.fromkeys(files)), "".join(other_lines))


def _file_in(line: str) -> str:
    for form in _FORMS:
        match = re.fullmatch(form, line)
        if match and os.path.isfile(match[1]):
            return match[1]
    return ""
