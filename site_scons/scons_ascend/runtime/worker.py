"""The child process of a launch on `host`: `worker.py IMAGE FOLDER`, with the job on standard input.

FOLDER/memory holds the buffers, before and after. FOLDER/result gets the error, or nothing on success; a kernel
that ends the process leaves no such file. Only the standard library is at hand here.
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import signal
import sys
from ctypes import c_char, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

ALIGNMENT = 512  # as on a device
PR_SET_PDEATHSIG = 1
UNBUFFERED = 2

libc = ctypes.CDLL(None)


class Range(ctypes.Structure):
    _fields_ = (("base", c_void_p), ("size", c_uint64))


class Job(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in ("cube", "vec")),
        *((name, c_uint32) for name in ("cube_per_block", "vec_per_block", "blocks", "timeout_ms")),
        *((name, c_void_p) for name in ("args", "ranges")),
        ("range_count", c_uint64),
    )


def allocate(size: int) -> ctypes.Array[c_char]:
    """Zeroed memory of exactly this size from malloc, so that ASan guards both its ends."""
    address = c_void_p()
    if libc.posix_memalign(ctypes.byref(address), c_size_t(ALIGNMENT), c_size_t(size)) or not address.value:
        raise MemoryError(f"cannot allocate {size} bytes")
    ctypes.memset(address, 0, size)
    return (c_char * size).from_address(address.value)


def run(image: str, job: dict[str, Any], memory_path: str) -> str:
    try:
        library = ctypes.CDLL(image)
        launch = library.scons_ascend_launch
        cube, vec = (name and ctypes.cast(library[f"scons_ascend_entry_{name}"], c_void_p) for name in job["functions"])
    except (OSError, AttributeError) as problem:
        return f"its image cannot be loaded: {problem}"
    data = bytearray.fromhex(job["arguments"])
    ranges = (Range * len(job["buffers"]))()
    stored = []
    with open(memory_path, "rb") as memory:
        for index, (size, is_stored, pointers) in enumerate(job["buffers"]):
            buffer = allocate(size)
            ranges[index] = Range(ctypes.addressof(buffer), size)
            for slot, start in pointers:
                data[slot : slot + 8] = (ctypes.addressof(buffer) + start).to_bytes(8, sys.byteorder)
            if is_stored:
                memory.readinto(buffer)
                stored.append(buffer)
    arguments = allocate(len(data))
    arguments.raw = bytes(data)
    addresses = ctypes.addressof(arguments), ctypes.addressof(ranges)
    request = Job(cube, vec, *job["counts"], job["blocks"], job["timeout_ms"], *addresses, len(ranges))
    error = ctypes.create_string_buffer(4096)
    if status := launch(ctypes.byref(request), error, c_size_t(len(error))):
        return error.value.decode(errors="replace") or f"the launcher returned {status}"
    with open(memory_path, "r+b") as updated:
        updated.writelines(stored)
    return ""


def main(image: str, folder: str) -> None:
    # A kernel that never ends must not outlive its caller, and one that crashes must not lose what it printed.
    libc.prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    libc.setvbuf(c_void_p.in_dll(libc, "stdout"), None, UNBUFFERED, c_size_t(0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # clang's sanitizer starts llvm-symbolizer, which can hang on our pipes if it too gets the sanitizer preloaded.
    os.environ.pop("LD_PRELOAD", None)
    problem = run(image, json.load(sys.stdin), os.path.join(folder, "memory"))
    with open(os.path.join(folder, "result"), "w", encoding="utf-8", errors="replace") as result:
        result.write(problem)
    os._exit(0)  # after a failure, some of the kernel's threads may still be running


if __name__ == "__main__":
    main(*sys.argv[1:])
