"""Call an operator's infershape, dtype and tiling functions in a child process, so that a crash harms nobody."""

from __future__ import annotations

import json
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.runtime import sanitizers
from scons_ascend.runtime.operators import worker

#: What a message calls each function of the worker.
_FUNCTION_NAMES = {"infer_shape": "infershape", "infer_dtype": "dtype", "tile": "tiling"}
_NULL_POINTER_FIX = (
    "The context gives a null pointer for an input or an attribute that the definition does not have.\n"
    "Build with profile=sanitize to see the line."
)


def call_host_code(library: Path, is_sanitized: bool, function: str, request: worker.Request) -> dict[str, Any]:
    """Return the function's answer. What it logs becomes part of any error."""
    with tempfile.TemporaryDirectory(prefix="scons-ascend-") as folder:
        answer_file = Path(folder, "answer.json")
        child = subprocess.run(
            [sys.executable, "-I", "-S", worker.__file__, library, function, answer_file],
            input=json.dumps(request),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=sanitizers.environment_for(library) if is_sanitized else None,
        )
        log = (child.stdout + child.stderr).rstrip()
        if child.returncode != 0 or not answer_file.exists():
            message = f"its {_FUNCTION_NAMES[function]} function {how_it_ended(child.returncode, log)}"
            if child.returncode == -signal.SIGSEGV and not is_sanitized:
                log = f"{log}\n{_NULL_POINTER_FIX}".lstrip()
            raise AscendError(message, fix=log)
        answer: dict[str, Any] = json.loads(answer_file.read_text(encoding="utf-8", errors="replace"))
    if "error" in answer:
        raise AscendError(answer["error"], fix=log)
    sys.stdout.write(child.stdout)
    sys.stderr.write(child.stderr)
    return answer


def how_it_ended(status: int, log: str) -> str:
    """Say why a worker left no answer."""
    if report := sanitizers.first_report(log):
        return f"failed with {report}"
    if status < 0:
        return f"crashed ({signal.strsignal(-status)})"
    return f"ended the process with status {status}"
