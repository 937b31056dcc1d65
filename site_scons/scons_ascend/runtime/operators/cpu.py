"""Run an operator of a package that was built for the CPU: infer its outputs, tile it, and launch its kernel."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy

from scons_ascend.errors import AscendError
from scons_ascend.formats import cpu_package
from scons_ascend.formats.operator_binary import Binary
from scons_ascend.formats.operator_package import OperatorPackage
from scons_ascend.formats.ops_info import Combination
from scons_ascend.runtime.kernel import MAX_BLOCKS, load
from scons_ascend.runtime.operators import worker
from scons_ascend.runtime.operators.call import Array, Call, dtype_name, fitting
from scons_ascend.runtime.operators.host_code import call_host_code

_BRING_OUTPUTS = "Pass out= with an array for each output."


class CpuMachine:
    def __init__(self, package: OperatorPackage, variables: Mapping[str, str]) -> None:
        self._package = package
        self._variables = variables
        self._settings = cpu_package.read_settings(package.folder)

    def run(self, call: Call) -> list[Array]:
        combination = self._choose_combination(call)
        outputs = self._all_outputs(call, combination)
        # The vendor's API also launches nothing when no output has an element.
        if outputs and not any(array.size for array in outputs):
            return outputs
        tiling = self._ask("tile", call._replace(outputs=list(outputs)), combination)
        _launch(self._binary_for(call, combination), tiling, [*call.inputs, *outputs], self._variables)
        return outputs

    def _choose_combination(self, call: Call) -> Combination:
        """The inputs may leave several combinations, which differ in the dtypes of the outputs."""
        if all(array is not None for array in call.outputs):
            return call.combinations[0]
        inferred = self._ask("infer_dtype", call, call.combinations[0])["dtypes"]
        dtypes = [None if array is None else dtype_name(array) for array in call.inputs]
        for array, inferred_dtype in zip(call.outputs, inferred, strict=True):
            dtypes.append(inferred_dtype if array is None else dtype_name(array))
        combinations = fitting(call.definition, call.combinations, dtypes)
        if len({each.dtypes[len(call.inputs) :] for each in combinations}) > 1:
            fix = f"{_BRING_OUTPUTS} Or give the operator a function that infers dtypes."
            raise AscendError("its inputs do not settle the dtypes of its outputs", fix=fix)
        return combinations[0]

    def _all_outputs(self, call: Call, combination: Combination) -> list[Array]:
        """Allocate the outputs that the caller has not brought."""
        if all(array is not None for array in call.outputs):
            return [array for array in call.outputs if array is not None]
        shapes = self._ask("infer_shape", call, combination)["shapes"]
        dtypes = combination.dtypes[len(call.inputs) :]
        outputs = []
        for tensor, array, shape, dtype in zip(call.definition.outputs, call.outputs, shapes, dtypes, strict=True):
            if array is not None:
                outputs.append(array)
            elif shape is None:
                raise AscendError(f"no infershape function gives the shape of '{tensor.name}'", fix=_BRING_OUTPUTS)
            elif any(size < 0 for size in shape):
                message = f"its infershape function gives '{tensor.name}' the shape {shape}, which has an unknown size"
                raise AscendError(message, fix=_BRING_OUTPUTS)
            else:
                outputs.append(_new_array(tensor.name, shape, dtype))
        return outputs

    def _ask(self, function: str, call: Call, combination: Combination) -> dict[str, Any]:
        tensors: list[worker.Tensor | None] = []
        definitions = (*call.definition.inputs, *call.definition.outputs)
        for index, array in enumerate((*call.inputs, *call.outputs)):
            tensor = worker.Tensor(
                dtype=combination.dtypes[index], format=combination.formats[index], dims=[], data_hex=None
            )
            if array is not None:
                tensor["dims"] = list(array.shape)
                if definitions[index].depends_on_values:
                    tensor["data_hex"] = array.tobytes().hex()
            is_left_out = array is None and index < len(call.inputs)
            tensors.append(None if is_left_out else tensor)
        request = worker.Request(
            type=call.type,
            inputs=tensors[: len(call.inputs)],
            outputs=tensors[len(call.inputs) :],
            attributes=list(call.attributes),
            platform=[self._settings.platform[name] for name in cpu_package.PLATFORM_FACTS],
        )
        library = self._package.folder / cpu_package.LIBRARY_FILE
        return call_host_code(library, self._settings.is_sanitized, function, request)

    def _binary_for(self, call: Call, combination: Combination) -> Binary:
        """Combinations that differ only in optional tensors share a binary."""
        wanted = call.definition.binary_key(combination)
        for operator in self._package.operators:
            if operator.type != call.type:
                continue
            for binary in operator.binaries:
                tensors = (*binary.inputs, *binary.outputs)
                built = Combination(tuple(each.dtype for each in tensors), tuple(each.format for each in tensors))
                if call.definition.binary_key(built) == wanted:
                    return binary
        raise AscendError(f"the package lacks its binary for {', '.join(combination.dtypes)}", fix="Build it again.")


def _new_array(name: str, shape: Sequence[int], dtype: str) -> Array:
    """Like the memory of a core, it starts as all ones. So a float that the kernel leaves out reads as NaN."""
    try:
        array = numpy.empty(shape, dtype)
    except TypeError:
        fix = "Import a module that adds it, such as ml_dtypes."
        raise AscendError(f"'{name}' has the dtype {dtype}, which NumPy does not know", fix=fix) from None
    except (ValueError, MemoryError):
        raise AscendError(f"its infershape function gives '{name}' the shape {shape}, which is too large") from None
    if dtype == "bool":
        array.fill(True)
    else:
        array.reshape(-1).view(numpy.uint8).fill(0xFF)
    return array


def _launch(
    binary: Binary, tiling: dict[str, Any], tensors: Sequence[Array | None], variables: Mapping[str, str]
) -> None:
    blocks, key = tiling["blocks"], tiling["tiling_key"]
    if not 1 <= blocks <= MAX_BLOCKS:
        fix = f"It must call SetBlockDim with a number from 1 to {MAX_BLOCKS}."
        raise AscendError(f"its tiling function asks for {blocks} blocks", fix=fix)
    built_keys = [entry.tiling_key for entry in binary.entries]
    if key not in built_keys:
        fix = f"The binary has: {', '.join(map(str, built_keys))}."
        raise AscendError(f"its tiling function chose the key {key}, which {binary.name} was not built for", fix=fix)

    # The kernel gets only the first workspace. It is never null, as the generated entry computes an address from it.
    workspace_size, *_ = tiling["workspaces"] or [0]
    try:
        workspace = numpy.full(workspace_size, 0xFF, numpy.uint8)
    except (ValueError, MemoryError):
        raise AscendError(f"its tiling function asks for a workspace of {workspace_size} bytes") from None
    data = numpy.frombuffer(bytes.fromhex(tiling["data"]), numpy.uint8)
    kernel = load(binary.json_file)
    kernel.variables.update(variables)
    try:
        kernel.launch(binary.name, blocks, *tensors, workspace, data, tiling_key=key)
    except AscendError as error:
        cause = error.message.removeprefix(f"'{binary.name}' of kernel '{binary.name}' failed: ")
        raise AscendError(f"its kernel failed with tiling key {key}: {cause}", fix=error.fix) from None
