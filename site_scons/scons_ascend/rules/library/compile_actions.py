"""The actions of the compiles that do more than run the compiler once."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from scons_ascend.engine.job import Job, Result
from scons_ascend.engine.step import Action
from scons_ascend.files.io import digest_of
from scons_ascend.formats.cxx.launch_cores import Ratio
from scons_ascend.formats.depfile import read_depfile
from scons_ascend.rules.common.compile import Compile, users_file_namer
from scons_ascend.workspace.programs import COMPILE_VARIABLES

#: The words with which g++ and clang++ speak of a precompiled header.
_REFUSAL = re.compile(r"pch|precompiled|\bAST\b", re.IGNORECASE)


@dataclass(frozen=True)
class Precompile(Action):
    """Precompiles a header, and writes a digest of all that it read into the main output."""

    name = "precompile"
    variables = COMPILE_VARIABLES

    def run(self, job: Job) -> None:
        job.run_all()
        (depfile,) = job.step.depfiles
        paths = read_depfile(job.path(depfile)) or []
        files_read = []
        for path in paths:
            digest = hashlib.sha256(Path(path).read_bytes()).hexdigest()
            files_read.append((job.config.roots.portable(path), digest))
        job.write_text(job.step.main_output, digest_of(files_read) + "\n")


@dataclass(frozen=True)
class CompileWithPrecompiled(Compile):
    """Compiles with a precompiled header, and again with its text if the compiler refuses it."""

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
            refusal = f"the compiler refused the precompiled {self.precompiled}"
            job.warn(f"{refusal}, so {job.step.label} is built without it", severity="note")
            args = list(command.args)
            args[args.index(self.included_name)] = self.precompiled
            result = job.attempt(command._replace(args=tuple(args)))
        job.accept(result)
        job.require(command)

    def _was_refused(self, result: Result) -> bool:
        if result.status == 0:
            return False
        return self.included_name in result.text or bool(_REFUSAL.search(result.text))


@dataclass(frozen=True)
class CompileLaunches(Compile):
    """Preprocesses a single-source file, rewrites its <<<>>> launches for the CPU, and compiles it."""

    #: The type of the kernels that declare none.
    default_type: str | None
    #: The cube and vector cores of each kernel type.
    ratios: Mapping[str, Ratio]

    uses_our_code = True

    def may_run_remotely(self) -> bool:
        return False

    def run(self, job: Job) -> None:
        from scons_ascend.formats.cxx.launch_syntax import rewrite

        preprocess, *later_commands = job.step.commands
        job.run(preprocess)
        for preprocessed in job.step.temps:
            text = job.read_text(preprocessed)
            rewritten = rewrite(text, users_file_namer(job), self.default_type, ratios=self.ratios)
            job.write_text(preprocessed, rewritten)
        for command in later_commands:
            job.run(command)
