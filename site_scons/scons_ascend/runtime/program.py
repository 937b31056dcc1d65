"""A built program, ready to run in a scratch folder."""

from __future__ import annotations

import numbers
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from scons_ascend.errors import AscendError, how_it_ended
from scons_ascend.runtime.runnable import Runnable


class Program(Runnable):
    """`launches` counts the runs that have ended, with any status."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        super().__init__(self.path.name)

    def __repr__(self) -> str:
        return f"<Program {self.name}>"

    def run(
        self,
        *arguments: object,
        input: str = "",
        env: Mapping[str, object] | None = None,
        timeout: float | None = None,
        check: bool = True,
    ) -> subprocess.CompletedProcess[str]:
        """Run the program in `folder`, and wait for it. Its output is kept as text.

        `env` adds variables. With `check=False`, any exit status is returned and not raised.
        """
        words = [_as_text(argument) for argument in arguments]
        variables = {**os.environ, **self.variables, "PWD": str(self.folder)}
        for name, value in (env or {}).items():
            variables[name] = _as_text(value)
        shown = shlex.join([self.name, *words])

        try:
            done = self._run_to_end([str(self.path), *words], variables, input, timeout)
        except subprocess.TimeoutExpired:
            raise AscendError(f"'{shown}' was stopped after {timeout} s") from None
        except OSError as error:
            raise AscendError(f"cannot run '{shown}': {error}") from None
        except ValueError as error:
            raise AscendError(f"cannot run {shown!r}: {error}") from None

        self.launches += 1
        if check and done.returncode != 0:
            raise AscendError(f"'{shown}' {how_it_ended(done.returncode)}", fix=done.stdout + done.stderr)
        # Hazards and other warnings must not get lost.
        sys.stderr.write(done.stderr)
        return done

    def _run_to_end(
        self, argv: list[str], variables: Mapping[str, str], input: str, timeout: float | None
    ) -> subprocess.CompletedProcess[str]:
        """The output goes to files, so that it can still be shown if the wait is cut short."""
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
            try:
                done = subprocess.run(
                    argv,
                    cwd=self.folder,
                    env=variables,
                    input=input,
                    stdout=output,
                    stderr=errors,
                    timeout=timeout,
                    encoding="utf-8",
                )
            except BaseException:
                sys.stdout.write(_text_in(output))
                sys.stderr.write(_text_in(errors))
                raise
            return subprocess.CompletedProcess(argv, done.returncode, _text_in(output), _text_in(errors))


def _as_text(value: object) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, numbers.Real):
        return str(value)
    fix = "Pass each argument by itself. Data goes into a file in program.folder."
    raise AscendError(f"a program takes texts, paths and numbers, not a value of type {type(value).__name__}", fix=fix)


def _text_in(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode("utf-8", "replace")
