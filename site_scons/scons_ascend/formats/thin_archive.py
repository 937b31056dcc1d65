"""A thin archive, which holds the paths of its objects and not their content."""

from __future__ import annotations

import os
import struct
from typing import IO

_MAGIC = b"!<thin>\n"
#: The name, 32 bytes of date, owner and mode, the size in decimal, and the end mark.
_HEADER = struct.Struct("16s32x10s2x")
_SYMBOL_TABLES = (b"/", b"/SYM64/")
_NAME_TABLE = b"//"


def member_paths(path: str) -> list[str]:
    """Return the objects that a thin archive points to. Any other file, and a damaged one, has none."""
    try:
        with open(path, "rb") as file:
            if file.read(len(_MAGIC)) != _MAGIC:
                return []
            table = _name_table(file)
    except (OSError, ValueError, struct.error):
        return []
    names = [line.removesuffix("/") for line in os.fsdecode(table).split("\n") if line]
    return [os.path.join(os.path.dirname(path), name) for name in names]


def _name_table(file: IO[bytes]) -> bytes:
    """Only the symbol table can stand before it."""
    name, size = _read_header(file)
    if name in _SYMBOL_TABLES:
        file.seek(size + size % 2, os.SEEK_CUR)
        name, size = _read_header(file)
    if name != _NAME_TABLE:
        return b""
    return file.read(size)


def _read_header(file: IO[bytes]) -> tuple[bytes, int]:
    name, size = _HEADER.unpack(file.read(_HEADER.size))
    return name.rstrip(), int(size)
