"""Building throw-away kernels with the planner and the actions of a real build, but no SCons, records or cache."""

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
from scons_ascend.manifest.reader import declare
from scons_ascend.model import Target
from scons_ascend.rules.registry import KINDS
from scons_ascend.workspace.configuration import Configuration

Action = Callable[[Job], None]


class Built(NamedTuple):
    """What a kernel's steps wrote, temporary files included."""

    steps: list[Step]
    files: dict[str, bytes]

    @property
    def data(self) -> bytes:
        return self.files[self.steps[-1].outputs[0]]

    @property
    def image(self) -> Image:
        return read_image(self.data, "the probe's image")


class ProbeBuilder(PlanContext):
    """The configuration's build folder is a temporary one, and the sources go there too."""

    def __init__(self, config: Configuration) -> None:
        super().__init__(config, FileTracker(config.layout.state, "", config.answer), {})
        self.toolchain = config.toolchain
        self._files: dict[str, bytes] = {}
        self._count = 0

    def register(self, step: Step) -> None:
        self.producers.update(dict.fromkeys(step.outputs, step))

    def is_current(self, path: str) -> bool:
        return path in self._files

    def write(self, suffix: str, text: str) -> str:
        self._count += 1
        path = Path(self.config.layout.root, "sources", f"probe{self._count}{suffix}")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", "surrogateescape")
        self.tracker.wrote(str(path))
        return str(path)

    def build(self, texts: Sequence[str], keys: Mapping[str, object], **actions: Action) -> Built:
        """Build a kernel from some source texts and a manifest's keys. ``actions`` replace those of a real build."""
        sources = [self.write(".cpp", text) for text in texts]
        (target,) = declare(
            KINDS["kernel"], f"probe{self._count}", {**keys, "sources": sources}, Position("doctor"), ""
        )
        self._files = {}
        while True:
            plan = plan_target(target, self, KINDS)
            for step in plan.steps:
                if step.outputs[0] not in self._files and (
                    not plan.is_provisional or step.outputs[0] in plan.awaited_files
                ):
                    self._run(step, actions.get(step.action.name) or step.action.run)
            if not plan.is_provisional:
                return Built(plan.steps, self._files)

    def run(self, planner: Callable[[Plan], None]) -> Built:
        """Run steps that no kernel would have."""
        plan = Plan(Target("kernel", "probe", Position("doctor"), "", (), ()), self)
        planner(plan)
        for step in plan.steps:
            self._run(step, step.action.run)
        return Built(plan.steps, self._files)

    def _run(self, step: Step, action: Action) -> None:
        folder = os.path.dirname(step.outputs[0])
        os.makedirs(folder, exist_ok=True)
        job = Job(step, self.config, folder, colour=False)
        try:
            action(job)
        except AscendError as error:
            # The files are gone by the time anyone reads this, so the command to paste is left out.
            raise AscendError(
                f"{job.messages}{error.message}".replace(f"{self.config.layout.root}/sources/", "")
            ) from None
        for path in step.written:
            self._files[path] = Path(job.path(path)).read_bytes() if os.path.isfile(job.path(path)) else b""
            self.tracker.wrote(path)
