"""Decode the type-length-value records of a device image's `.ascend.meta` sections.

A record is a u16 type, a u16 length and that many bytes. Malformed records raise ValueError.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

# Records about one entry, in `.ascend.meta.<symbol>`.
_KERNEL_TYPE, _CROSS_CORE_SYNC, _RATIO, _FUNCTION_ENTRY, _PARAMETER_SUMMARY, _PARAMETER = 1, 2, 3, 14, 16, 17
_ENTRY_LAYOUTS = {
    _KERNEL_TYPE: "<I",
    _CROSS_CORE_SYNC: "<I",
    _RATIO: "<HH",
    _FUNCTION_ENTRY: "<B3xQ",
    _PARAMETER_SUMMARY: "<IQ",
    _PARAMETER: "<4xIIIHH",
}
_KEY_DISABLED = 0x80
_POINTER = 2
# Records about the whole image, in `.ascend.meta`, are numbered apart.
_RUNTIME_NEED = 4


class Slot(NamedTuple):
    """Where one parameter lies in the argument buffer. `kind` is "pointer" or "value"."""

    offset: int
    size: int
    align: int
    kind: str


class Symbol(NamedTuple):
    """An entry and what the image records about it; None where it records nothing.

    `kernel_type` is the loader's number: 1 AI core, 2 cube, 3 vector, 4 and 5 mixed with the cube or the vector
    half leading, 6 and 7 compiled as mixed but left with only the cube or the vector half.
    """

    name: str
    kernel_type: int | None
    cross_core_sync: bool
    ratio: tuple[int, int] | None
    tiling_key: int | None
    parameters: tuple[Slot, ...] | None


def describe(name: str, data: bytes) -> Symbol:
    """Decode the section of the entry `name`."""
    facts: dict[int, tuple[Any, ...]] = {}
    slots: dict[int, Slot] = {}
    for kind, fields in _records(data, _ENTRY_LAYOUTS):
        facts[kind] = fields
        if kind == _PARAMETER:
            ordinal, offset, size, align, passing = fields
            slots[ordinal] = Slot(offset, size, align, "pointer" if passing == _POINTER else "value")
    count = facts.get(_PARAMETER_SUMMARY, [len(slots)])[0]
    if slots and (count != len(slots) or max(slots) >= count):
        raise ValueError(f"the parameter records of {name!r} do not match its {count} parameters")
    ratio = facts.get(_RATIO, (0, 0))
    flag, key = facts.get(_FUNCTION_ENTRY, (_KEY_DISABLED, 0))
    known = slots or (_PARAMETER_SUMMARY in facts and not count)
    return Symbol(
        name,
        kernel_type=facts.get(_KERNEL_TYPE, [None])[0],
        cross_core_sync=bool(facts.get(_CROSS_CORE_SYNC, [0])[0]),
        ratio=ratio if any(ratio) else None,
        tiling_key=None if flag & _KEY_DISABLED else key,
        parameters=tuple(slots[ordinal] for ordinal in range(count)) if known else None,
    )


def runtime_needs(data: bytes) -> tuple[int, ...]:
    """What the loader must set up: 1 printf, 2 FFTS, 3 L2 hint, 4 SIMT printf, 5 assert."""
    return tuple(sorted({need for _, (need,) in _records(data, {_RUNTIME_NEED: "<I"})}))


def _records(data: bytes, layouts: dict[int, str]) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Yield the type and fields of each record that has a layout. Like the loader, skip the others."""
    at = 0
    end = len(data.rstrip(b"\0"))  # a linker may pad the section
    while at < end:
        if at + 4 > len(data):
            raise ValueError("a metadata record is cut short")
        kind, length = struct.unpack_from("<HH", data, at)
        at += 4
        if at + length > len(data) or length < struct.calcsize(layouts.get(kind, "")):
            raise ValueError(f"a metadata record of type {kind} has a wrong length, {length}")
        if kind in layouts:
            yield kind, struct.unpack_from(layouts[kind], data, at)
        at += length
