"""Run an operator on an NPU, through the aclnn API that was generated for it. That API does the tiling."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Sequence
from ctypes import byref, c_int, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.formats.operator_package import OperatorPackage
from scons_ascend.formats.tensor_types import ELEMENT_TYPES, FORMATS
from scons_ascend.runtime.acl import Acl, AclError
from scons_ascend.runtime.operators.aclnn_signature import TENSOR, Argument, arguments_of, require_declared
from scons_ascend.runtime.operators.call import Array, Call, dtype_name
from scons_ascend.runtime.operators.device import DeviceResources, start_device

_LIBRARY = "op_api/lib/libcust_opapi.so"
_SEARCH_PATH = "ASCEND_CUSTOM_OPP_PATH"
_SCALARS: dict[str, Any] = {"int64_t": c_int64, "double": ctypes.c_double, "bool": ctypes.c_bool}
#: For each type of list, what the names of its functions end in, and the type of its elements.
_LISTS: dict[str, tuple[str, Any]] = {
    "aclIntArray*": ("IntArray", c_int64),
    "aclFloatArray*": ("FloatArray", ctypes.c_float),
    "aclBoolArray*": ("BoolArray", ctypes.c_bool),
}


class NpuMachine:
    def __init__(self, package: OperatorPackage) -> None:
        """The vendor's libraries read their search path once, so the package goes on it as early as can be."""
        self._folder = package.folder
        others = [path for path in os.environ.get(_SEARCH_PATH, "").split(":") if path not in ("", str(self._folder))]
        os.environ[_SEARCH_PATH] = ":".join([str(self._folder), *others])

    def run(self, call: Call) -> list[Array]:
        outputs = []
        for tensor, array in zip(call.definition.outputs, call.outputs, strict=True):
            if array is None:
                fix = "Pass out= with an array for each output."
                raise AscendError(
                    f"on an NPU the caller allocates the outputs, and '{tensor.name}' is missing", fix=fix
                )
            outputs.append(array)
        name = f"aclnn{call.type}"
        arguments = arguments_of(call)
        require_declared(self._folder, f"{name}GetWorkspaceSize", arguments)

        runtime = start_device()
        api = _load(self._folder / _LIBRARY)
        try:
            with DeviceResources(runtime) as resources:
                _ApiCall(runtime, api, resources).run(name, arguments, outputs)
        except AclError as error:
            raise AscendError(str(error), fix=error.details) from None
        return outputs


def _load(path: Path) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        fix = "Source the toolkit's set_env.sh, so that its libraries are found."
        raise AscendError(f"its API does not load: {error}", fix=fix) from None


class _ApiCall:
    """The functions that make tensors and lists are found through ``api``, which links the toolkit's libnnopbase."""

    def __init__(self, runtime: Acl, api: ctypes.CDLL, resources: DeviceResources) -> None:
        self._runtime = runtime
        self._api = api
        self._resources = resources
        #: The device address of each array, by the array's id.
        self._addresses: dict[int, c_void_p] = {}

    def run(self, name: str, arguments: Sequence[Argument], outputs: Sequence[Array]) -> None:
        values = [self._native(argument) for argument in arguments]
        workspace_size, executor = c_uint64(), c_void_p()
        self._call(f"{name}GetWorkspaceSize", *values, byref(workspace_size), byref(executor))
        workspace = self._resources.allocate(workspace_size.value) if workspace_size.value else None
        stream = self._resources.new_stream()
        self._call(name, workspace, workspace_size, executor, stream)
        self._runtime.call("aclrtSynchronizeStream", stream)
        for array in outputs:
            self._resources.download(self._addresses[id(array)], array)

    def _native(self, argument: Argument) -> object:
        if argument.value is None:
            return None
        if argument.c_type == TENSOR:
            return self._tensor(argument.value, argument.format)
        if argument.c_type in _LISTS:
            kind, element_type = _LISTS[argument.c_type]
            elements = (element_type * len(argument.value))(*argument.value)
            return self._create(kind, elements, c_uint64(len(elements)))
        if argument.c_type in _SCALARS:
            return _SCALARS[argument.c_type](argument.value)
        return ctypes.create_string_buffer(argument.value.encode())

    def _tensor(self, array: Array, tensor_format: str) -> c_void_p:
        if tensor_format not in FORMATS:
            raise AscendError(f"run() cannot pass a tensor of the format {tensor_format}")
        if id(array) not in self._addresses:
            self._addresses[id(array)] = self._resources.upload(array)
        dims = (c_int64 * array.ndim)(*array.shape)
        strides = (c_int64 * array.ndim)(*(stride // array.itemsize for stride in array.strides))
        rank = c_uint64(array.ndim)
        dtype = c_int(ELEMENT_TYPES[dtype_name(array)].number)
        offset = c_int64(0)
        address = self._addresses[id(array)]
        return self._create("Tensor", dims, rank, dtype, strides, offset, FORMATS[tensor_format], dims, rank, address)

    def _create(self, kind: str, *arguments: object) -> c_void_p:
        create = self._function(f"aclCreate{kind}")
        create.restype = c_void_p
        handle = c_void_p(create(*arguments))
        if not handle:
            raise AclError(f"aclCreate{kind} failed", details=self._runtime.call_for_text("aclGetRecentErrMsg"))
        self._resources.callback(self._function(f"aclDestroy{kind}"), handle)
        return handle

    def _call(self, name: str, *arguments: object) -> None:
        if code := self._function(name)(*arguments):
            raise AclError(f"{name} failed with code {code}", code, self._runtime.call_for_text("aclGetRecentErrMsg"))

    def _function(self, name: str) -> Any:
        try:
            return self._api[name]
        except AttributeError:
            raise AclError(f"{_LIBRARY} has no {name}") from None
