"""Launch a device image on an NPU."""

from __future__ import annotations

import ctypes
import threading
from ctypes import byref, c_int32, c_uint32, c_void_p

from ..errors import AscendError
from . import acl
from .acl import Acl, AclError
from .arguments import DUMP_SIZE, Packed
from .description import Description, Entry
from .values import POINTER_SIZE

# Images stay loaded for the life of the process. The key also keeps alive the bytes that ACL was given.
_binaries: dict[tuple[Acl, int, int, bytes], c_void_p] = {}
_loading = threading.Lock()


def launch(kernel: Description, entry: Entry, blocks: int, packed: Packed) -> None:
    try:
        library, device = _open_device(kernel)
        function = c_void_p()
        binary = _binary(library, device, kernel)
        library.call("aclrtBinaryGetFunction", binary, entry.function.encode(), byref(function))
        run = _Run(library)
        try:
            run.launch(function, blocks, packed)
        finally:
            unreleased = run.release()
        if unreleased:
            raise unreleased[0]
    except AclError as error:
        raise AscendError(f"cannot run '{entry.name}' of kernel '{kernel.name}': {error}", fix=error.details) from None


def _open_device(kernel: Description) -> tuple[Acl, int]:
    refusal = f"cannot run {kernel.name} for {kernel.soc}"
    try:
        library = acl.find()
    except OSError as error:
        fix = "Build with soc=host to run it on the CPU. On a machine with an NPU, source the toolkit's set_env.sh."
        raise AscendError(f"{refusal}: no NPU device is within reach ({error})", fix=fix) from None
    if absence := _initialise(library):
        raise AscendError(f"{refusal}: no NPU device ({absence})", fix="Build with soc=host to run it on the CPU.")
    device = c_int32()
    try:
        library.call("aclrtGetDevice", byref(device))
    except AclError:  # this thread has not chosen one
        device.value = 0
        library.call("aclrtSetDevice", device)
    chip = library.text("aclrtGetSocName")
    if not chip:
        raise AclError("aclrtGetSocName gave no name")
    if chip.lower() not in kernel.runs_on:
        raise AscendError(f"{refusal}: device {device.value} is an {chip}", fix=f"Build it with soc={chip.lower()}.")
    return library, device.value


def _initialise(library: Acl) -> str:
    """Return the sign that there is no device, if any. That explains a failed aclInit better than its code."""
    failure = None
    try:
        library.call("aclInit", None)
    except AclError as error:
        failure = None if error.code == acl.ERROR_REPEAT_INITIALIZE else error
    count = c_uint32()
    try:
        library.call("aclrtGetDeviceCount", byref(count))
    except AclError as error:
        return str(failure or error)
    if not count.value:
        return str(failure or "the driver counts 0")
    if failure:
        raise failure
    return ""


def _binary(library: Acl, device: int, kernel: Description) -> c_void_p:
    key = library, device, kernel.magic, kernel.image
    with _loading:
        if key not in _binaries:
            option = acl.LoadOption(acl.LOAD_OPTION_MAGIC, (kernel.magic,))
            options, handle = acl.LoadOptions(ctypes.pointer(option), 1), c_void_p()
            library.call("aclrtBinaryLoadFromData", kernel.image, len(kernel.image), byref(options), byref(handle))
            _binaries[key] = handle
        return _binaries[key]


class _Run:
    """The device memory and the stream of one launch."""

    def __init__(self, library: Acl) -> None:
        self._call = library.call
        self._held: list[tuple[str, c_void_p]] = []

    def launch(self, function: c_void_p, blocks: int, packed: Packed) -> None:
        addresses = {slot: self._supply(what) for slot, what in packed.supplied}
        views = [view for buffer in packed.buffers for view in buffer.views if view.data.size]
        for buffer in packed.buffers:
            base = self._allocate(buffer.size)
            addresses.update({view.slot: base + view.start for view in buffer.views})
        for view in views:
            self._copy(addresses[view.slot], view.data.ctypes.data, view.data.size, acl.HOST_TO_DEVICE)
        arguments = ctypes.create_string_buffer(packed.data, len(packed.data))
        for slot, address in addresses.items():
            c_void_p.from_buffer(arguments, slot).value = address
        stream = c_void_p()
        self._call("aclrtCreateStream", byref(stream))
        self._held.append(("aclrtDestroyStream", stream))
        self._call("aclrtLaunchKernelWithHostArgs", function, blocks, stream, None, arguments, len(arguments), None, 0)
        self._call("aclrtSynchronizeStream", stream)
        for view in views:
            if view.data.flags.writeable:
                self._copy(view.data.ctypes.data, addresses[view.slot], view.data.size, acl.DEVICE_TO_HOST)

    def release(self) -> list[AclError]:
        """Give everything back, even if some of it fails."""
        failures = []
        for name, handle in reversed(self._held):
            try:
                self._call(name, handle)
            except AclError as error:
                failures.append(error)
        return failures

    def _supply(self, what: str) -> int:
        if what == "dump":
            address = self._allocate(DUMP_SIZE)
            self._call("aclrtMemset", address, DUMP_SIZE, 0, DUMP_SIZE)
            return address
        ffts = c_void_p()
        self._call("aclrtGetHardwareSyncAddr", byref(ffts))
        if what == "ffts":
            return ffts.value or 0
        address = self._allocate(POINTER_SIZE)
        self._copy(address, ctypes.addressof(ffts), POINTER_SIZE, acl.HOST_TO_DEVICE)
        return address

    def _allocate(self, size: int) -> int:
        address = c_void_p()
        self._call("aclrtMalloc", byref(address), size or 1, acl.MALLOC_HUGE_FIRST)  # a size of 0 is refused
        self._held.append(("aclrtFree", address))
        return address.value or 0

    def _copy(self, target: int, source: int, size: int, direction: int) -> None:
        self._call("aclrtMemcpy", target, size, source, size, direction)
