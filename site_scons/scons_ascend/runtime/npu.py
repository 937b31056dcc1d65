"""Launch a device image on an NPU."""

from __future__ import annotations

import ctypes
import sys
import threading
from ctypes import byref, c_int32, c_uint32, c_void_p
from typing import NamedTuple

from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.formats.kernel_json import DUMP_SIZE, MAGIC_NUMBERS, JsonEntry, KernelJson
from scons_ascend.runtime import acl
from scons_ascend.runtime.acl import Acl, AclError
from scons_ascend.runtime.arguments import ArrayArgument, PackedArguments
from scons_ascend.runtime.dump import DumpLibrary
from scons_ascend.runtime.kernel_files import KernelFiles
from scons_ascend.runtime.values import POINTER_SIZE


class _ImageKey(NamedTuple):
    library: Acl
    device: int
    magic: int
    image: bytes


# Images stay loaded for the life of the process. The key also keeps alive the bytes that ACL was given.
_loaded_images: dict[_ImageKey, c_void_p] = {}
_loaded_images_lock = threading.Lock()


def launch(files: KernelFiles, entry: JsonEntry, blocks: int, packed: PackedArguments) -> None:
    try:
        _launch(files, entry, blocks, packed)
    except AclError as error:
        message = f"cannot run '{entry.name}' of kernel '{files.json.name}': {error}"
        raise AscendError(message, fix=error.details) from None


def _launch(files: KernelFiles, entry: JsonEntry, blocks: int, packed: PackedArguments) -> None:
    library = _start_acl(files.json)
    device = _current_device(library)
    _check_chip(library, device, files.json)

    image = _load_image(library, device, files)
    function = c_void_p()
    library.call("aclrtBinaryGetFunction", image, entry.function.encode(), byref(function))

    one_launch = _DeviceLaunch(library, files.json.name)
    try:
        one_launch.run(function, blocks, packed)
    finally:
        release_errors = one_launch.release()
    # An error of the launch itself matters more, so these are raised only after a success.
    if release_errors:
        raise release_errors[0]


def _cannot_run(kernel: KernelJson, reason: str, fix: str) -> AscendError:
    return AscendError(f"cannot run {kernel.name} for {kernel.build.soc}: {reason}", fix=fix)


def _start_acl(kernel: KernelJson) -> Acl:
    """Open and initialise the library, and make sure that it sees a device."""
    use_cpu = "Build with soc=host to run it on the CPU."
    try:
        library = acl.find()
    except OSError as error:
        fix = f"{use_cpu} On a machine with an NPU, source the toolkit's set_env.sh."
        raise _cannot_run(kernel, f"no NPU device is within reach ({error})", fix) from None

    init_error = None
    try:
        library.call("aclInit", None)
    except AclError as error:
        if error.code != acl.ERROR_REPEAT_INITIALIZE:
            init_error = error

    # A missing device explains a failed aclInit better than its code does, so it is reported first.
    why_no_device = _why_no_device(library)
    if why_no_device:
        raise _cannot_run(kernel, f"no NPU device ({init_error or why_no_device})", use_cpu)
    if init_error:
        raise init_error
    return library


def _why_no_device(library: Acl) -> str | None:
    """Return None if there is a device."""
    count = c_uint32()
    try:
        library.call("aclrtGetDeviceCount", byref(count))
    except AclError as error:
        return str(error)
    if count.value == 0:
        return "the driver counts 0"
    return None


def _current_device(library: Acl) -> int:
    """Return the device of this thread. If it has not chosen one, choose device 0."""
    device = c_int32()
    try:
        library.call("aclrtGetDevice", byref(device))
    except AclError:
        library.call("aclrtSetDevice", 0)
        return 0
    return device.value


def _check_chip(library: Acl, device: int, kernel: KernelJson) -> None:
    chip = library.call_for_text("aclrtGetSocName")
    if not chip:
        raise AclError("aclrtGetSocName gave no name")
    if chip.lower() not in kernel.build.runs_on:
        raise _cannot_run(kernel, f"device {device} is an {chip}", f"Build it with soc={chip.lower()}.")


def _load_image(library: Acl, device: int, files: KernelFiles) -> c_void_p:
    """Return ACL's handle for the image. Each device loads it only once."""
    magic = MAGIC_NUMBERS[files.json.vendor.magic]
    key = _ImageKey(library, device, magic, files.image)
    with _loaded_images_lock:
        if key not in _loaded_images:
            magic_option = acl.LoadOption(type=acl.LOAD_OPTION_MAGIC, value=(magic,))
            options = acl.LoadOptions(options=ctypes.pointer(magic_option), count=1)
            handle = c_void_p()
            library.call("aclrtBinaryLoadFromData", key.image, len(key.image), byref(options), byref(handle))
            _loaded_images[key] = handle
        return _loaded_images[key]


