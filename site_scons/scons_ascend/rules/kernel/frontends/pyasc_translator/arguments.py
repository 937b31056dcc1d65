"""Giving each parameter of a kernel a type or a value."""

from __future__ import annotations

import ast
import inspect
import re
import types
import typing
from importlib import import_module
from typing import Any, NamedTuple

from .places import SourceError, place_of

_DTYPES = ("float16", "float32", "float64", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
_DTYPE_ALIASES = {"half": "float16", "float": "float32", "double": "float64", "int": "int32", "bool": "int8"}
#: A short name such as fp16 or u8, and the word that its prefix stands for.
_SHORT_DTYPE = re.compile(r"(?P<prefix>fp|f|i|ui|u)(?P<bits>\d+)")
_SHORT_DTYPE_PREFIXES = {"fp": "float", "f": "float", "i": "int", "ui": "uint", "u": "uint"}

_POINTER_SPELLINGS = (
    re.compile(r"\*(?P<element>\w+)"),  # *fp16
    re.compile(r"(?P<element>\w+)(?:\*|\[\])"),  # half* or half[]
    re.compile(r"(?:ptr|pointer|tensor)[:<\[(](?P<element>\w+)[>\])]?"),  # ptr:half or tensor<half>
)


class KernelArguments(NamedTuple):
    #: pyasc's type for each parameter that gets its value at run time.
    runtime_types: dict[str, Any]
    #: The value of each ConstExpr parameter.
    constants: dict[str, Any]


def kernel_arguments(kernel: Any, module: types.ModuleType, given: dict[str, str]) -> KernelArguments:
    """Combine the manifest's `arguments` with the kernel's annotations."""
    parameters = list(inspect.signature(kernel.fn).parameters)
    annotations = import_module("asc.common.compat").get_annotations(kernel.fn)
    for name in given:
        if name not in parameters:
            fix = f"Correct 'arguments' in the manifest. The parameters are: {', '.join(parameters)}"
            raise SourceError(place_of(kernel), f"'{kernel.__name__}' has no parameter '{name}'", fix)

    runtime_types = {}
    values = {}
    for name in parameters:
        annotation = annotations.get(name)
        text = given.get(name)
        if _is_const_expr(annotation):
            if text is None:
                raise _no_value_error(kernel, name)
            values[name] = _constant_value(text, typing.get_args(annotation))
        else:
            runtime_types[name] = _runtime_type(text, annotation, module)
            if runtime_types[name] is None:
                raise _no_type_error(kernel, name, text)

    try:
        _runtime_values, constants = kernel.split_args(values, annotations)
    except RuntimeError as error:
        raise SourceError(place_of(kernel), str(error), "Correct 'arguments' in the manifest.") from None
    return KernelArguments(runtime_types, constants)


def _is_const_expr(annotation: Any) -> bool:
    """Recognise both `ConstExpr` and `ConstExpr[int]`."""
    const_expr = import_module("asc.language.core.constexpr").ConstExpr
    return annotation is const_expr or typing.get_origin(annotation) is const_expr


def _no_value_error(kernel: Any, parameter: str) -> SourceError:
    fix = f"Add it to the kernel: 'pyasc: {{arguments: {{{parameter}: 128}}}}'."
    return SourceError(place_of(kernel), f"the constant '{parameter}' of '{kernel.__name__}' has no value", fix)


def _no_type_error(kernel: Any, parameter: str, given_text: str | None) -> SourceError:
    problem = "has no type" if given_text is None else f"cannot have the type '{given_text}'"
    fix = (
        f"Write 'pyasc: {{arguments: {{{parameter}: float32*}}}}' for a pointer, or int32 for a number.\n"
        f"The types are {', '.join(_DTYPES)}. Only an asc.ConstExpr parameter takes a value."
    )
    return SourceError(place_of(kernel), f"the parameter '{parameter}' of '{kernel.__name__}' {problem}", fix)


def _constant_value(text: str, annotated_types: tuple[Any, ...]) -> Any:
    """Read the text as a Python literal, or else as the name of a dtype, or else as a string."""
    if annotated_types == (str,):
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    try:
        value = ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return _dtype(text) or text
    if annotated_types == (float,) and type(value) is int:
        return float(value)
    return value


def _dtype(text: str) -> Any:
    """Return pyasc's dtype for a name such as "torch.float16", "uint8_t" or "fp32". Return None for other text."""
    name = re.sub(r"^(asc|torch|numpy|np)\.", "", text.lower())
    name = name.removesuffix("_t")
    short = _SHORT_DTYPE.fullmatch(name)
    if short:
        name = _SHORT_DTYPE_PREFIXES[short["prefix"]] + short["bits"]
    name = _DTYPE_ALIASES.get(name, name)
    if name not in _DTYPES:
        return None
    return import_module("asc.language.core.dtype").DataType(name)


def _runtime_type(text: str | None, annotation: Any, module: types.ModuleType) -> Any:
    """Return pyasc's type for the manifest's text or, if there is none, for the annotation. None means unknown."""
    specialization = import_module("asc.codegen.specialization")
    struct_class = import_module("asc.language.core.struct").Struct

    python_type = annotation if text is None else getattr(module, text, None)
    if isinstance(python_type, type) and issubclass(python_type, struct_class):
        return specialization.StructArgType(python_type)

    if text is None:
        if annotation is not int and annotation is not float and annotation is not bool:
            return None
        text = annotation.__name__
    text = re.sub(r"\b(const|__gm__)\b|\s", "", text)
    element = _pointer_element(text)
    dtype = _dtype(element or text)
    if dtype is None:
        return None
    if element or annotation is import_module("asc").GlobalAddress:
        return specialization.PointerArgType(dtype)
    return specialization.PlainArgType(dtype)


def _pointer_element(text: str) -> str | None:
    """If the text spells a pointer, return the type that it points at."""
    for spelling in _POINTER_SPELLINGS:
        match = spelling.fullmatch(text.lower())
        if match:
            return match["element"]
    return None
