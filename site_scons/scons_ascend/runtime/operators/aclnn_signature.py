"""The parameters of an operator's generated aclnn<Type>GetWorkspaceSize, as they follow from ops-info."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.runtime.operators.call import Call, dtype_name

TENSOR = "aclTensor*"
_SCALAR_TYPES = {"int": "int64_t", "float": "double", "bool": "bool", "str": "char*"}
_LIST_TYPES = {"int": "aclIntArray*", "float": "aclFloatArray*", "bool": "aclBoolArray*"}
#: An input whose values host code reads is passed as a list. These are its types, by its dtype.
_VALUE_TYPES = {"int64": "aclIntArray*", "float32": "aclFloatArray*", "bool": "aclBoolArray*"}
_RESULT_TYPES = ["uint64_t*", "aclOpExecutor**"]


class Argument(NamedTuple):
    #: Without const and spaces.
    c_type: str
    #: An array, a list, a plain value, or None for an optional input that is left out.
    value: Any
    #: For a tensor, such as "ND".
    format: str = ""


def arguments_of(call: Call) -> list[Argument]:
    """The order is inputs, attributes, outputs. An output that is also an input is passed once, as the input."""
    combination = call.combinations[0]
    arguments = []
    for index, (tensor, array) in enumerate(zip(call.definition.inputs, call.inputs, strict=True)):
        dtype = combination.dtypes[index] if array is None else dtype_name(array)
        if tensor.depends_on_values and dtype in _VALUE_TYPES:
            arguments.append(Argument(_VALUE_TYPES[dtype], None if array is None else array.reshape(-1).tolist()))
        else:
            arguments.append(Argument(TENSOR, array, combination.formats[index]))

    for attribute in call.attributes:
        types = _LIST_TYPES if isinstance(attribute.value, list) else _SCALAR_TYPES
        arguments.append(Argument(types[attribute.type], attribute.value))

    input_names = [tensor.name for tensor in call.definition.inputs]
    output_formats = combination.formats[len(call.inputs) :]
    for tensor, array, tensor_format in zip(call.definition.outputs, call.outputs, output_formats, strict=True):
        if tensor.name not in input_names:
            arguments.append(Argument(TENSOR, array, tensor_format))
    return arguments


def require_declared(package_folder: Path, function: str, arguments: list[Argument]) -> None:
    """A hand-written API may take other parameters, and calling it as a generated one would crash."""
    declared = _declared_types(package_folder, function)
    if declared is None:
        raise AscendError(f"no header under op_api/include declares {function}", fix="Build it with 'api: generated'.")
    if declared != [argument.c_type for argument in arguments] + _RESULT_TYPES:
        fix = f"It takes ({', '.join(declared)}). Call it from C++."
        raise AscendError(f"the parameters of {function} do not follow from the operator's definition", fix=fix)


def _declared_types(package_folder: Path, function: str) -> list[str] | None:
    for header in sorted(package_folder.glob("op_api/include/**/*.h")):
        text = header.read_text(encoding="utf-8", errors="replace")
        if declaration := re.search(rf"\baclnnStatus\s+{function}\s*\(([^)]*)\)", text):
            return [_type_of(parameter) for parameter in declaration[1].split(",")]
    return None


def _type_of(parameter: str) -> str:
    without_name = re.sub(r"\w+\s*$", "", parameter)
    return re.sub(r"\bconst\b|\s", "", without_name)
