"""Run a check: `python -m scons_ascend.runtime.check CHECK_SCRIPT KERNEL_JSON|FOLDER`, or with --program."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import traceback
import types
from pathlib import Path
from typing import NamedTuple, NoReturn

from scons_ascend.errors import AscendError, Position
from scons_ascend.runtime.kernel import Kernel, load
from scons_ascend.runtime.operators.package import Package, load_package
from scons_ascend.runtime.program import Program


class _Subject(NamedTuple):
    loaded: Kernel | Package | Program
    #: For messages, what the script should define and what it should call.
    signature: str
    launch: str


class _OutOfTime(BaseException):
    """It is no Exception, so that a script which catches those cannot go on."""


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m scons_ascend.runtime.check")
    parser.add_argument("script", metavar="CHECK_SCRIPT")
    parser.add_argument("path", metavar="KERNEL_JSON|FOLDER|PROGRAM")
    parser.add_argument("--program", action="store_true", help="the path is that of a program")
    parser.add_argument("--folder", type=Path, help="the scratch folder (default: a temporary one)")
    arguments = parser.parse_args(words)

    # The build sends this signal at the time limit.
    signal.signal(signal.SIGALRM, _raise_out_of_time)
    try:
        subject = _load(arguments.path, arguments.program)
        if arguments.folder:
            arguments.folder.mkdir(parents=True, exist_ok=True)
            subject.loaded.folder = arguments.folder.absolute()
        _run_check(arguments.script, subject)
    except (Exception, SystemExit, KeyboardInterrupt, _OutOfTime) as error:
        _report(_error_in_script(error, arguments.script))
        return 1
    return 0


def _raise_out_of_time(*_: object) -> NoReturn:
    raise _OutOfTime


def _load(path: str, is_program: bool) -> _Subject:
    if is_program:
        return _Subject(Program(path), "check(program)", "program.run(...)")
    if os.path.isdir(path):
        return _Subject(load_package(path), "check(package)", "package.run(type, ...)")
    return _Subject(load(path), "check(kernel)", "kernel.launch(entry, blocks, ...)")


def _report(error: AscendError) -> None:
    # What the script printed comes before the error.
    sys.stdout.flush()
    print(error, file=sys.stderr)


def _run_check(script: str, subject: _Subject) -> None:
    loaded, signature, launch = subject
    module = _import_script(script)
    check = vars(module).get("check")
    if not callable(check):
        raise AscendError("the script has no function 'check'", Position(script), f"Define {signature}.")
    if check(loaded) is False:
        raise AscendError(f"{signature} returned False", Position(script))
    if loaded.launches == 0:
        fix = f"Call {launch} and compare the results."
        raise AscendError(f"{signature} launched nothing", Position(script), fix)


def _import_script(script: str) -> types.ModuleType:
    """Run the script as a module. It can import its neighbours, and leaves no bytecode among them."""
    try:
        source = Path(script).read_bytes()
    except OSError as error:
        raise AscendError(f"cannot read the check script: {error.strerror}", Position(script)) from None

    sys.dont_write_bytecode = True
    sys.path.insert(0, os.path.dirname(os.path.abspath(script)))
    module = types.ModuleType("__check__")
    module.__file__ = os.path.abspath(script)
    sys.modules[module.__name__] = module
    # Asserts must survive PYTHONOPTIMIZE, and the script must not inherit this file's __future__ import.
    code = compile(source, script, "exec", dont_inherit=True, optimize=0)
    exec(code, vars(module))
    return module


def _error_in_script(error: BaseException, script: str) -> AscendError:
    """Turn an exception into an error that points at the last line of the script that was running."""
    if isinstance(error, AscendError) and error.at:
        return error
    if isinstance(error, SyntaxError) and error.filename:
        return AscendError(error.msg, Position(error.filename, error.lineno or 0))

    line_number = 0
    line_text = ""
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.filename == script:
            line_number = frame.lineno or 0
            line_text = frame.line or ""

    if isinstance(error, AscendError):
        return AscendError(error.message, Position(script, line_number), error.fix) if line_number else error

    text = str(error).strip()
    if isinstance(error, _OutOfTime):
        text = "the time ran out here"
    elif isinstance(error, AssertionError):
        text = text or f"failed: {line_text}"
    elif text:
        text = f"{type(error).__name__}: {text}"
    else:
        text = type(error).__name__
    first_line, _, other_lines = text.partition("\n")
    return AscendError(first_line, Position(script, line_number), other_lines)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
