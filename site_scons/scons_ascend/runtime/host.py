"""Launch a CPU build in a child process, so that nothing the kernel does can harm the caller."""

from __future__ import annotations

import itertools
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from ..errors import AscendError
from .arguments import DUMP_SIZE, Packed
from .description import Description, Entry
from .values import POINTER_SIZE

TIMEOUT = 10.0
_WORKER = Path(__file__).with_name("worker.py")
_ZEROED = {"ffts_pointer": POINTER_SIZE, "dump": DUMP_SIZE}


def launch(kernel: Description, entry: Entry, blocks: int, packed: Packed, timeout: float) -> None:
    failure = f"'{entry.name}' of kernel '{kernel.name}' failed"
    try:
        with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
            problem, details = _run(kernel, _job(entry, blocks, packed, timeout), packed, Path(folder))
    except OSError as error:
        raise AscendError(f"{failure}: {error}") from None
    if problem:
        raise AscendError(f"{failure}: {problem}", fix=details)
    sys.stderr.write(details)


def _job(entry: Entry, blocks: int, packed: Packed, timeout: float) -> dict[str, object]:
    """What worker.py needs. A buffer is its size, whether the memory file holds it, and the pointers into it."""
    symbols = entry.symbols
    buffers = [(one.size, True, [(view.slot, view.start) for view in one.views]) for one in packed.buffers]
    buffers += [(_ZEROED[what], False, [(slot, 0)]) for slot, what in packed.supplied if what in _ZEROED]
    return {
        "functions": [symbols.get("aicore") or symbols.get("cube"), symbols.get("vec")],
        "counts": [count * (core in symbols) for core, count in zip(("cube", "vec"), entry.ratio, strict=True)],
        "blocks": blocks,
        "timeout_ms": round(timeout * 1000),
        "arguments": packed.data.hex(),
        "buffers": buffers,
    }


def _run(kernel: Description, job: dict[str, object], packed: Packed, folder: Path) -> tuple[str, str]:
    """Return what went wrong, if anything, and the child's standard error. Arrays change only on success."""
    starts = itertools.accumulate((buffer.size for buffer in packed.buffers), initial=0)
    places = [
        (at + view.start, view.data) for at, one in zip(starts, packed.buffers, strict=False) for view in one.views
    ]
    with open(folder / "memory", "wb") as memory:
        for at, data in places:
            memory.seek(at)
            memory.write(data.data)
    image = _image(kernel, folder)
    child = subprocess.run(
        [sys.executable, "-I", "-S", _WORKER, image, folder],
        input=json.dumps(job).encode(),
        capture_output=True,
        env=_sanitizer_environment(image) if kernel.sanitize else None,
    )
    sys.stdout.write(child.stdout.decode(errors="replace"))
    details = child.stderr.decode(errors="replace")
    problem = _problem(child.returncode, folder / "result", details)
    if not problem:
        with open(folder / "memory", "rb") as updated:
            writable = [(at, data) for at, data in places if data.flags.writeable]
            for at, data in places:
                is_shared = any(start < at + data.nbytes and at < start + other.nbytes for start, other in writable)
                updated.seek(at)
                if not is_shared and updated.read(data.nbytes) != data.tobytes():
                    return "it wrote to a read-only array", "Pass a writable one, such as array.copy()."
            for at, data in writable:
                updated.seek(at)
                updated.readinto(data.data)
    return problem, details


def _image(kernel: Description, folder: Path) -> Path:
    """The built file, which debuggers and rpaths know, unless it has changed since it was loaded."""
    if kernel.path.is_file() and kernel.path.read_bytes() == kernel.image:
        return kernel.path
    copy = folder / "image.so"
    copy.write_bytes(kernel.image)
    return copy


def _problem(status: int, result: Path, details: str) -> str:
    if report := re.search(r"ERROR: (\w+Sanitizer: \S+)|: (runtime error: .*)", details):
        return report[1] or report[2]
    if status < 0:
        return f"it crashed ({signal.strsignal(-status)})"
    if status or not result.exists():
        return f"its process ended early, with status {status}"
    return result.read_text(encoding="utf-8")


def _sanitizer_environment(image: Path) -> dict[str, str]:
    """ASan must be the first library in a process, and must find the C++ library there to let exceptions pass."""
    listing = subprocess.run(["ldd", image], capture_output=True, text=True, errors="replace").stdout
    preload = [
        path
        for name in (r"libasan|libclang_rt\.asan", r"libstdc\+\+|libc\+\+")
        for path in re.findall(rf"^\s*(?:{name})\S* => (/.*) \(0x", listing, re.MULTILINE)
    ]
    ours = {
        "LD_PRELOAD": ":".join([*preload, os.environ.get("LD_PRELOAD", "")]),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
        "UBSAN_OPTIONS": os.environ.get("UBSAN_OPTIONS", "") + ":halt_on_error=1",
    }
    return os.environ | {name: value.strip(":") for name, value in ours.items()}
