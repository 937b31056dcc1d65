"""The child process of a launch on the CPU. It runs as a script, and can import only the standard library.

    python worker.py IMAGE SOCKET

SOCKET is the number of an open socket, through which the arrays go straight from the caller's memory to the kernel's.

- The worker receives a message with a `Request`, and then the content of each of its `arrays`.
- It sends a message with the error, which is empty after a success. A kernel that ends the process leaves none.
- After a success it sends the content of the arrays.

A message is its length and then its bytes. Starting Python is most of a small launch, so this imports little.
"""

from __future__ import annotations

import ctypes
import marshal
import os
import resource
import sys
from ctypes import c_char, c_size_t, c_uint32, c_uint64, c_void_p

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import BufferedIOBase

    from scons_ascend.runtime.request import Request

_LENGTH_SIZE = 8
_ALIGNMENT = 512  # A device aligns its allocations in the same way.
_POINTER_SIZE = 8
_MAX_ERROR_SIZE = 16384
_PAGE_SIZE = resource.getpagesize()
_HUGE_PAGE_SIZE = 2 << 20
_MADV_HUGEPAGE = 14
_PR_SET_PDEATHSIG = 1
_SIGKILL = 9
_UNBUFFERED = 2  # This is _IONBF in C.

_libc = ctypes.CDLL(None)


def send_message(channel: BufferedIOBase, message: bytes) -> None:
    channel.write(len(message).to_bytes(_LENGTH_SIZE, "little") + message)


def receive_message(channel: BufferedIOBase) -> bytes | None:
    """Return None if the other process has ended."""
    length = channel.read(_LENGTH_SIZE)
    if len(length) < _LENGTH_SIZE:
        return None
    return channel.read(int.from_bytes(length, "little"))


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

    def __init__(self, request: Request) -> None:
        #: The memory that the kernel may touch, with one range for each buffer.
        self.ranges = (_NativeRange * len(request["buffers"]))()
        buffers = []
        argument_bytes = bytearray(request["arguments"])
        for index, wanted in enumerate(request["buffers"]):
            buffer = _allocate(wanted["size"])
            buffers.append(memoryview(buffer).cast("B"))
            if wanted["is_zeroed"]:
                ctypes.memset(buffer, 0, len(buffer))
            self.ranges[index] = _NativeRange(ctypes.addressof(buffer), wanted["size"])
            for pointer in wanted["pointers"]:
                address = ctypes.addressof(buffer) + pointer["buffer_offset"]
                offset = pointer["pointer_offset"]
                argument_bytes[offset : offset + _POINTER_SIZE] = address.to_bytes(_POINTER_SIZE, sys.byteorder)

        self.arrays = [buffers[array["buffer"]][array["start"] : array["end"]] for array in request["arrays"]]
        self.arguments = _allocate(len(argument_bytes))
        self.arguments.raw = bytes(argument_bytes)


def _allocate(size: int) -> ctypes.Array[c_char]:
    """Return memory of exactly this size. It comes from malloc, so that ASan guards both its ends."""
    address = c_void_p()
    status = _libc.posix_memalign(ctypes.byref(address), c_size_t(_ALIGNMENT), c_size_t(size))
    if status != 0 or not address.value:
        raise MemoryError(f"cannot allocate {size} bytes")
    if size >= _HUGE_PAGE_SIZE:
        # With small pages, mapping a large array takes longer than computing on it.
        first_page = address.value - address.value % _PAGE_SIZE
        _libc.madvise(c_void_p(first_page), c_size_t(size), _MADV_HUGEPAGE)
    return (c_char * size).from_address(address.value)


def _entry_address(library: ctypes.CDLL, symbol: str | None) -> c_void_p:
    if not symbol:
        return c_void_p()
    return ctypes.cast(library[f"scons_ascend_entry_{symbol}"], c_void_p)


def _run_kernel(image_path: str, request: Request, memory: _KernelMemory) -> str:
    """Return what went wrong, or an empty string."""
    try:
        library = ctypes.CDLL(image_path)
        launch = library.scons_ascend_launch
        cube = _entry_address(library, request["cube_symbol"])
        vec = _entry_address(library, request["vec_symbol"])
    except (OSError, AttributeError) as error:
        return f"its image cannot be loaded: {error}"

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
    return ""


def _prepare_process() -> None:
    # A kernel that never ends must not outlive its caller.
    _libc.prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(_SIGKILL))
    # A kernel that crashes must not lose what it printed, and must not leave a core file.
    _libc.setvbuf(c_void_p.in_dll(_libc, "stdout"), None, _UNBUFFERED, c_size_t(0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # The programs that look up source lines, such as llvm-symbolizer, can hang if they too get the sanitizer.
    os.environ.pop("LD_PRELOAD", None)


def _serve(image_path: str, incoming: BufferedIOBase, outgoing: BufferedIOBase) -> None:
    request: Request = marshal.loads(receive_message(incoming) or b"")
    memory = _KernelMemory(request)
    for array in memory.arrays:
        incoming.readinto(array)
    problem = _run_kernel(image_path, request, memory)
    send_message(outgoing, problem.encode(errors="replace"))
    if not problem:
        for array in memory.arrays:
            outgoing.write(array)


def main(image_path: str, socket_number: str) -> None:
    _prepare_process()
    channel = int(socket_number)
    os.set_inheritable(channel, False)
    with open(channel, "rb", closefd=False) as incoming, open(channel, "wb", closefd=False) as outgoing:
        _serve(image_path, incoming, outgoing)
    # After a failure, some of the kernel's threads may still be running, so a normal exit is not safe.
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
