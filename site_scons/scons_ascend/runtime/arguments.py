"""Lay out the arguments of a launch by the kernel ABI, and work out the memory that they point at."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from scons_ascend.errors import AscendError
from scons_ascend.formats.kernel_json import JsonEntry, JsonParameter, aligned_offset, padded_size
from scons_ascend.runtime.values import NULL_POINTER, EncodedValue, UnsuitableValue, encode


class ArrayArgument(NamedTuple):
    """An array that the caller passed for a pointer."""

    #: Where its address goes in the argument bytes.
    pointer_offset: int
    #: Where it starts in its buffer.
    buffer_offset: int
    #: The caller's own memory, seen as bytes.
    data: NDArray[numpy.uint8]


class Buffer(NamedTuple):
    """One allocation on the kernel's side. Arrays that overlap share a buffer, and together they cover it."""

    size: int
    arrays: list[ArrayArgument]


class SuppliedArgument(NamedTuple):
    """A pointer that the launcher passes, and the caller does not."""

    pointer_offset: int
    #: "ffts", "ffts_pointer" or "dump".
    purpose: str


class PackedArguments(NamedTuple):
    #: The argument bytes. Every address in them is still 0.
    data: bytes
    buffers: list[Buffer]
    supplied: list[SuppliedArgument]


def pack(entry: JsonEntry, arguments: Sequence[object]) -> PackedArguments:
    """Check the caller's arguments against the entry's parameters, and encode them."""
    if entry.parameters is None:
        # Each argument then gets a parameter of unknown type, so its own type decides.
        parameters = tuple(JsonParameter() for _ in arguments)
    else:
        _check_count(entry, len(arguments))
        parameters = entry.parameters

    data = bytearray()
    arrays_by_pointer_offset: dict[int, NDArray[Any]] = {}
    supplied = []
    arguments_used = 0
    for parameter in parameters:
        try:
            if parameter.supplied:
                value = NULL_POINTER
            else:
                argument = arguments[arguments_used]
                arguments_used += 1
                value = encode(argument, parameter)
            offset = _offset_of(value, parameter, len(data))
        except UnsuitableValue as reason:
            raise _argument_error(entry, arguments_used, parameter, reason) from None

        padding = bytes(offset - len(data))
        data += padding + value.data
        if parameter.supplied:
            supplied.append(SuppliedArgument(offset, parameter.supplied))
        elif value.array is not None:
            arrays_by_pointer_offset[offset] = value.array
    padded = bytes(data).ljust(padded_size(len(data)), b"\0")
    return PackedArguments(padded, _buffers(arrays_by_pointer_offset), supplied)


def _check_count(entry: JsonEntry, given: int) -> None:
    wanted = len(entry.caller_parameters())
    if given != wanted:
        noun = "argument" if wanted == 1 else "arguments"
        message = f"'{entry.name}' takes {wanted} {noun} after the block count, not {given}"
        raise AscendError(message, fix=_signature_hint(entry))


def _argument_error(entry: JsonEntry, number: int, parameter: JsonParameter, reason: UnsuitableValue) -> AscendError:
    subject = f"argument {number}"
    if parameter.name:
        subject += f" ({parameter.name})"
    return AscendError(f"{subject} of '{entry.name}' {reason}", fix=_signature_hint(entry))


def _signature_hint(entry: JsonEntry) -> str:
    if entry.parameters is None:
        return ""
    declarations = []
    for parameter in entry.caller_parameters():
        declaration = f"{parameter.type} {parameter.name}".strip()
        declarations.append(declaration or "?")
    return f"The entry is {entry.name}({', '.join(declarations)})."


def _offset_of(value: EncodedValue, parameter: JsonParameter, used: int) -> int:
    """Return where a value goes, when the arguments before it take `used` bytes."""
    if parameter.offset is not None:
        if parameter.offset < used:
            raise UnsuitableValue("would overlap the argument before it")
        return parameter.offset

    align = parameter.align or value.align
    offset = aligned_offset(used, align)
    # Plain bytes do not tell their alignment. If their size is a multiple of 8, it may be 8.
    may_need_8 = not align and len(value.data) % 8 == 0
    if may_need_8 and offset % 8 != 0:
        raise UnsuitableValue("could be aligned to 4 or to 8; pass a ctypes structure or a NumPy structured scalar")
    return offset


def _buffers(arrays_by_pointer_offset: dict[int, NDArray[Any]]) -> list[Buffer]:
    """Give each group of overlapping arrays a buffer. The buffers are in the order of the arguments."""
    buffers = []
    for group in _overlapping_groups(arrays_by_pointer_offset):
        start = min(array.ctypes.data for array in group.values())
        size = 0
        arguments = []
        for pointer_offset, array in group.items():
            buffer_offset = array.ctypes.data - start
            as_bytes = numpy.asarray(array).reshape(-1).view(numpy.uint8)
            arguments.append(ArrayArgument(pointer_offset, buffer_offset, as_bytes))
            size = max(size, buffer_offset + array.nbytes)
        buffers.append(Buffer(size, arguments))
    return sorted(buffers, key=_first_pointer_offset)


def _overlapping_groups(arrays_by_pointer_offset: dict[int, NDArray[Any]]) -> list[dict[int, NDArray[Any]]]:
    """Split the mapping into groups of arrays that overlap in the caller's memory."""

    def by_address_then_longest_first(pointer_offset: int) -> tuple[int, int]:
        array = arrays_by_pointer_offset[pointer_offset]
        return array.ctypes.data, -array.nbytes

    groups: list[dict[int, NDArray[Any]]] = []
    group_end = 0
    for pointer_offset in sorted(arrays_by_pointer_offset, key=by_address_then_longest_first):
        array = arrays_by_pointer_offset[pointer_offset]
        address = array.ctypes.data
        if address >= group_end:
            groups.append({})
        groups[-1][pointer_offset] = array
        group_end = max(group_end, address + array.nbytes)
    return groups


def _first_pointer_offset(buffer: Buffer) -> int:
    return min(array.pointer_offset for array in buffer.arrays)
