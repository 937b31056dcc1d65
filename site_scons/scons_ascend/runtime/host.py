"""Launch a CPU build in a child process, so that nothing that the kernel does can harm the caller.

The child is worker.py. Its docstring says what the two processes exchange.
"""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from scons_ascend.errors import AscendError
from scons_ascend.formats.kernel_json import DUMP_SIZE, JsonEntry
from scons_ascend.runtime import sanitizers, worker
from scons_ascend.runtime.arguments import PackedArguments
from scons_ascend.runtime.kernel_files import KernelFiles
from scons_ascend.runtime.values import POINTER_SIZE

#: The supplied parameters that point at zeroed memory, and its size. An "ffts" parameter is just 0.
_ZEROED_SIZES = {"ffts_pointer": POINTER_SIZE, "dump": DUMP_SIZE}


class _StoredArray(NamedTuple):
    """An array of the caller, and where it lies in the memory file."""

    start: int
    end: int
    data: NDArray[numpy.uint8]


def launch(files: KernelFiles, entry: JsonEntry, blocks: int, packed: PackedArguments, timeout: float) -> None:
    """Run the entry. The caller's arrays change only if it succeeds."""
    request = _request(entry, blocks, packed, timeout)
    failed = f"'{entry.name}' of kernel '{files.json.name}' failed"
    try:
        with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
            _run_in_folder(Path(folder), files, request, _stored_arrays(packed))
    except OSError as error:
        raise AscendError(f"{failed}: {error}") from None
    except AscendError as error:
        raise AscendError(f"{failed}: {error.message}", fix=error.fix) from None


def _request(entry: JsonEntry, blocks: int, packed: PackedArguments, timeout: float) -> worker.Request:
    cube_per_block, vec_per_block = entry.ratio
    if "cube" not in entry.symbols:
        cube_per_block = 0
    if "vec" not in entry.symbols:
        vec_per_block = 0
    return worker.Request(
        # With both counts 0, the cube function runs on one core that has both abilities.
        cube_symbol=entry.symbols.get("aicore") or entry.symbols.get("cube"),
        vec_symbol=entry.symbols.get("vec"),
        cube_per_block=cube_per_block,
        vec_per_block=vec_per_block,
        blocks=blocks,
        timeout_ms=round(timeout * 1000),
        arguments_hex=packed.data.hex(),
        buffers=_buffer_requests(packed),
    )


def _buffer_requests(packed: PackedArguments) -> list[worker.BufferRequest]:
    requests = []
    for buffer in packed.buffers:
        pointers = []
        for array in buffer.arrays:
            pointers.append(worker.Pointer(pointer_offset=array.pointer_offset, buffer_offset=array.buffer_offset))
        requests.append(worker.BufferRequest(size=buffer.size, is_stored=True, pointers=pointers))

    for supplied in packed.supplied:
        if supplied.purpose in _ZEROED_SIZES:
            size = _ZEROED_SIZES[supplied.purpose]
            pointer = worker.Pointer(pointer_offset=supplied.pointer_offset, buffer_offset=0)
            requests.append(worker.BufferRequest(size=size, is_stored=False, pointers=[pointer]))
    return requests


def _stored_arrays(packed: PackedArguments) -> list[_StoredArray]:
    """The memory file holds the buffers one after another."""
    stored = []
    buffer_start = 0
    for buffer in packed.buffers:
        for array in buffer.arrays:
            start = buffer_start + array.buffer_offset
            stored.append(_StoredArray(start, start + array.data.nbytes, array.data))
        buffer_start += buffer.size
    return stored


def _run_in_folder(folder: Path, files: KernelFiles, request: worker.Request, arrays: list[_StoredArray]) -> None:
    memory_file = folder / worker.MEMORY_FILE
    _write_arrays(memory_file, arrays)

    image_path = _image_to_load(files, folder)
    environment = None
    if files.json.build.sanitize:
        environment = sanitizers.environment_for(image_path)
    child = subprocess.run(
        [sys.executable, "-I", "-S", worker.__file__, image_path, folder],
        input=json.dumps(request).encode(),
        capture_output=True,
        env=environment,
    )
    sys.stdout.write(child.stdout.decode(errors="replace"))
    error_output = child.stderr.decode(errors="replace")

    problem = _problem(child.returncode, folder / worker.RESULT_FILE, error_output)
    if problem:
        raise AscendError(problem, fix=error_output)
    _check_read_only_arrays(memory_file, arrays)
    _read_writable_arrays(memory_file, arrays)
    sys.stderr.write(error_output)


def _image_to_load(files: KernelFiles, folder: Path) -> Path:
    """Prefer the built file, which debuggers and rpaths know. If it has changed since `load`, use a copy."""
    if files.image_path.is_file() and files.image_path.read_bytes() == files.image:
        return files.image_path
    copy = folder / "image.so"
    copy.write_bytes(files.image)
    return copy


def _problem(status: int, result_file: Path, error_output: str) -> str:
    """Return what went wrong in the child, or an empty string."""
    report = sanitizers.first_report(error_output)
    if report:
        return report
    if status < 0:
        return f"it crashed ({signal.strsignal(-status)})"
    if status != 0 or not result_file.exists():
        return f"its process ended early, with status {status}"
    return result_file.read_text(encoding="utf-8")


def _write_arrays(memory_file: Path, arrays: list[_StoredArray]) -> None:
    with open(memory_file, "wb") as memory:
        for array in arrays:
            memory.seek(array.start)
            memory.write(array.data.data)


def _check_read_only_arrays(memory_file: Path, arrays: list[_StoredArray]) -> None:
    """A read-only array may change only if it overlaps a writable one."""
    writable = [array for array in arrays if array.data.flags.writeable]
    with open(memory_file, "rb") as memory:
        for array in arrays:
            if array.data.flags.writeable or any(_overlap(array, other) for other in writable):
                continue
            memory.seek(array.start)
            if memory.read(array.data.nbytes) != array.data.tobytes():
                fix = "Pass a writable one, such as array.copy()."
                raise AscendError("it wrote to a read-only array", fix=fix)


def _overlap(first: _StoredArray, second: _StoredArray) -> bool:
    return first.start < second.end and second.start < first.end


def _read_writable_arrays(memory_file: Path, arrays: list[_StoredArray]) -> None:
    with open(memory_file, "rb") as memory:
        for array in arrays:
            if array.data.flags.writeable:
                memory.seek(array.start)
                memory.readinto(array.data.data)
