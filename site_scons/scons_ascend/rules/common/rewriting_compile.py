"""The compile of device code under run_mode=emu: preprocess, rewrite the device's dialect, and compile that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan
from scons_ascend.formats.placeholders import Values
from scons_ascend.model import Tool
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.common.compile import Compile
from scons_ascend.rules.common.retries import attempt_with_retries


@dataclass(frozen=True)
class CompileRewritten(Compile):
    """The step's only temporary file is the preprocessed text."""

    uses_our_code = True
    typical_seconds = 4.0

    def may_run_remotely(self) -> bool:
        return False

    def run(self, job: Job) -> None:
        from scons_ascend.formats.cxx.device_dialect import kernel_as_plain_cxx

        preprocess, compile_text = job.step.commands
        (preprocessed,) = job.step.temps
        job.run(preprocess)
        job.write_text(preprocessed, kernel_as_plain_cxx(job.read_text(preprocessed)))
        job.accept(attempt_with_retries(job, compile_text, self.retry, self.remedies))
        job.require(compile_text)


def second_command_values(plan: Plan, compiler: Tool, flags: Sequence[str]) -> Values:
    """Return the placeholders of the command that compiles the rewritten text. ``flags`` are those of the first."""
    return {
        "codegen": command_lines.without_preprocessing(flags),
        "dialect": command_lines.option(plan, compiler, "dialect"),
    }
