"""Check one Python value against one kernel parameter, and encode it."""

from __future__ import annotations

import ctypes
import math
import re
import struct
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from .description import Parameter

POINTER_SIZE = 8
_SCALAR_KINDS = {"i": "int", "u": "uint", "f": "float", "b": "bool"}
_FLOAT_LAYOUTS = {2: "<e", 4: "<f", 8: "<d"}
_WANTED = {
    "pointer": "a NumPy array or None",
    "int": "an integer",
    "uint": "an integer",
    "float": "a floating-point number",
    "bool": "True or False",
    "struct": "bytes, a ctypes structure or a NumPy structured scalar",
    "unknown": "an array, or a value that has a size, such as numpy.uint32(1)",
}


class Mismatch(Exception):
    """Why a value does not suit its parameter, worded to follow "argument 1"."""


class Value(NamedTuple):
    """The bytes of an argument, or a place for the address of `array`. Plain bytes have no `align`."""

    data: bytes
    align: int | None
    array: NDArray[Any] | None = None


def encode(value: object, parameter: Parameter) -> Value:
    encoded = _by_kind(value, parameter)
    if encoded is None:
        raise Mismatch(f"must be {_WANTED[parameter.kind]}, not {_named(value)}")
    if parameter.size and len(encoded.data) != parameter.size:
        raise Mismatch(f"must have {parameter.size} bytes, and {_named(value)} has {len(encoded.data)}")
    return encoded


def _named(value: object) -> str:
    if value is None or isinstance(value, numpy.ndarray):
        return "None" if value is None else "an array"
    return ("numpy." if isinstance(value, numpy.generic) else "") + type(value).__name__


def _by_kind(value: object, parameter: Parameter) -> Value | None:
    if value is None or isinstance(value, numpy.ndarray):
        return _pointer(value) if parameter.kind in ("pointer", "unknown") else None
    if isinstance(value, numpy.generic) and value.dtype.kind in _SCALAR_KINDS:
        return _numpy_scalar(value, parameter)
    if isinstance(value, int | float):
        return _number(value, parameter)
    return _structure(value) if parameter.kind in ("struct", "unknown") else None


def _pointer(array: NDArray[Any] | None) -> Value:
    if array is not None:
        if not array.flags.c_contiguous:
            raise Mismatch("is not contiguous in C order; pass numpy.ascontiguousarray() of it")
        _require_plain(array.dtype)
    return Value(bytes(POINTER_SIZE), POINTER_SIZE, array)


def _require_plain(dtype: numpy.dtype[Any]) -> None:
    if dtype.hasobject or not dtype.isnative:
        raise Mismatch(f"has the dtype {dtype}, which a kernel cannot read")


def _is_bfloat16(parameter: Parameter) -> bool:
    return "bfloat16" in parameter.type and parameter.size == 2


def _kind(parameter: Parameter) -> str:
    """The 16-bit floats are classes to some compilers."""
    short_float = parameter.kind == "struct" and re.search(r"\b(half|bfloat16_t)$", parameter.type)
    return "float" if short_float else parameter.kind


def _numpy_scalar(value: numpy.generic, parameter: Parameter) -> Value | None:
    given, wanted = _SCALAR_KINDS[value.dtype.kind], _kind(parameter)
    if {given, wanted} == {"int", "uint"}:
        _integer(value.item(), parameter.size or value.itemsize, wanted == "int")
    elif wanted not in (given, "unknown"):
        return None
    elif given == "float" and _is_bfloat16(parameter):
        raise Mismatch(f"is a bfloat16, which {_named(value)} is not; pass a Python float")
    return Value(value.tobytes(), value.itemsize)


def _number(value: float, parameter: Parameter) -> Value | None:
    kind, size = _kind(parameter), parameter.size
    if kind == "bool":
        return Value(bytes([value]), 1) if isinstance(value, int) and value in (0, 1) else None
    if kind in ("int", "uint", "float") and not size:
        raise Mismatch("has an unknown size; pass a NumPy scalar, such as numpy.uint32(1)")
    if kind in ("int", "uint") and size and isinstance(value, int):
        return Value(_integer(value, size, kind == "int"), size)
    if kind == "float" and size in _FLOAT_LAYOUTS:
        try:
            data = _bfloat16(value) if _is_bfloat16(parameter) else struct.pack(_FLOAT_LAYOUTS[size], float(value))
        except OverflowError:
            raise Mismatch(f"is {value}, which does not fit in a {size}-byte float") from None
        return Value(data, size)
    return None


def _integer(value: int, size: int, signed: bool) -> bytes:
    try:
        return value.to_bytes(size, "little", signed=signed)
    except OverflowError:
        sign = "a signed" if signed else "an unsigned"
        raise Mismatch(f"is {value}, which does not fit in {sign} {size}-byte integer") from None


def _bfloat16(value: float) -> bytes:
    """The upper half of a float32, rounded to nearest even."""
    bits = int.from_bytes(struct.pack("<f", float(value)), "little")
    if math.isfinite(value):
        bits += 0x7FFF + (bits >> 16 & 1)
        if bits >> 16 & 0x7FFF == 0x7F80:
            raise OverflowError
    return (bits >> 16).to_bytes(2, "little")


def _structure(value: object) -> Value | None:
    if isinstance(value, ctypes.Structure | ctypes.Union):
        return Value(bytes(value), ctypes.alignment(value))
    if isinstance(value, numpy.void):
        _require_plain(value.dtype)
        return Value(value.tobytes(), _alignment(value.dtype))
    return Value(bytes(value), None) if isinstance(value, bytes | bytearray) else None


def _alignment(dtype: numpy.dtype[Any]) -> int:
    """What C gives the same struct. NumPy itself says 1 unless the dtype was made with align=True."""
    if dtype.fields:
        return max(_alignment(field[0].base) for field in dtype.fields.values())
    return dtype.alignment
