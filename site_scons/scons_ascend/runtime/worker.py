"""The child process of a launch on `host`. It runs as a script, and can import only the standard library.

    python worker.py IMAGE FOLDER

- Standard input has a `Request` as JSON.
- FOLDER/memory holds the stored buffers, one after another. The worker updates it after a success.
- FOLDER/result gets the error, or stays empty after a success. A kernel that ends the process leaves no such file.
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import signal
import sys
from ctypes import c_char, c_size_t, c_uint32, c_uint64, c_void_p
from typing import TypedDict

MEMORY_FILE = "memory"
RESULT_FILE = "result"

_ALIGNMENT = 512  # A device aligns its allocations in the same way.
_POINTER_SIZE = 8
_MAX_ERROR_SIZE = 16384
_PR_SET_PDEATHSIG = 1
_UNBUFFERED = 2  # This is _IONBF in C.

_libc = ctypes.CDLL(None)


class Pointer(TypedDict):
    #: Where the address goes in the argument bytes.
    pointer_offset: int
    #: Where in its buffer it points.
    buffer_offset: int


class BufferRequest(TypedDict):
    size: int
    #: True if the memory file holds its content. Otherwise it starts as zeros, and is dropped afterwards.
    is_stored: bool
    pointers: list[Pointer]


class Request(TypedDict):
    cube_symbol: str | None
    vec_symbol: str | None
    cube_per_block: int
    vec_per_block: int
    blocks: int
    timeout_ms: int
    #: The argument bytes, with every address still 0.
    arguments_hex: str
    buffers: list[BufferRequest]


class _NativeRange(ctypes.Structure):
    """This is scons_ascend_range in native/machine/include/scons_ascend/machine/job.h."""

    _fields_ = (("base", c_void_p), ("size", c_uint64))


class _NativeJob(ctypes.Structure):
    """This is scons_ascend_job in the same header."""

    _fields_ = (
        ("cube", c_void_p),
        ("vec", c_void_p),
        ("cube_per_block", c_uint32),
        ("vec_per_block", c_uint32),
        ("blocks", c_uint32),
        ("timeout_ms", c_uint32),
        ("args", c_void_p),
        ("ranges", c_void_p),
        ("range_count", c_uint64),
    )


class _KernelMemory:
    """The buffers of a request, and its argument bytes with their addresses filled in."""

    def __init__(self, request: Request, memory_path: str) -> None:
        self._memory_path = memory_path
        self._stored_buffers = []
        #: The memory that the kernel may touch, with one range for each buffer.
        self.ranges = (_NativeRange * len(request["buffers"]))()

        argument_bytes = bytearray.fromhex(request["arguments_hex"])
        for index, wanted in enumerate(request["buffers"]):
            buffer = _allocate(wanted["size"])
            self.ranges[index] = _NativeRange(ctypes.addressof(buffer), wanted["size"])
            for pointer in wanted["pointers"]:
                address = ctypes.addressof(buffer) + pointer["buffer_offset"]
                offset = pointer["pointer_offset"]
                argument_bytes[offset : offset + _POINTER_SIZE] = address.to_bytes(_POINTER_SIZE, sys.byteorder)
            if wanted["is_stored"]:
                self._stored_buffers.append(buffer)

        self.arguments = _allocate(len(argument_bytes))
        self.arguments.raw = bytes(argument_bytes)

    def load(self) -> None:
        with open(self._memory_path, "rb") as memory:
            for buffer in self._stored_buffers:
                memory.readinto(buffer)

    def save(self) -> None:
        with open(self._memory_path, "r+b") as memory:
            for buffer in self._stored_buffers:
                memory.write(buffer)


def _allocate(size: int) -> ctypes.Array[c_char]:
    """Return zeroed memory of exactly this size. It comes from malloc, so that ASan guards both its ends."""
    address = c_void_p()
    status = _libc.posix_memalign(ctypes.byref(address), c_size_t(_ALIGNMENT), c_size_t(size))
    if status != 0 or not address.value:
        raise MemoryError(f"cannot allocate {size} bytes")
    ctypes.memset(address, 0, size)
    return (c_char * size).from_address(address.value)


def _entry_address(library: ctypes.CDLL, symbol: str | None) -> c_void_p:
    if not symbol:
        return c_void_p()
    return ctypes.cast(library[f"scons_ascend_entry_{symbol}"], c_void_p)


def _run_kernel(image_path: str, request: Request, memory_path: str) -> str:
    """Return what went wrong, or an empty string."""
    try:
        library = ctypes.CDLL(image_path)
        launch = library.scons_ascend_launch
        cube = _entry_address(library, request["cube_symbol"])
        vec = _entry_address(library, request["vec_symbol"])
    except (OSError, AttributeError) as error:
        return f"its image cannot be loaded: {error}"

    memory = _KernelMemory(request, memory_path)
    memory.load()
    job = _NativeJob(
        cube=cube,
        vec=vec,
        cube_per_block=request["cube_per_block"],
        vec_per_block=request["vec_per_block"],
        blocks=request["blocks"],
        timeout_ms=request["timeout_ms"],
        args=ctypes.addressof(memory.arguments),
        ranges=ctypes.addressof(memory.ranges),
        range_count=len(memory.ranges),
    )
    message = ctypes.create_string_buffer(_MAX_ERROR_SIZE)
    status = launch(ctypes.byref(job), message, c_size_t(len(message)))
    if status != 0:
        return message.value.decode(errors="replace") or f"the launcher returned {status}"
    memory.save()
    return ""


def _prepare_process() -> None:
    # A kernel that never ends must not outlive its caller.
    _libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    # A kernel that crashes must not lose what it printed, and must not leave a core file.
    _libc.setvbuf(c_void_p.in_dll(_libc, "stdout"), None, _UNBUFFERED, c_size_t(0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # clang's sanitizer starts llvm-symbolizer, which can hang on our pipes if it too gets the sanitizer preloaded.
    os.environ.pop("LD_PRELOAD", None)


def main(image_path: str, folder: str) -> None:
    _prepare_process()
    problem = _run_kernel(image_path, json.load(sys.stdin), os.path.join(folder, MEMORY_FILE))
    with open(os.path.join(folder, RESULT_FILE), "w", encoding="utf-8", errors="replace") as result:
        result.write(problem)
    # After a failure, some of the kernel's threads may still be running, so a normal exit is not safe.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
