"""Check the arguments of `Package.run` against an operator's definition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.typing import NDArray

from scons_ascend.errors import AscendError
from scons_ascend.formats.operator_package import Operator
from scons_ascend.formats.ops_info import Combination, OperatorDefinition, TensorDefinition
from scons_ascend.runtime import tensors as torch_tensors
from scons_ascend.runtime.operators.attributes import Attribute, bind_attributes

Array = NDArray[Any]


class Call(NamedTuple):
    type: str
    definition: OperatorDefinition
    #: None stands for an optional input that is left out.
    inputs: list[Array | None]
    #: None stands for an output that the caller has not brought.
    outputs: list[Array | None]
    attributes: list[Attribute]
    #: Those of the definition's combinations that fit the arrays. Any with plain formats come first.
    combinations: list[Combination]


def bind_call(
    operators: Sequence[Operator], inputs: Sequence[object], values: Mapping[str, object], out: object
) -> Call:
    """``operators`` are one type on several SoCs, which may differ in their combinations."""
    definitions = [operator.definition for operator in operators if operator.definition]
    definition = definitions[0]
    for tensor in (*definition.inputs, *definition.outputs):
        if tensor.presence == "dynamic":
            raise AscendError(f"'{tensor.name}' is a list of tensors, and run() cannot pass one")

    input_arrays = _input_arrays(definition, inputs)
    output_arrays = _output_arrays(definition, input_arrays, out)
    combinations = []
    for each in definitions:
        combinations += each.combinations()
    dtypes = [None if array is None else dtype_name(array) for array in (*input_arrays, *output_arrays)]
    return Call(
        type=operators[0].type,
        definition=definition,
        inputs=input_arrays,
        outputs=output_arrays,
        attributes=bind_attributes(definition.attributes, values),
        combinations=fitting(definition, sorted(combinations, key=_has_special_format), dtypes),
    )


def dtype_name(array: Array) -> str:
    """Return what ops-info calls the array's dtype."""
    if array.dtype == numpy.float64:
        return "double"
    return str(array.dtype)


def fitting(
    definition: OperatorDefinition, combinations: Sequence[Combination], dtypes: Sequence[str | None]
) -> list[Combination]:
    """Keep the combinations with these dtypes, which are those of the inputs and the outputs. None fits any."""
    known = [index for index, dtype in enumerate(dtypes) if dtype]
    found = [each for each in combinations if all(each.dtypes[index] == dtypes[index] for index in known)]
    if found:
        return found

    tensors = (*definition.inputs, *definition.outputs)

    def shown(row: Sequence[str | None]) -> str:
        return ", ".join(f"{tensors[index].name}={row[index]}" for index in known)

    choices = dict.fromkeys(shown(each.dtypes) for each in combinations)
    raise AscendError(f"it is not defined for {shown(dtypes)}", fix="\n  ".join(["It takes:", *choices]))


def _has_special_format(combination: Combination) -> bool:
    return any(name != "ND" for name in combination.formats)


def _input_arrays(definition: OperatorDefinition, inputs: Sequence[object]) -> list[Array | None]:
    """Optional inputs at the end may be left out."""
    names = ", ".join(tensor.name for tensor in definition.inputs)
    hint = f"The inputs are: {names}. Attributes go by name."
    if len(inputs) > len(definition.inputs):
        raise AscendError(f"it got {len(inputs)} inputs, and takes {len(definition.inputs)}", fix=hint)

    output_names = [tensor.name for tensor in definition.outputs]
    arrays: list[Array | None] = []
    for index, tensor in enumerate(definition.inputs):
        value = inputs[index] if index < len(inputs) else None
        if value is None and tensor.presence != "optional":
            raise AscendError(f"the input '{tensor.name}' is missing", fix=hint)
        if value is None:
            arrays.append(None)
        elif tensor.name in output_names:
            arrays.append(_writable_array(tensor, value))
        else:
            arrays.append(numpy.asarray(_array(tensor, value), order="C"))
    return arrays


def _output_arrays(definition: OperatorDefinition, inputs: Sequence[Array | None], out: object) -> list[Array | None]:
    """An output that is named like an input is that input, updated in place."""
    values: Sequence[object] = [out]
    if out is None:
        values = [None] * len(definition.outputs)
    elif isinstance(out, tuple | list):
        values = out
    if len(values) != len(definition.outputs):
        names = ", ".join(tensor.name for tensor in definition.outputs)
        fix = f"Pass an array or None for each of: {names}."
        raise AscendError(f"out= has {len(values)} items, and it has {len(definition.outputs)} outputs", fix=fix)

    inputs_by_name = {tensor.name: array for tensor, array in zip(definition.inputs, inputs, strict=True)}
    arrays: list[Array | None] = []
    for tensor, value in zip(definition.outputs, values, strict=True):
        same_input = inputs_by_name.get(tensor.name)
        if value is None:
            arrays.append(same_input)
        elif same_input is None or _is_same_memory(_array(tensor, value), same_input):
            arrays.append(_writable_array(tensor, value))
        else:
            raise AscendError(f"it updates the input '{tensor.name}' in place", fix="Pass None for it in out=.")
    return arrays


def _is_same_memory(first: Array, second: Array) -> bool:
    """A torch tensor gives a new array each time that it is looked at."""
    return first.__array_interface__ == second.__array_interface__


def _array(tensor: TensorDefinition, value: object) -> Array:
    if torch_tensors.is_tensor(value):
        try:
            return torch_tensors.as_array(value)
        except torch_tensors.UnsuitableTensor as reason:
            raise AscendError(f"'{tensor.name}' {reason}") from None
    if not isinstance(value, numpy.ndarray):
        raise AscendError(f"'{tensor.name}' must be a NumPy array, not {type(value).__name__}")
    return value


def _writable_array(tensor: TensorDefinition, value: object) -> Array:
    array = _array(tensor, value)
    if not array.flags.c_contiguous or not array.flags.writeable:
        raise AscendError(f"it writes to '{tensor.name}', so that array must be writable and contiguous in C order")
    return array
