"""The child process that calls operators' host code. It runs as a script, and can import only the standard library.

    python worker.py LIBRARY FUNCTION ANSWER_FILE

FUNCTION is one of native/operator/include/scons_ascend/operator/c_api.h, without its prefix. For all but
"describe_operators", standard input has a `Request` as JSON. The function's JSON goes to ANSWER_FILE.
"""

from __future__ import annotations

import ctypes
import json
import resource
import sys
from ctypes import POINTER, c_char_p, c_int64, c_uint64, c_void_p
from typing import Any, TypedDict

DESCRIBE = "describe_operators"
_PLATFORM_MEMBERS = 11
_C_TYPES: dict[str, Any] = {"int": c_int64, "float": ctypes.c_float, "bool": ctypes.c_bool}


class Tensor(TypedDict):
    dtype: str
    format: str
    dims: list[int]
    #: The values, where host code may read them.
    data_hex: str | None


class Request(TypedDict):
    type: str
    inputs: list[Tensor | None]
    outputs: list[Tensor | None]
    #: The type and the value of each.
    attributes: list[tuple[str, Any]]
    #: The members of scons_ascend_platform.
    platform: list[int]


class _NativeTensor(ctypes.Structure):
    _fields_ = (
        ("dtype", c_char_p),
        ("format", c_char_p),
        ("dims", POINTER(c_int64)),
        ("rank", c_uint64),
        ("data", c_char_p),
    )


class _NativeAttribute(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("count", c_int64))


class _NativeCall(ctypes.Structure):
    _fields_ = (
        ("type", c_char_p),
        ("inputs", POINTER(_NativeTensor)),
        ("input_count", c_uint64),
        ("outputs", POINTER(_NativeTensor)),
        ("output_count", c_uint64),
        ("attributes", POINTER(_NativeAttribute)),
        ("attribute_count", c_uint64),
        ("platform", c_uint64 * _PLATFORM_MEMBERS),
    )


def _array(element_type: Any, values: list[Any]) -> Any:
    return (element_type * len(values))(*values)


def _native_tensor(tensor: Tensor | None) -> _NativeTensor:
    if tensor is None:
        return _NativeTensor()
    return _NativeTensor(
        dtype=tensor["dtype"].encode(),
        format=tensor["format"].encode(),
        dims=_array(c_int64, tensor["dims"]),
        rank=len(tensor["dims"]),
        data=None if tensor["data_hex"] is None else bytes.fromhex(tensor["data_hex"]),
    )


def _native_attribute(type_name: str, value: Any) -> _NativeAttribute:
    count = -1
    if isinstance(value, list):
        data = _array(_C_TYPES[type_name], value)
        count = len(value)
    elif type_name == "str":
        data = ctypes.create_string_buffer(value.encode())
    else:
        data = _array(_C_TYPES[type_name], [value])
    # The result of a cast keeps its argument alive, and a structure keeps what it is given.
    return _NativeAttribute(ctypes.cast(data, c_void_p), count)


def _native_call(request: Request) -> _NativeCall:
    attributes = [_native_attribute(*attribute) for attribute in request["attributes"]]
    return _NativeCall(
        type=request["type"].encode(),
        inputs=_array(_NativeTensor, list(map(_native_tensor, request["inputs"]))),
        input_count=len(request["inputs"]),
        outputs=_array(_NativeTensor, list(map(_native_tensor, request["outputs"]))),
        output_count=len(request["outputs"]),
        attributes=_array(_NativeAttribute, attributes),
        attribute_count=len(attributes),
        platform=tuple(request["platform"]),
    )


def _answer(library_path: str, function_name: str) -> bytes:
    try:
        function = ctypes.CDLL(library_path)[f"scons_ascend_{function_name}"]
    except (OSError, AttributeError) as error:
        cause = str(error).removeprefix(f"{library_path}: ")
        return json.dumps({"error": f"its host code does not load: {cause}"}).encode()
    function.restype = c_char_p
    arguments = []
    if function_name != DESCRIBE:
        arguments.append(ctypes.pointer(_native_call(json.load(sys.stdin))))
    return bytes(function(*arguments))


def main(library_path: str, function_name: str, answer_path: str) -> None:
    # Host code that crashes must not leave a core file.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    answer = _answer(library_path, function_name)
    with open(answer_path, "wb") as file:
        file.write(answer)


if __name__ == "__main__":
    main(*sys.argv[1:])
