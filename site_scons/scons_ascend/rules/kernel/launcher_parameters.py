"""The C++ types by which host code passes a kernel's arguments to a launcher."""

from __future__ import annotations

import re
from collections.abc import Sequence

from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import Parameter
from scons_ascend.formats.kernel_json import JsonParameter

#: The type for any value that has no better one. The launcher copies what it points at.
_COPIED = "const void*"
#: The host's type for a kind of parameter and its size in bytes.
_PLAIN_TYPES = {
    ("pointer", 8): "void*",
    ("bool", 1): "bool",
    ("float", 4): "float",
    ("float", 8): "double",
}
#: The 16-bit floats are built into the device compiler, and are classes on the CPU.
_HALF_TYPE_NAME = re.compile(r"(const )?(\w*::)*(half|bfloat16_t)")

# An adapter is a struct that accepts several types. It is passed in a register as its member would be, so a caller
# may also declare the launcher with plain integers. Its text is copied into each header that uses it, because an
# installed header must work without this package.
_HALF = "scons_ascend_half"
_HALF_TEXT = """\
// The bits of any 16-bit float type, such as aclFloat16.
struct scons_ascend_half {
    uint16_t bits;
    template <class T> scons_ascend_half(T value) {
        static_assert(sizeof value == sizeof bits, "pass a 16-bit float, such as aclFloatToFloat16(x)");
        __builtin_memcpy(&bits, &value, sizeof bits);
    }
};"""
_NUMBER = "scons_ascend_number"
_NUMBER_TEXT = """\
// An integer or an enumerator, however the host declared its type.
template <class Integer> struct scons_ascend_number {
    Integer value;
    template <class T> scons_ascend_number(T given) : value(static_cast<Integer>(given)) {}
};"""
_ADAPTERS = {_HALF: _HALF_TEXT, _NUMBER: _NUMBER_TEXT}


def host_type(parameter: JsonParameter) -> str:
    """The parameter's size must be known."""
    kind, size = parameter.kind, parameter.size
    assert size is not None
    if size == 2 and (kind == "float" or _HALF_TYPE_NAME.fullmatch(parameter.type)):
        return _HALF
    if kind in ("int", "uint") and size <= 8:
        integer = f"{kind}{size * 8}_t"
        if parameter_types.is_known(Parameter(parameter.type, "")):
            return integer
        return f"{_NUMBER}<{integer}>"
    return _PLAIN_TYPES.get((kind, size), _COPIED)


def is_copied(parameter: JsonParameter) -> bool:
    """Tell whether the host passes the address of the value."""
    return host_type(parameter) == _COPIED


def adapter_lines(parameters: Sequence[JsonParameter]) -> list[str]:
    """Return the definitions of the adapters that some parameters need."""
    lines = []
    for name, text in _ADAPTERS.items():
        if any(host_type(parameter).startswith(name) for parameter in parameters):
            guard = name.upper()
            lines += ["", f"#ifndef {guard}", f"#define {guard}", text, "#endif"]
    return lines
