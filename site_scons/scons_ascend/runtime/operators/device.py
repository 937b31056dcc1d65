"""The memory and the stream that one run of an operator holds on an NPU."""

from __future__ import annotations

import contextlib
from ctypes import byref, c_int32, c_void_p

from scons_ascend.errors import AscendError
from scons_ascend.runtime import acl
from scons_ascend.runtime.acl import Acl, AclError
from scons_ascend.runtime.operators.call import Array

_USE_CPU = "Build with soc=host to run it on the CPU."


def start_device() -> Acl:
    """Open and initialise ACL. If this thread has not chosen a device, choose device 0."""
    try:
        library = acl.find()
    except OSError as error:
        fix = f"{_USE_CPU} On a machine with an NPU, source the toolkit's set_env.sh."
        raise AscendError(f"no NPU device is within reach ({error})", fix=fix) from None
    try:
        _initialise(library)
        _choose_device(library)
    except AclError as error:
        raise AscendError(f"no NPU device ({error})", fix=f"{error.details}\n{_USE_CPU}".strip()) from None
    return library


def _initialise(library: Acl) -> None:
    try:
        library.call("aclInit", None)
    except AclError as error:
        if error.code != acl.ERROR_REPEAT_INITIALIZE:
            raise


def _choose_device(library: Acl) -> None:
    try:
        library.call("aclrtGetDevice", byref(c_int32()))
    except AclError:
        library.call("aclrtSetDevice", 0)


class DeviceResources(contextlib.ExitStack):
    """Whatever it hands out is released when the `with` block ends."""

    def __init__(self, library: Acl) -> None:
        super().__init__()
        self._library = library

    def allocate(self, size: int) -> c_void_p:
        address = c_void_p()
        # ACL refuses a size of 0.
        self._library.call("aclrtMalloc", byref(address), max(size, 1), acl.MALLOC_HUGE_FIRST)
        self.callback(self._library.call, "aclrtFree", address)
        return address

    def upload(self, array: Array) -> c_void_p:
        address = self.allocate(array.nbytes)
        if array.nbytes:
            size = array.nbytes
            self._library.call("aclrtMemcpy", address, size, array.ctypes.data, size, acl.HOST_TO_DEVICE)
        return address

    def download(self, address: c_void_p, array: Array) -> None:
        if array.nbytes:
            size = array.nbytes
            self._library.call("aclrtMemcpy", array.ctypes.data, size, address, size, acl.DEVICE_TO_HOST)

    def new_stream(self) -> c_void_p:
        stream = c_void_p()
        self._library.call("aclrtCreateStream", byref(stream))
        self.callback(self._library.call, "aclrtDestroyStream", stream)
        return stream
