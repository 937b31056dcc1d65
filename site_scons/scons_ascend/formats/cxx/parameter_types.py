"""An entry's parameters as the kernel JSON describes them."""

from __future__ import annotations

import re

from scons_ascend.formats.cxx.parameters import Parameter
from scons_ascend.formats.kernel_json import JsonParameter

#: The kind of each type that is known by its name, and its size in bytes.
_KINDS_AND_SIZES = {
    "int8_t": ("int", 1),
    "int16_t": ("int", 2),
    "int32_t": ("int", 4),
    "int64_t": ("int", 8),
    "uint8_t": ("uint", 1),
    "uint16_t": ("uint", 2),
    "uint32_t": ("uint", 4),
    "uint64_t": ("uint", 8),
    "short": ("int", 2),
    "int": ("int", 4),
    "long": ("int", 8),
    "long long": ("int", 8),
    "unsigned": ("uint", 4),
    "unsigned int": ("uint", 4),
    "unsigned long": ("uint", 8),
    "unsigned long long": ("uint", 8),
    "size_t": ("uint", 8),
    "bool": ("bool", 1),
    "half": ("float", 2),
    "bfloat16_t": ("float", 2),
    "float": ("float", 4),
    "double": ("float", 8),
    "GM_ADDR": ("pointer", 8),
}


def describe(parameter: Parameter) -> JsonParameter:
    """Describe what the type's name tells. For any other type, a wrapper asks the compiler."""
    kind, size = _kind_and_size(parameter.type)
    return JsonParameter(
        name=parameter.name,
        type=parameter.type,
        kind=kind,
        size=size,
        align=size,
        supplied=parameter.supplied or None,
    )


def is_known(parameter: Parameter) -> bool:
    kind, _ = _kind_and_size(parameter.type)
    return kind != "unknown"


def _kind_and_size(type_name: str) -> tuple[str, int | None]:
    without_qualifiers = re.sub(r"\b(const\b|volatile\b|std::|__restrict\b|__\w+__\b)", " ", type_name)
    bare_name = " ".join(without_qualifiers.split())
    if bare_name.endswith("*"):
        return "pointer", 8
    return _KINDS_AND_SIZES.get(bare_name, ("unknown", None))
