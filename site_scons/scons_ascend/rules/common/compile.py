"""What a compile step does: run the compiler, and try again if its code generator fails."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field

from scons_ascend.engine.job import Job
from scons_ascend.engine.step import Action
from scons_ascend.model import Remedy
from scons_ascend.rules.common.retries import attempt_with_retries
from scons_ascend.workspace.programs import COMPILE_VARIABLES


@dataclass(frozen=True)
class Compile(Action):
    #: The source as the user knows it. The command may name a generated file that includes it.
    source: str = field(compare=False)
    #: The core that it is compiled for, or else the flow: host, asc, cce or cpu.
    view: str = field(compare=False)
    #: The flags to add for a second attempt.
    retry: tuple[str, ...]
    #: What the toolchain knows of particular errors.
    remedies: tuple[Remedy, ...] = field(default=(), kw_only=True)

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
            job.accept(attempt_with_retries(job, command, self.retry, self.remedies))
            job.require(command)


class Preprocess(Action):
    """Keeps a pass's preprocessed source, for intermediates=1."""

    name = "preprocess"
    variables = COMPILE_VARIABLES

    def run(self, job: Job) -> None:
        job.run_all()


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
