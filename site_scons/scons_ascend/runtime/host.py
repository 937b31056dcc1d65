"""Launch a CPU build in a child process, so that nothing that the kernel does can harm the caller.

The child is worker.py. Its docstring says what the two processes exchange.
"""

from __future__ import annotations

import marshal
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from io import BufferedRWPair
from pathlib import Path
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from scons_ascend.errors import AscendError
from scons_ascend.formats.kernel_json import DUMP_SIZE, JsonEntry
from scons_ascend.runtime import sanitizers, worker
from scons_ascend.runtime.arguments import PackedArguments
from scons_ascend.runtime.kernel_files import KernelFiles
from scons_ascend.runtime.request import ArrayPlace, BufferRequest, Pointer, Request
from scons_ascend.runtime.values import POINTER_SIZE

#: The supplied parameters that point at zeroed memory, and its size. An "ffts" parameter is just 0.
_ZEROED_SIZES = {"ffts_pointer": POINTER_SIZE, "dump": DUMP_SIZE}
#: The system may grant less. A larger buffer means fewer switches between the two processes.
_SOCKET_BUFFER_SIZE = 1 << 20


class _Array(NamedTuple):
    """An array of the caller."""

    place: ArrayPlace
    data: NDArray[numpy.uint8]


def launch(
    files: KernelFiles,
    entry: JsonEntry,
    blocks: int,
    packed: PackedArguments,
    timeout: float,
    variables: Mapping[str, str],
) -> None:
    """Run the entry. The caller's arrays change only if it succeeds."""
    arrays = _arrays(packed)
    request = _request(entry, blocks, packed, timeout, arrays)
    failed = f"'{entry.name}' of kernel '{files.json.name}' failed"
    try:
        with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
            _run_in_folder(Path(folder), files, request, arrays, variables)
    except OSError as error:
        raise AscendError(f"{failed}: {error}") from None
    except AscendError as error:
        raise AscendError(f"{failed}: {error.message}", fix=error.fix) from None


def _request(entry: JsonEntry, blocks: int, packed: PackedArguments, timeout: float, arrays: list[_Array]) -> Request:
    cube_per_block, vec_per_block = entry.ratio
    if "cube" not in entry.symbols:
        cube_per_block = 0
    if "vec" not in entry.symbols:
        vec_per_block = 0
    return Request(
        # With both counts 0, the cube function runs on one core that has both abilities.
        cube_symbol=entry.symbols.get("aicore") or entry.symbols.get("cube"),
        vec_symbol=entry.symbols.get("vec"),
        cube_per_block=cube_per_block,
        vec_per_block=vec_per_block,
        blocks=int(blocks),
        timeout_ms=round(timeout * 1000),
        arguments=packed.data,
        buffers=_buffer_requests(packed),
        arrays=[array.place for array in arrays],
    )


def _buffer_requests(packed: PackedArguments) -> list[BufferRequest]:
    requests = []
    for buffer in packed.buffers:
        pointers = []
        for array in buffer.arrays:
            pointers.append(Pointer(pointer_offset=array.pointer_offset, buffer_offset=array.buffer_offset))
        requests.append(BufferRequest(size=buffer.size, is_zeroed=False, pointers=pointers))

    for supplied in packed.supplied:
        if supplied.purpose in _ZEROED_SIZES:
            size = _ZEROED_SIZES[supplied.purpose]
            pointer = Pointer(pointer_offset=supplied.pointer_offset, buffer_offset=0)
            requests.append(BufferRequest(size=size, is_zeroed=True, pointers=[pointer]))
    return requests


def _arrays(packed: PackedArguments) -> list[_Array]:
    """The read-only ones come first, so that they are checked before any other has changed."""
    arrays = []
    for index, buffer in enumerate(packed.buffers):
        for array in buffer.arrays:
            place = ArrayPlace(buffer=index, start=array.buffer_offset, end=array.buffer_offset + array.data.nbytes)
            arrays.append(_Array(place, array.data))
    return sorted(arrays, key=lambda array: array.data.flags.writeable)


def _run_in_folder(
    folder: Path, files: KernelFiles, request: Request, arrays: list[_Array], variables: Mapping[str, str]
) -> None:
    image_path = _image_to_load(files, folder)
    environment = dict(os.environ)
    if files.json.build.sanitize:
        environment = sanitizers.environment_for(image_path)
    environment.update(variables)

    # What the child prints goes to files, since nothing reads a pipe while the kernel runs.
    output_file, error_file = folder / "output", folder / "errors"
    ours, theirs = socket.socketpair()
    with ours, theirs, open(output_file, "wb") as output, open(error_file, "wb") as errors:
        for end in (ours, theirs):
            end.setblocking(True)
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER_SIZE)
        command = [sys.executable, "-I", "-S", worker.__file__, str(image_path), str(theirs.fileno())]
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, pass_fds=[theirs.fileno()], env=environment
        )
        theirs.close()
        try:
            answer = _exchange(ours, request, arrays, error_file)
        except BaseException:
            child.kill()
            raise
        finally:
            ours.close()
            child.wait()
            sys.stdout.write(output_file.read_text("utf-8", "replace"))

    error_output = error_file.read_text("utf-8", "replace")
    problem = _problem(child.returncode, answer, error_output)
    if problem:
        raise AscendError(problem, fix=error_output)
    sys.stderr.write(error_output)


def _exchange(end: socket.socket, request: Request, arrays: list[_Array], error_file: Path) -> str | None:
    """Return the child's error, which is empty after a success, or None if it has ended without an answer."""
    with suppress(ConnectionError), end.makefile("rwb") as channel:
        worker.send_message(channel, marshal.dumps(dict(request)))
        for array in arrays:
            channel.write(array.data.data)
        channel.flush()
        answer = worker.receive_message(channel)
        if answer is None:
            return None
        problem = answer.decode() or sanitizers.first_report(error_file.read_text("utf-8", "replace"))
        if not problem:
            _receive_arrays(channel, arrays)
        return problem or ""
    return None


def _receive_arrays(channel: BufferedRWPair, arrays: list[_Array]) -> None:
    """A read-only array may change only if it overlaps a writable one."""
    writable = [array.place for array in arrays if array.data.flags.writeable]
    for array in arrays:
        if array.data.flags.writeable:
            channel.readinto(array.data.data)
            continue
        has_changed = channel.read(array.data.nbytes) != array.data.tobytes()
        if has_changed and not any(_overlap(array.place, other) for other in writable):
            raise AscendError("it wrote to a read-only array", fix="Pass a writable one, such as array.copy().")


def _overlap(first: ArrayPlace, second: ArrayPlace) -> bool:
    return first["buffer"] == second["buffer"] and first["start"] < second["end"] and second["start"] < first["end"]


def _image_to_load(files: KernelFiles, folder: Path) -> Path:
    """Prefer the built file, which debuggers and rpaths know. If it has changed since `load`, use a copy."""
    if files.image_path.is_file() and files.image_path.read_bytes() == files.image:
        return files.image_path
    copy = folder / "image.so"
    copy.write_bytes(files.image)
    return copy


def _problem(status: int, answer: str | None, error_output: str) -> str:
    """Return what went wrong in the child, or an empty string."""
    problem = sanitizers.first_report(error_output) or answer
    if problem:
        return problem
    if status < 0:
        return f"it crashed ({signal.strsignal(-status)})"
    if status != 0 or answer is None:
        return f"its process ended early, with status {status}"
    return ""
