"""Building kernels for probes, with the planner and the actions of a real build.

SCons, the records and the cache take no part.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scons_ascend.engine.job import Job
from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.engine.planning import plan_target
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError, Position
from scons_ascend.files.tracker import FileTracker
from scons_ascend.formats.elf import Image, read_image
from scons_ascend.manifest.reader import read_call
from scons_ascend.model import NOTHING, Target
from scons_ascend.rules.kernel.kind import Kernel
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration

#: Carries out a step, as the method ``run`` of its action does.
StepFunction = Callable[[Job], None]

_AT = Position("doctor")


class ProbeOutputs(NamedTuple):
    steps: list[Step]
    #: The content of all that the steps wrote, temporary files included.
    files: dict[str, bytes]

    @property
    def last_step(self) -> Step:
        return self.steps[-1]

    @property
    def product(self) -> bytes:
        return self.files[self.last_step.main_output]

    @property
    def image(self) -> Image:
        return read_image(self.product, "the probe's image")

    @property
    def symbol_names(self) -> list[str]:
        return sorted(symbol.name for symbol in self.image.symbols)


class ProbeBuilder(PlanContext):
    """The configuration's build folder must be a temporary one. The sources go there too."""

    def __init__(self, config: Configuration) -> None:
        super().__init__(config, FileTracker(config.layout.state, "", config.answer), {})
        self.toolchain = config.toolchain
        self._source_folder = config.layout.gen("sources")
        self._source_count = 0
        #: What the steps of the present probe have written.
        self._files: dict[str, bytes] = {}

    def is_current(self, path: str) -> bool:
        return path in self._files

    def write_source(self, suffix: str, text: str) -> str:
        """Write a file with a new name, and return its path."""
        self._source_count += 1
        path = Path(self._source_folder, f"probe{self._source_count}{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "surrogateescape")
        self.tracker.wrote(str(path))
        return str(path)

    def build_kernel(
        self,
        source_texts: Sequence[str],
        keys: Mapping[str, object],
        replacements: Mapping[str, StepFunction] = NOTHING,
    ) -> ProbeOutputs:
        """``keys`` are those of a manifest. ``replacements`` run in place of the actions that they name."""
        sources = [self.write_source(".cpp", text) for text in source_texts]
        name = f"probe{self._source_count}"
        target = read_call(KINDS[Kernel.name], name, {**keys, "sources": sources}, _AT, "")
        self._files = {}
        while True:
            plan = plan_target(target, self, KINDS)
            for step in plan.steps:
                if self._is_due(step, plan):
                    self._run(step, replacements.get(step.action.name, step.action.run))
            if not plan.is_provisional:
                return ProbeOutputs(steps=plan.steps, files=self._files)

    def empty_plan(self) -> Plan:
        """Return a plan for steps that no kernel would have."""
        target = Target(kind=Kernel.name, name="probe", at=_AT, folder="", defaults=(), layers=())
        return Plan(target, self)

    def run_plan(self, plan: Plan) -> ProbeOutputs:
        for step in plan.steps:
            self._run(step, step.action.run)
        return ProbeOutputs(steps=plan.steps, files=self._files)

    def _is_due(self, step: Step, plan: Plan) -> bool:
        if step.main_output in self._files:
            return False
        # Of a provisional plan, only the steps that it waits for can be trusted.
        return not plan.is_provisional or step.main_output in plan.awaited_files

    def _run(self, step: Step, carry_out: StepFunction) -> None:
        folder = os.path.dirname(step.main_output)
        os.makedirs(folder, exist_ok=True)
        job = Job(step, self.config, folder, colour=False)
        try:
            carry_out(job)
        except AscendError as error:
            # The files are gone when the user reads this, so their folder is left out.
            message = f"{job.messages}{error.message}"
            raise AscendError(message.replace(f"{self._source_folder}/", ""), fix=error.fix) from None
        for path in step.written:
            written = Path(job.path(path))
            self._files[path] = written.read_bytes() if written.is_file() else b""
            self.tracker.wrote(path)
