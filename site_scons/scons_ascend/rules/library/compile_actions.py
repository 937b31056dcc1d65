"""The compiles of host code that need more than one run of the compiler."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from scons_ascend.engine.job import Job, Result
from scons_ascend.engine.step import Action
from scons_ascend.files.io import digest_of
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.rules.common.compile import Compile, users_file_namer
from scons_ascend.workspace.programs import COMPILE_VARIABLES


@dataclass(frozen=True)
class Precompile(Action):
    """Its main output changes with what the header read. The compiler's own file differs from run to run."""

    name = "precompile"
    variables = COMPILE_VARIABLES

    def run(self, job: Job) -> None:
        job.run_all()
        (depfile,) = job.step.depfiles
        read = []
        for path in read_depfile(job.path(depfile)) or ():
            digest = hashlib.sha256(Path(path).read_bytes()).hexdigest()
            read.append((job.config.roots.portable(path), digest))
        job.write_text(job.step.main_output, digest_of(read) + "\n")


@dataclass(frozen=True)
class CompileWithPrecompiled(Compile):
    #: The header itself.
    precompiled: str
    #: The name that the command includes. Both compilers take NAME.gch for it.
    included_name: str = field(compare=False)

    def may_run_remotely(self) -> bool:
        """A precompiled header is tied to this machine's paths."""
        return False

    def run(self, job: Job) -> None:
        (command,) = job.step.commands
        result = job.attempt(command)
        if self._was_refused(result):
            message = (
                f"the compiler refused the precompiled {self.precompiled}, so {job.step.label} is built without it"
            )
            job.warn(message, severity="note")
            args = list(command.args)
            args[args.index(self.included_name)] = self.precompiled
            result = job.attempt(command._replace(args=tuple(args)))
        job.accept(result)
        job.require(command)

    def _was_refused(self, result: Result) -> bool:
        if result.status == 0:
            return False
        return self.included_name in result.text or bool(re.search(r"(?i)pch|precompiled|\bAST\b", result.text))


@dataclass(frozen=True)
class CompileLaunches(Compile):
    """A single-source file for the CPU. Its <<<>>> launches are rewritten between preprocessing and compiling."""

    #: The type of the kernels that declare none.
    default_type: str | None

    uses_our_code = True

    def may_run_remotely(self) -> bool:
        return False

    def run(self, job: Job) -> None:
        from scons_ascend.formats.cxx.launch_syntax import rewrite

        preprocess, *later_commands = job.step.commands
        job.run(preprocess)
        for preprocessed in job.step.temps:
            text = rewrite(job.read_text(preprocessed), users_file_namer(job), self.default_type)
            job.write_text(preprocessed, text)
        for command in later_commands:
            job.run(command)