class _Resource(NamedTuple):
    handle: c_void_p
    release_function: str


class _DeviceLaunch:
    """One launch, with the device memory and the stream that it holds until `release`."""

    def __init__(self, library: Acl, kernel_name: str) -> None:
        self._library = library
        self._kernel_name = kernel_name
        self._resources: list[_Resource] = []

    def run(self, function: c_void_p, blocks: int, packed: PackedArguments) -> None:
        # This maps the offset of each pointer in the argument bytes to its device address.
        addresses: dict[int, int] = {}
        for supplied in packed.supplied:
            addresses[supplied.pointer_offset] = self._supplied_address(supplied.purpose)

        arrays_to_copy: list[ArrayArgument] = []
        for buffer in packed.buffers:
            buffer_address = self._allocate(buffer.size)
            for array in buffer.arrays:
                addresses[array.pointer_offset] = buffer_address + array.buffer_offset
                if array.data.size > 0:
                    arrays_to_copy.append(array)

        for array in arrays_to_copy:
            device_address = addresses[array.pointer_offset]
            self._copy(device_address, array.data.ctypes.data, array.data.size, acl.HOST_TO_DEVICE)
        self._start_and_wait(function, blocks, packed, addresses)
        for array in arrays_to_copy:
            if array.data.flags.writeable:
                device_address = addresses[array.pointer_offset]
                self._copy(array.data.ctypes.data, device_address, array.data.size, acl.DEVICE_TO_HOST)

    def release(self) -> list[AclError]:
        """Release every resource, even if some calls fail. Return their errors."""
        errors = []
        for resource in reversed(self._resources):
            try:
                self._library.call(resource.release_function, resource.handle)
            except AclError as error:
                errors.append(error)
        return errors

    def _start_and_wait(
        self, function: c_void_p, blocks: int, packed: PackedArguments, addresses: dict[int, int]
    ) -> None:
        arguments = ctypes.create_string_buffer(packed.data, len(packed.data))
        for pointer_offset, address in addresses.items():
            c_void_p.from_buffer(arguments, pointer_offset).value = address

        stream = c_void_p()
        self._library.call("aclrtCreateStream", byref(stream))
        self._resources.append(_Resource(stream, "aclrtDestroyStream"))
        dump_offsets = [supplied.pointer_offset for supplied in packed.supplied if supplied.purpose == "dump"]
        decoder = self._open_decoder() if dump_offsets else None
        if decoder:
            decoder.expect_asserts(dump_offsets[0])
        self._library.call(
            "aclrtLaunchKernelWithHostArgs", function, blocks, stream, None, arguments, len(arguments), None, 0
        )
        try:
            self._library.call("aclrtSynchronizeStream", stream)
        finally:
            # After a failure the buffer has what the kernel printed until then.
            if decoder:
                decoder.print_buffer(addresses[dump_offsets[0]], stream, self._kernel_name)

    def _open_decoder(self) -> DumpLibrary | None:
        try:
            return DumpLibrary(self._library.path)
        except (OSError, AttributeError) as error:
            message = f"what the kernel '{self._kernel_name}' printed is lost: {error}"
            print(diagnostic("warning", message), file=sys.stderr)
            return None

    def _supplied_address(self, purpose: str) -> int:
        if purpose == "dump":
            address = self._allocate(DUMP_SIZE)
            self._library.call("aclrtMemset", address, DUMP_SIZE, 0, DUMP_SIZE)
            return address

        ffts_address = c_void_p()
        self._library.call("aclrtGetHardwareSyncAddr", byref(ffts_address))
        if purpose == "ffts":
            return ffts_address.value or 0

        # An "ffts_pointer" points at device memory that holds the FFTS address.
        address = self._allocate(POINTER_SIZE)
        self._copy(address, ctypes.addressof(ffts_address), POINTER_SIZE, acl.HOST_TO_DEVICE)
        return address

    def _allocate(self, size: int) -> int:
        address = c_void_p()
        # ACL refuses a size of 0.
        self._library.call("aclrtMalloc", byref(address), max(size, 1), acl.MALLOC_HUGE_FIRST)
        self._resources.append(_Resource(address, "aclrtFree"))
        return address.value or 0

    def _copy(self, target: int, source: int, size: int, direction: int) -> None:
        self._library.call("aclrtMemcpy", target, size, source, size, direction)
