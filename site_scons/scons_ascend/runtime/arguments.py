"""Lay a launch's arguments out by the kernel ABI, and work out the memory that they point at."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from ..errors import AscendError
from .description import Entry, Parameter
from .values import POINTER_SIZE, Mismatch, Value, encode

DUMP_SIZE = 75 << 20
_LEAST_ALIGNMENT = 4


class View(NamedTuple):
    """One array argument: its pointer's offset among the arguments, its own offset in its buffer, and its bytes."""

    slot: int
    start: int
    data: NDArray[numpy.uint8]


class Buffer(NamedTuple):
    """One allocation on the kernel's side. Arrays that overlap share one, and together cover it."""

    size: int
    views: list[View]


class Packed(NamedTuple):
    """The argument bytes with every address still 0, and the offset and meaning of each supplied parameter."""

    data: bytes
    buffers: list[Buffer]
    supplied: list[tuple[int, str]]


def pack(entry: Entry, arguments: Sequence[object]) -> Packed:
    parameters = [Parameter()] * len(arguments) if entry.parameters is None else entry.parameters
    wanted = [parameter for parameter in parameters if not parameter.supplied]
    spelled = ", ".join(f"{parameter.type} {parameter.name}".strip() or "?" for parameter in wanted)
    signature = "" if entry.parameters is None else f"The entry is {entry.name}({spelled})."
    if len(arguments) != len(wanted):
        count = f"{len(wanted)} argument{'' if len(wanted) == 1 else 's'}"
        raise AscendError(f"'{entry.name}' takes {count} after the block count, not {len(arguments)}", fix=signature)
    data = bytearray()
    arrays: list[tuple[int, NDArray[Any]]] = []
    supplied: list[tuple[int, str]] = []
    taken = 0
    for parameter in parameters:
        try:
            if parameter.supplied:
                value = Value(bytes(POINTER_SIZE), POINTER_SIZE)
            else:
                taken += 1
                value = encode(arguments[taken - 1], parameter)
            offset = _offset(len(data), parameter, value)
        except Mismatch as mismatch:
            name = f" ({parameter.name})" if parameter.name else ""
            raise AscendError(f"argument {taken}{name} of '{entry.name}' {mismatch}", fix=signature) from None
        data += bytes(offset - len(data)) + value.data
        if parameter.supplied:
            supplied.append((offset, parameter.supplied))
        elif value.array is not None:
            arrays.append((offset, value.array))
    # The total is a multiple of 8, and ACL refuses an empty buffer.
    return Packed(bytes(data).ljust(_round_up(len(data) or 1, 8), b"\0"), _buffers(arrays), supplied)


def _round_up(number: int, step: int) -> int:
    return number + -number % step


def _offset(used: int, parameter: Parameter, value: Value) -> int:
    if parameter.offset is not None:
        if parameter.offset < used:
            raise Mismatch("would overlap the argument before it")
        return parameter.offset
    align = parameter.align or value.align
    offset = _round_up(used, max(align or 1, _LEAST_ALIGNMENT))
    if not align and offset % 8 and len(value.data) % 8 == 0:
        raise Mismatch("could be aligned to 4 or to 8; pass a ctypes structure or a NumPy structured scalar")
    return offset


def _buffers(arrays: list[tuple[int, NDArray[Any]]]) -> list[Buffer]:
    buffers: list[Buffer] = []
    base = end = 0
    for slot, array in sorted(arrays, key=lambda pair: (pair[1].ctypes.data, -pair[1].nbytes)):
        address = array.ctypes.data
        if address >= end:
            base = address
            buffers.append(Buffer(0, []))
        end = max(end, address + array.nbytes)
        view = View(slot, address - base, numpy.asarray(array).reshape(-1).view(numpy.uint8))
        buffers[-1] = Buffer(end - base, [*buffers[-1].views, view])
    return sorted(buffers, key=lambda buffer: min(view.slot for view in buffer.views))
