"""What a compile step does: run the compiler, and try once more if its code generator fails."""

from __future__ import annotations

import os
import re
import signal
from collections.abc import Callable
from dataclasses import dataclass, field

from scons_ascend.engine.console import without_colour
from scons_ascend.engine.job import Job, Result
from scons_ascend.engine.step import Action
from scons_ascend.model import Command
from scons_ascend.workspace.programs import COMPILE_VARIABLES

_SOURCE_ERROR = r"(?m)^.+?:\d+(?::\d+)?: (?:fatal )?error: (.*)"
_CODEGEN_ERROR = r"(?i)stack (frame|size|overflow|space|usage)|exceeds? .*stack|spill|in backend|out of registers"
#: The statuses of a compiler that was stopped from outside, directly or behind a shell.
_STOPPED = (-signal.SIGKILL, -signal.SIGINT, -signal.SIGTERM, 128 + signal.SIGKILL, 128 + signal.SIGINT)


@dataclass(frozen=True)
class Compile(Action):
    #: The source as the user knows it. The command may name a generated file that includes it.
    source: str = field(compare=False)
    #: The core that it is compiled for, or else the flow: host, asc, cce or cpu.
    view: str = field(compare=False)
    #: The flags to add for a second attempt.
    retry: tuple[str, ...]

    name = "compile"
    is_compile = True
    variables = COMPILE_VARIABLES
    typical_seconds = 1.0

    def may_run_remotely(self) -> bool:
        return True

    def line_variable(self) -> str:
        if self.view == "host":
            return ""
        return "CCECOMSTR"

    def shown_sources(self) -> tuple[str, ...]:
        return (self.source,)

    def run(self, job: Job) -> None:
        for command in job.step.commands:
            result = job.attempt(command)
            if self.retry and _is_worth_retrying(result):
                result = self._retry(job, command, result)
            job.accept(result)
            job.require(command)

    def _retry(self, job: Job, command: Command, first: Result) -> Result:
        """Return the result of a second attempt if that succeeds, and else the first one."""
        second = job.attempt(command, self.retry)
        if second.status != 0:
            return first
        first_line, _, _ = without_colour(first.text).strip().partition("\n")
        # An editor must not take the quoted line for an error.
        said = first_line.replace("error:", "error,") or f"status {first.status}"
        message = f"{job.step.label} compiled only on a retry with {' '.join(self.retry)}"
        job.warn(message, f"That can cost some speed. The first attempt said: {said}")
        return second


class Preprocess(Action):
    """Keeps a pass's preprocessed source, for intermediates=1."""

    name = "preprocess"
    variables = COMPILE_VARIABLES

    def run(self, job: Job) -> None:
        job.run_all()


def _is_worth_retrying(result: Result) -> bool:
    """Other flags cannot mend a mistake in the source."""
    if result.status == 0 or result.status in _STOPPED:
        return False
    errors = re.findall(_SOURCE_ERROR, without_colour(result.text))
    return all(re.search(_CODEGEN_ERROR, error) for error in errors)


def users_file_namer(job: Job) -> Callable[[str], str | None]:
    """Return a function that gives a portable name to the user's files, and None to those of toolkit and system."""
    roots = job.config.roots
    folders = [folder for name, folder in roots.folders.items() if name not in ("project", "build")]
    folders += ["/usr/include", *job.step.commands[0].tool.system_dirs]
    # The preprocessor's own pseudo-files have names such as <built-in>.
    other_starts = ("<", *(f"{os.path.normpath(folder)}/" for folder in folders))

    def name_of(path: str) -> str | None:
        path = os.path.normpath(path)
        if path.startswith(other_starts) and path not in job.step.inputs:
            return None
        return roots.portable(path)

    return name_of
