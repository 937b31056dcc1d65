"""Reading what a command prints, within a limit."""

from typing import IO

#: How many bytes are kept from the start of a command's output, and how many from its end.
_KEPT_BYTES = 1 << 20


def read_within_limit(stream: IO[bytes]) -> str:
    """Read to the end. Of a very long text, leave out the middle and say so."""
    start = stream.read(_KEPT_BYTES)
    end = b""
    bytes_after_start = 0
    while block := stream.read(_KEPT_BYTES):
        bytes_after_start += len(block)
        end = (end + block)[-_KEPT_BYTES:]
    left_out = bytes_after_start - len(end)
    notice = ""
    if left_out:
        notice = f"\nascend: {left_out:,} bytes of this output are left out here\n"
    return (start + notice.encode() + end).decode("utf-8", "backslashreplace")
