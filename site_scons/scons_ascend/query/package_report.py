"""What `inspect` says of operator packages, as JSON and as text. Relocatable twins are not listed."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from scons_ascend.formats.operator_binary import TWIN_SUFFIX, Binary, BinaryTensor
from scons_ascend.formats.operator_package import Operator, OperatorPackage
from scons_ascend.formats.ops_info import AttributeDefinition, OperatorDefinition, TensorDefinition
from scons_ascend.query.package_problems import Problem

_MAX_KEYS_SHOWN = 8


def as_json(packages: Sequence[OperatorPackage], problems: Sequence[Problem]) -> dict[str, Any]:
    operators = []
    unread = []
    for package in packages:
        for operator_type, on_each_soc in itertools.groupby(package.operators, key=lambda operator: operator.type):
            operators.append(_operator_object(package, operator_type, list(on_each_soc)))
        for path, what in package.unread_parts.items():
            unread.append({"folder": str(package.folder / path), "holds": what})
    return {
        "operators": operators,
        "unread": unread,
        "problems": [{"file": str(problem.file), "message": problem.message} for problem in problems],
    }


def _operator_object(package: OperatorPackage, operator_type: str, on_each_soc: list[Operator]) -> dict[str, Any]:
    definitions = []
    binaries = []
    for operator in on_each_soc:
        if operator.definition is not None:
            definitions.append(_definition_object(operator.definition, operator.soc))
        binaries += [_binary_object(binary, operator) for binary in _plain_binaries(operator)]
    return {"type": operator_type, "package": package.name, "definitions": definitions, "binaries": binaries}


def _definition_object(definition: OperatorDefinition, soc: str) -> dict[str, Any]:
    return {
        "soc": soc,
        "inputs": [tensor._asdict() for tensor in definition.inputs],
        "outputs": [tensor._asdict() for tensor in definition.outputs],
        "attributes": [attribute._asdict() for attribute in definition.attributes],
    }


def _binary_object(binary: Binary, operator: Operator) -> dict[str, Any]:
    return {
        "name": binary.name,
        "soc": operator.soc,
        "image": str(binary.image_file),
        "core_type": binary.core_type,
        "inputs": [tensor._asdict() for tensor in binary.inputs],
        "outputs": [tensor._asdict() for tensor in binary.outputs],
        "entries": [entry._asdict() for entry in binary.entries],
        "has_relocatable_twin": any(other.name == binary.name + TWIN_SUFFIX for other in operator.binaries),
    }


def as_text(packages: Sequence[OperatorPackage]) -> str:
    paragraphs = []
    for package in packages:
        paragraphs.append(_package_heading(package))
        paragraphs += [_operator_text(operator) for operator in package.operators]
    return "\n\n".join(paragraphs)


def _package_heading(package: OperatorPackage) -> str:
    operator_count = len({operator.type for operator in package.operators})
    binary_count = sum(len(_plain_binaries(operator)) for operator in package.operators)
    operators = "operator" if operator_count == 1 else "operators"
    binaries = "binary" if binary_count == 1 else "binaries"
    lines = [f"package {package.name}: {operator_count} {operators}, {binary_count} {binaries}"]
    for path, what in package.unread_parts.items():
        lines.append(f"  not read: {what}, in {path}")
    return "\n".join(lines)


def _operator_text(operator: Operator) -> str:
    lines = [f"{operator.type}, for {operator.soc}"]
    if operator.definition is not None:
        lines += [f"  input {_tensor_text(tensor)}" for tensor in operator.definition.inputs]
        lines += [f"  output {_tensor_text(tensor)}" for tensor in operator.definition.outputs]
        lines += [f"  attribute {_attribute_text(attribute)}" for attribute in operator.definition.attributes]

    binaries = _plain_binaries(operator)
    if not binaries:
        lines.append("  no binaries")
    for binary in binaries:
        lines.append(f"  binary {binary.name}: {binary.core_type}, {_keys_text(binary)}")
        lines.append(f"    ({_dtypes_text(binary.inputs)}) -> ({_dtypes_text(binary.outputs)})")
    return "\n".join(lines)


def _tensor_text(tensor: TensorDefinition) -> str:
    distinct_dtypes = dict.fromkeys(tensor.dtypes)
    return f"{_parameter_name(tensor)}: {', '.join(distinct_dtypes) or 'dtypes not recorded'}"


def _attribute_text(attribute: AttributeDefinition) -> str:
    text = f"{_parameter_name(attribute)}: {attribute.type}"
    if attribute.default:
        text += f" = {attribute.default}"
    return text


def _parameter_name(parameter: TensorDefinition | AttributeDefinition) -> str:
    if parameter.presence == "required":
        return parameter.name
    return f"{parameter.name} ({parameter.presence})"


def _keys_text(binary: Binary) -> str:
    keys = sorted(entry.tiling_key for entry in binary.entries if entry.tiling_key is not None)
    if not keys:
        return "no tiling keys"
    text = "tiling key " if len(keys) == 1 else "tiling keys "
    text += ", ".join(str(key) for key in keys[:_MAX_KEYS_SHOWN])
    if len(keys) > _MAX_KEYS_SHOWN:
        text += f" and {len(keys) - _MAX_KEYS_SHOWN} more"
    return text


def _dtypes_text(tensors: Sequence[BinaryTensor]) -> str:
    """Nearly all tensors have the format ND, so only another one is shown."""
    words = []
    for tensor in tensors:
        words.append(tensor.dtype if tensor.format == "ND" else f"{tensor.dtype} {tensor.format}")
    return ", ".join(words)


def _plain_binaries(operator: Operator) -> list[Binary]:
    return [binary for binary in operator.binaries if not binary.is_twin]
