"""Check one Python value against one kernel parameter, and encode it."""

from __future__ import annotations

import ctypes
import math
import re
import struct
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from scons_ascend.formats.kernel_json import JsonParameter
from scons_ascend.runtime import tensors

POINTER_SIZE = 8

#: The parameter kind that each of NumPy's kind letters stands for.
_KINDS_BY_NUMPY_LETTER = {"i": "int", "u": "uint", "f": "float", "b": "bool"}
_FLOAT_LAYOUTS_BY_SIZE = {2: "<e", 4: "<f", 8: "<d"}
_ACCEPTED_VALUES_BY_KIND = {
    "pointer": "a NumPy array or None",
    "int": "an integer",
    "uint": "an integer",
    "float": "a floating-point number",
    "bool": "True or False",
    "struct": "bytes, a ctypes structure or a NumPy structured scalar",
    "unknown": "an array, or a value that has a size, such as numpy.uint32(1)",
}
_BFLOAT16_WITHOUT_SIGN = 0x7FFF
_BFLOAT16_INFINITY = 0x7F80


class UnsuitableValue(Exception):
    """Why a value does not suit its parameter. The text continues a sentence such as "argument 1 ..."."""


class EncodedValue(NamedTuple):
    data: bytes
    #: None for plain bytes, which do not tell their alignment.
    align: int | None
    #: For a pointer, the array whose address will later replace `data`.
    array: NDArray[Any] | None = None


NULL_POINTER = EncodedValue(bytes(POINTER_SIZE), POINTER_SIZE)


def encode(value: object, parameter: JsonParameter) -> EncodedValue:
    """Return the bytes of an argument, or raise UnsuitableValue."""
    if tensors.is_tensor(value):
        value = _memory_of(value)
    if value is None or isinstance(value, numpy.ndarray):
        encoded = _encode_pointer(value, parameter)
    elif isinstance(value, numpy.generic) and value.dtype.kind in _KINDS_BY_NUMPY_LETTER:
        encoded = _encode_numpy_scalar(value, parameter)
    elif isinstance(value, numpy.generic) and value.dtype.name == "bfloat16":
        encoded = _encode_bfloat16_scalar(value, parameter)
    elif isinstance(value, int | float):
        encoded = _encode_python_number(value, parameter)
    else:
        encoded = _encode_struct(value, parameter)

    size = len(encoded.data)
    if parameter.size and size != parameter.size:
        raise UnsuitableValue(f"must have {parameter.size} bytes, and {_type_name(value)} has {size}")
    return encoded


def _memory_of(tensor: object) -> NDArray[Any]:
    try:
        array = tensors.memory_of(tensor)
    except tensors.UnsuitableTensor as reason:
        raise UnsuitableValue(str(reason)) from None
    if not array.flags.c_contiguous:
        raise UnsuitableValue("is not contiguous; pass its .contiguous()")
    return array


def _wrong_type(value: object, parameter: JsonParameter) -> UnsuitableValue:
    return UnsuitableValue(f"must be {_ACCEPTED_VALUES_BY_KIND[parameter.kind]}, not {_type_name(value)}")


def _type_name(value: object) -> str:
    if value is None:
        return "None"
    if isinstance(value, numpy.ndarray):
        return "an array"
    if isinstance(value, numpy.generic):
        return f"numpy.{type(value).__name__}"
    return type(value).__name__


def _encode_pointer(array: NDArray[Any] | None, parameter: JsonParameter) -> EncodedValue:
    if parameter.kind not in ("pointer", "unknown"):
        raise _wrong_type(array, parameter)
    if array is None:
        return NULL_POINTER
    if not array.flags.c_contiguous:
        raise UnsuitableValue("is not contiguous in C order; pass numpy.ascontiguousarray() of it")
    _check_dtype(array.dtype)
    return NULL_POINTER._replace(array=array)


def _check_dtype(dtype: numpy.dtype[Any]) -> None:
    if dtype.hasobject or not dtype.isnative:
        raise UnsuitableValue(f"has the dtype {dtype}, which a kernel cannot read")


def _is_bfloat16(parameter: JsonParameter) -> bool:
    return "bfloat16" in parameter.type and parameter.size == 2


def _scalar_kind(parameter: JsonParameter) -> str:
    """Return the parameter's kind. A 16-bit float counts as a float, though some compilers make it a struct."""
    if parameter.kind == "struct" and re.search(r"\b(half|bfloat16_t)$", parameter.type):
        return "float"
    return parameter.kind


