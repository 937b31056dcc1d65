"""Torch tensors as NumPy arrays over the same memory, and back. Torch is used only if the caller has imported it."""

from __future__ import annotations

import sys
from typing import Any

import numpy
from numpy.typing import NDArray

#: The dtypes that torch has and NumPy lacks, each with the integer type of its size. ml_dtypes has the same names.
_STAND_INS = {"bfloat16": "int16", "float8_e5m2": "uint8", "float8_e4m3fn": "uint8"}


class UnsuitableTensor(Exception):
    """The text continues a sentence such as "argument 1 ..."."""


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def memory_of(tensor: Any) -> NDArray[Any]:
    """Return an array with the tensor's shape. For a dtype that NumPy lacks, it has the bits as integers."""
    if tensor.device.type != "cpu":
        raise UnsuitableTensor(f"is a tensor on '{tensor.device}'; pass its .cpu()")
    try:
        tensor = tensor.detach()
        if stand_in := _STAND_INS.get(_dtype_name(tensor)):
            tensor = tensor.view(getattr(sys.modules["torch"], stand_in))
        array: NDArray[Any] = tensor.numpy()
    except (TypeError, RuntimeError) as error:
        raise UnsuitableTensor(f"is a tensor that cannot be seen as an array: {error}") from None
    return array


def as_array(tensor: Any) -> NDArray[Any]:
    """Like ``memory_of``, but the array always has the tensor's dtype."""
    array = memory_of(tensor)
    name = _dtype_name(tensor)
    if name not in _STAND_INS:
        return array
    try:
        import ml_dtypes
    except ImportError:
        raise UnsuitableTensor(f"has the dtype {name}, which takes the package ml_dtypes; install that") from None
    typed: NDArray[Any] = array.view(getattr(ml_dtypes, name))
    return typed


def as_tensor(array: NDArray[Any]) -> Any:
    torch = sys.modules["torch"]
    name = array.dtype.name
    if name in _STAND_INS:
        return torch.from_numpy(array.view(numpy.dtype(_STAND_INS[name]))).view(getattr(torch, name))
    return torch.from_numpy(array)


def _dtype_name(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")
