"""What the MLIR front end reads from a module: its dialect, its kernel type and its entries."""

from __future__ import annotations

import re

from scons_ascend.errors import Position
from scons_ascend.formats.cxx.declarations import Entry, Parameter, without_noise

_POINTER = "__gm__ uint8_t*"
_SCALARS = {
    "i1": "bool",
    "i8": "int8_t",
    "i16": "int16_t",
    "i32": "int32_t",
    "i64": "int64_t",
    "index": "int64_t",
    "f16": "half",
    "f32": "float",
    "f64": "double",
}
_KERNEL_TYPES = {"AIV": "aiv_only", "AIC": "aic_only", "MIX": "mix_aic_1_2"}
_FUNCTION = re.compile(r"func\.func @(?P<name>\w+)\((?P<parameters>.*)\) attributes (?P<attributes>.*)")


def dialect_of(module: str) -> str:
    """Tell from a user's module whether it is triton, linalg or hivm."""
    code = without_noise(module)
    if re.search(r"\bglobal_kernel\b", code):
        return "triton"
    if re.search(r"\b(linalg|hfusion)\.\w", code):
        return "linalg"
    return "hivm"


def kernel_type_of(lowered: str) -> str | None:
    """Return the name of the kernel type that the compiler chose, if a lowered module tells it."""
    match = re.search(r"module_core_type<(AIV|AIC|MIX)>", lowered)
    if match is None:
        return None
    return _KERNEL_TYPES[match[1]]


def entries_of(lowered: str, dialect: str, at: Position) -> list[Entry]:
    """Read the entries of a lowered module.

    If one has a parameter of unknown layout, none is returned. The image then tells their names.
    """
    entries = {}
    for function in _FUNCTION.finditer(lowered):
        if "hacc.entry" not in function["attributes"]:
            continue
        parameters = _parameters(function["parameters"], dialect)
        if parameters is None:
            return []
        # A mixed entry has a function for each core.
        name = re.sub(r"_mix_ai[cv]$", "", function["name"])
        entries[name] = Entry(
            name=name,
            namespace="",
            is_template=False,
            is_empty=False,
            parameters=parameters,
            types=(),
            at=at,
        )
    return list(entries.values())


def _parameters(parameter_list: str, dialect: str) -> tuple[Parameter, ...] | None:
    """Read a list such as '%arg0: i64 {attribute}, %arg1: f32'. Return None if a type is unknown."""
    _, *declarations = re.split(r"%\w+: ", parameter_list)
    parameters = []
    for index, declaration in enumerate(declarations):
        cxx_type = _cxx_type(declaration, dialect)
        if cxx_type is None:
            return None
        if "ffts_base_address" in declaration:
            parameters.append(Parameter(type=_POINTER, name="ffts", supplied="ffts"))
        else:
            parameters.append(Parameter(type=cxx_type, name=f"arg{index}"))
    return tuple(parameters)


def _cxx_type(declaration: str, dialect: str) -> str | None:
    if declaration.startswith("memref<"):
        # Outside Triton kernels, a buffer of unknown shape is passed with its sizes and strides.
        if "?" in declaration and dialect != "triton":
            return None
        return _POINTER
    first_word, *_ = re.split(r"\W", declaration)
    return _SCALARS.get(first_word)
