"""What the child process of a launch on the CPU is asked to do. It is made of plain values, which marshal can send."""

from __future__ import annotations

from typing import TypedDict


class Pointer(TypedDict):
    #: Where the address goes in the argument bytes.
    pointer_offset: int
    #: Where in its buffer it points.
    buffer_offset: int


class BufferRequest(TypedDict):
    size: int
    #: If not, the caller's arrays cover it.
    is_zeroed: bool
    pointers: list[Pointer]


class ArrayPlace(TypedDict):
    """Where an array of the caller lies in the kernel's memory."""

    #: An index into the request's buffers.
    buffer: int
    start: int
    end: int


class Request(TypedDict):
    cube_symbol: str | None
    vec_symbol: str | None
    cube_per_block: int
    vec_per_block: int
    blocks: int
    timeout_ms: int
    #: Every address in them is still 0.
    arguments: bytes
    buffers: list[BufferRequest]
    #: In the order in which their contents are sent, both ways.
    arrays: list[ArrayPlace]