def _encode_numpy_scalar(value: numpy.generic, parameter: JsonParameter) -> EncodedValue:
    given_kind = _KINDS_BY_NUMPY_LETTER[value.dtype.kind]
    wanted_kind = _scalar_kind(parameter)
    if {given_kind, wanted_kind} == {"int", "uint"}:
        # The signedness may differ, as long as the number fits.
        size = parameter.size or value.itemsize
        _check_integer_fits(value.item(), size, signed=wanted_kind == "int")
    elif wanted_kind not in (given_kind, "unknown"):
        raise _wrong_type(value, parameter)
    elif given_kind == "float" and _is_bfloat16(parameter):
        raise UnsuitableValue(f"is a bfloat16, which {_type_name(value)} is not; pass a Python float")
    return EncodedValue(value.tobytes(), value.itemsize)


def _encode_bfloat16_scalar(value: numpy.generic, parameter: JsonParameter) -> EncodedValue:
    if parameter.kind != "unknown" and not _is_bfloat16(parameter):
        raise UnsuitableValue(f"is a bfloat16, and the parameter has the type {parameter.type}")
    return EncodedValue(value.tobytes(), value.itemsize)


def _encode_python_number(value: float, parameter: JsonParameter) -> EncodedValue:
    kind = _scalar_kind(parameter)
    if kind == "bool" and isinstance(value, int) and value in (0, 1):
        return EncodedValue(bytes([value]), align=1)
    if kind not in ("int", "uint", "float"):
        raise _wrong_type(value, parameter)

    size = parameter.size
    if not size:
        raise UnsuitableValue("has an unknown size; pass a NumPy scalar, such as numpy.uint32(1)")
    if kind in ("int", "uint") and isinstance(value, int):
        signed = kind == "int"
        _check_integer_fits(value, size, signed)
        return EncodedValue(value.to_bytes(size, "little", signed=signed), align=size)
    if kind == "float" and size in _FLOAT_LAYOUTS_BY_SIZE:
        return EncodedValue(_float_bytes(value, size, _is_bfloat16(parameter)), align=size)
    raise _wrong_type(value, parameter)


def _check_integer_fits(value: int, size: int, signed: bool) -> None:
    try:
        value.to_bytes(size, "little", signed=signed)
    except OverflowError:
        signedness = "a signed" if signed else "an unsigned"
        raise UnsuitableValue(f"is {value}, which does not fit in {signedness} {size}-byte integer") from None


def _float_bytes(value: float, size: int, is_bfloat16: bool) -> bytes:
    try:
        if is_bfloat16:
            return _bfloat16_bytes(value)
        return struct.pack(_FLOAT_LAYOUTS_BY_SIZE[size], float(value))
    except OverflowError:
        raise UnsuitableValue(f"is {value}, which does not fit in a {size}-byte float") from None


def _bfloat16_bytes(value: float) -> bytes:
    """A bfloat16 is the upper half of a float32. The lower half decides how it is rounded."""
    float32_bits = int.from_bytes(struct.pack("<f", float(value)), "little")
    upper_half, lower_half = divmod(float32_bits, 0x10000)
    if math.isfinite(value):
        # A value exactly between two neighbours goes to the even one.
        is_odd = upper_half % 2 == 1
        if lower_half > 0x8000 or (lower_half == 0x8000 and is_odd):
            upper_half += 1
        if (upper_half & _BFLOAT16_WITHOUT_SIGN) == _BFLOAT16_INFINITY:
            raise OverflowError
    return upper_half.to_bytes(2, "little")


def _encode_struct(value: object, parameter: JsonParameter) -> EncodedValue:
    if parameter.kind not in ("struct", "unknown"):
        raise _wrong_type(value, parameter)
    if isinstance(value, ctypes.Structure | ctypes.Union):
        return EncodedValue(bytes(value), ctypes.alignment(value))
    if isinstance(value, numpy.void):
        _check_dtype(value.dtype)
        return EncodedValue(value.tobytes(), _c_alignment(value.dtype))
    if isinstance(value, bytes | bytearray):
        return EncodedValue(bytes(value), align=None)
    raise _wrong_type(value, parameter)


def _c_alignment(dtype: numpy.dtype[Any]) -> int:
    """Return the alignment that C gives this type. For a struct, NumPy says 1 unless it has align=True."""
    if not dtype.names:
        return dtype.alignment
    # For a field that is an array, `base` is the type of one element.
    return max(_c_alignment(dtype[name].base) for name in dtype.names)
