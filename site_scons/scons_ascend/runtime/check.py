"""Run a kernel's check: `python -m scons_ascend.runtime.check CHECK_SCRIPT KERNEL_JSON`."""

from __future__ import annotations

import os
import sys
import traceback
import types
from pathlib import Path

from ..errors import AscendError, Position
from .kernel import Kernel, load


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        print("usage: python -m scons_ascend.runtime.check CHECK_SCRIPT KERNEL_JSON", file=sys.stderr)
        return 2
    script, json_path = arguments
    try:
        _check(script, load(json_path))
    except (Exception, SystemExit) as error:
        sys.stdout.flush()
        print(error if isinstance(error, AscendError) else _located(error, script), file=sys.stderr)
        return 1
    return 0


def _check(script: str, kernel: Kernel) -> None:
    try:
        source = Path(script).read_bytes()
    except OSError as error:
        raise AscendError(f"cannot read the check script: {error.strerror}", Position(script)) from None
    sys.dont_write_bytecode = True
    sys.path.insert(0, os.path.dirname(os.path.abspath(script)))
    module = sys.modules["__check__"] = types.ModuleType("__check__")
    module.__file__ = os.path.abspath(script)
    # Asserts must survive PYTHONOPTIMIZE, and the script must not inherit this file's __future__ import.
    exec(compile(source, script, "exec", dont_inherit=True, optimize=0), vars(module))
    check = vars(module).get("check")
    if not callable(check):
        raise AscendError("the script has no function 'check'", Position(script), "Define check(kernel).")
    if check(kernel) is False:
        raise AscendError("check(kernel) returned False", Position(script))
    if not kernel.launches:
        fix = "Call kernel.launch(entry, blocks, ...) and compare the results."
        raise AscendError("check(kernel) launched nothing", Position(script), fix)


def _located(error: BaseException, script: str) -> AscendError:
    """Point at the last line of the script that was running."""
    if isinstance(error, SyntaxError) and error.filename:
        return AscendError(error.msg, Position(error.filename, error.lineno or 0))
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == script]
    line, code = (frames[-1].lineno, frames[-1].line) if frames else (0, "")
    text = str(error).strip()
    if isinstance(error, AssertionError):
        text = text or f"failed: {code}"
    else:
        text = f"{type(error).__name__}: {text}".removesuffix(": ")
    message, _, rest = text.partition("\n")
    return AscendError(message, Position(script, line or 0), rest)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
