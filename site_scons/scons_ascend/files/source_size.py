"""The limit on the size of a file that is read as source text."""

import os

from scons_ascend.errors import AscendError, Position

MAX_SOURCE_BYTES = 128 << 20


def refuse_if_too_large(path: str) -> None:
    """Call this before the file is hashed or read. A refusal is never kept, so the tracker need not know of it."""
    try:
        size = os.path.getsize(path)
    except (OSError, ValueError):
        return
    if size > MAX_SOURCE_BYTES:
        message = f"this file has {size >> 20:,} MiB, and the limit for a source is {MAX_SOURCE_BYTES >> 20} MiB"
        raise AscendError(message, Position(path, 1), "Split it, or load its data when the program runs.")
