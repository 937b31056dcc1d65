"""Decode the type-length-value records of a device image's `.ascend.meta` sections.

A record is a u16 type, a u16 length and that many bytes. Malformed records raise ValueError.
"""

import struct
from collections.abc import Iterator
from typing import NamedTuple

_RECORD_HEAD = struct.Struct("<HH")

# These types of record describe one entry. They are in the section `.ascend.meta.<symbol>`.
_KERNEL_TYPE = 1
_CROSS_CORE_SYNC = 2
_RATIO = 3
_FUNCTION_ENTRY = 14
_PARAMETER_SUMMARY = 16
_PARAMETER = 17
_ENTRY_LAYOUTS = {
    _KERNEL_TYPE: "<I",
    _CROSS_CORE_SYNC: "<I",
    _RATIO: "<HH",
    _FUNCTION_ENTRY: "<B3xQ",
    _PARAMETER_SUMMARY: "<IQ",
    _PARAMETER: "<4xIIIHH",
}
#: This flag of a function entry record says that its tiling key is not in use.
_KEY_DISABLED = 0x80
#: A parameter record has this as its last field if the parameter is a pointer.
_POINTER = 2

# The records that describe the whole image are in the section `.ascend.meta`. Their types have their own numbers.
_RUNTIME_NEED = 4
_IMAGE_LAYOUTS = {_RUNTIME_NEED: "<I"}


class Slot(NamedTuple):
    """Where one parameter lies in the argument buffer. `kind` is "pointer" or "value"."""

    offset: int
    size: int
    align: int
    kind: str


class Symbol(NamedTuple):
    """An entry and what the image records about it. A field is None where the image records nothing.

    `kernel_type` is the loader's number:

    - 1 is an AI core, 2 is cube, and 3 is vector.
    - 4 and 5 are mixed. The cube half leads in 4, and the vector half in 5.
    - 6 and 7 were compiled as mixed. Only the cube half is left in 6, and only the vector half in 7.
    """

    name: str
    kernel_type: int | None
    cross_core_sync: bool
    ratio: tuple[int, int] | None
    tiling_key: int | None
    parameters: tuple[Slot, ...] | None


def describe(name: str, data: bytes) -> Symbol:
    """Decode the section of the entry `name`. Where a record is repeated, the last one counts."""
    kernel_type = None
    cross_core_sync = False
    ratio = None
    tiling_key = None
    parameter_count = None
    slots_by_index: dict[int, Slot] = {}

    for record_type, fields in _records(data, _ENTRY_LAYOUTS):
        if record_type == _KERNEL_TYPE:
            (kernel_type,) = fields
        elif record_type == _CROSS_CORE_SYNC:
            (uses_sync,) = fields
            cross_core_sync = bool(uses_sync)
        elif record_type == _RATIO:
            cube_cores, vector_cores = fields
            ratio = (cube_cores, vector_cores) if cube_cores or vector_cores else None
        elif record_type == _FUNCTION_ENTRY:
            flags, key = fields
            tiling_key = None if flags & _KEY_DISABLED else key
        elif record_type == _PARAMETER_SUMMARY:
            parameter_count, _total_size = fields
        elif record_type == _PARAMETER:
            index, offset, size, align, passed_as = fields
            kind = "pointer" if passed_as == _POINTER else "value"
            slots_by_index[index] = Slot(offset, size, align, kind)

    parameters = _slots_in_order(name, slots_by_index, parameter_count)
    return Symbol(name, kernel_type, cross_core_sync, ratio, tiling_key, parameters)


def _slots_in_order(name: str, slots_by_index: dict[int, Slot], count: int | None) -> tuple[Slot, ...] | None:
    """Return None if the parameters are unknown. `count` is what the summary record says, if there is one."""
    if not slots_by_index:
        if count == 0:
            return ()
        return None
    if count is None:
        count = len(slots_by_index)
    if count != len(slots_by_index) or max(slots_by_index) >= count:
        raise ValueError(f"the parameter records of {name!r} do not match its {count} parameters")
    return tuple(slots_by_index[index] for index in range(count))


def runtime_needs(data: bytes) -> tuple[int, ...]:
    """Return what the loader must set up, sorted and without repeats.

    1 is printf, 2 is FFTS, 3 is the L2 hint, 4 is SIMT printf, and 5 is assert.
    """
    needs = set()
    for _record_type, fields in _records(data, _IMAGE_LAYOUTS):
        (need,) = fields
        needs.add(need)
    return tuple(sorted(needs))


def _records(data: bytes, layouts: dict[int, str]) -> Iterator[tuple[int, tuple[int, ...]]]:
    """Yield the type and the fields of each record that has a layout. Skip the others, as the loader does."""
    # A linker may pad the section with zeros.
    end = len(data.rstrip(b"\0"))
    position = 0
    while position < end:
        value_start = position + _RECORD_HEAD.size
        if value_start > len(data):
            raise ValueError("a metadata record is cut short")
        record_type, length = _RECORD_HEAD.unpack_from(data, position)
        layout = layouts.get(record_type, "")
        position = value_start + length
        if position > len(data) or length < struct.calcsize(layout):
            raise ValueError(f"a metadata record of type {record_type} has a wrong length, {length}")
        if layout:
            yield record_type, struct.unpack_from(layout, data, value_start)
