"""The plan of one target, and what a planner may ask of the build around it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Protocol

from scons_ascend.errors import Position, diagnostic
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Step, Target, Tool
from scons_ascend.workspace.configuration import Configuration


class PlanContext(Protocol):
    config: Configuration
    tracker: FileTracker
    #: The files that other SCons builders make. Each maps to a function that names the targets which it is made from.
    external: Mapping[str, Callable[[], list[str]]]

    @property
    def producers(self) -> Mapping[str, Step]:
        """The step that writes each file, for the targets that this build has planned."""

    def use(self, name: str, user: Target) -> list[str]:
        """Bring another target into the build, and return the files that its plan still waits for."""

    def register(self, step: Step) -> None: ...

    def is_current(self, path: str) -> bool:
        """Tell whether a file is as the build would leave it."""


class Plan:
    """Some steps can only be planned from what earlier steps write: a scan's findings, or a generator's files.

    A planner then calls ``wait`` and goes on with whatever is on disk. The build makes the awaited files and plans
    again. Until nothing is awaited, the later steps are a forecast, good for a dry run and for the step count.
    """

    def __init__(self, target: Target, context: PlanContext) -> None:
        self.target = target
        self.context = context
        self.config = context.config
        self.tracker = context.tracker
        self.toolchain = context.config.toolchain
        self.project = context.config.workspace.project
        self.obj = f"{self.config.out}/obj/{target.name}"
        self.gen = f"{self.config.out}/gen/{target.name}"
        self.steps: list[Step] = []
        #: The steps that only 'scons check' runs.
        self.checks: list[Step] = []
        self.used: list[str] = []
        self.waiting: list[str] = []
        self.warnings: list[str] = []
        #: The files from other SCons builders that the steps may read.
        self.external: list[str] = []

    def add(self, step: Step) -> Step:
        self.steps.append(step)
        self.context.register(step)
        return step

    def write(self, what: str, texts: Mapping[str, str]) -> None:
        """Add a step that writes files whose text is known now."""
        label = f"{self.target.name} {what}"
        detail = {"texts": list(texts.values())}
        self.add(Step("write", self.target.name, label, tuple(texts), detail=detail, cacheable=False))

    def tool(self, role: str) -> Tool:
        tool: Tool = self.tracker.ask(f"tool {role}")
        return tool

    def use(self, names: Iterable[str]) -> None:
        names = list(names)
        self.used += names
        awaited = [path for name in names for path in self.context.use(name, self.target)]
        self.waiting = self.waiting or awaited

    def wait(self, paths: Iterable[str]) -> None:
        self.waiting = self.waiting or [path for path in paths if not self.context.is_current(path)]

    def wait_for_external(self, paths: Iterable[str]) -> None:
        """Wait for those of ``paths`` that other SCons builders make."""
        made = [path for path in paths if path in self.context.external and path not in self.external]
        self.external += made
        self.use(name for path in made for name in self.context.external[path]())
        self.wait(made)

    def warn(self, message: str, at: Position | None, fix: str = "") -> None:
        if (text := diagnostic("warning", message, at, fix)) not in self.warnings:
            self.warnings.append(text)

    def stem(self, source: str) -> str:
        """Name a source's intermediates. Its whole path counts, since base names repeat."""
        return f"{os.path.basename(source)[-60:]}-{digest_of(self.config.roots.portable(source))[:8]}"
