"""The plan of one target, and what a planner may ask of the build around it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from scons_ascend.errors import Position, diagnostic
from scons_ascend.files.io import digest_of
from scons_ascend.files.tracker import FileTracker
from scons_ascend.model import Target, Tool, Toolchain
from scons_ascend.workspace.configuration import Configuration

if TYPE_CHECKING:
    from scons_ascend.engine.step import Step
    from scons_ascend.toolchain.outside_packages import OutsidePackage

#: The files that other SCons builders make. Each maps to a function that names our targets which it is made from.
ExternalFiles = Mapping[str, Callable[[], list[str]]]


class PlanContext:
    """The build around a planner.

    In this class nothing is built, and every file counts as current. That suits those who only want to see the steps.
    A real build has a subclass.
    """

    def __init__(self, config: Configuration, tracker: FileTracker, external: ExternalFiles) -> None:
        self.config = config
        self.tracker = tracker
        self.external = external

    def use(self, name: str, user: Target) -> bool:
        """Bring another target into the build. Return whether its plan is final."""
        return True

    def register(self, step: Step) -> None:
        """Take note of a step that a planner has added."""

    def public_headers(self, name: str) -> Sequence[str]:
        """Return the files that a target writes into the include folder. It must be in the build already."""
        return ()

    def is_current(self, path: str) -> bool:
        """Tell whether a file is as the build would leave it."""
        return True


class Plan:
    """The steps of one target.

    Some steps can only be planned from what earlier steps write, such as a scan's findings or a generator's files.
    A planner then calls ``wait_for``, and goes on with whatever is on the disk. From there on the plan is provisional:
    its later steps serve only for a dry run and for the count of steps. The build makes the awaited files, and then
    plans the target again.
    """

    def __init__(self, target: Target, context: PlanContext) -> None:
        self.target = target
        self.context = context
        self.config = context.config.for_target(target.name)
        self.tracker = context.tracker
        self.project = self.config.workspace.project
        self.layout = self.config.layout
        self.obj = self.layout.obj(target.name)
        self.gen = self.layout.gen(target.name)
        self.steps: list[Step] = []
        #: The targets that this one is built from.
        self.used: list[str] = []
        #: The external files that the steps may read.
        self.external: list[str] = []
        #: The warnings that were given before any wait. Later ones may rest on files that are old or missing.
        self.warnings: list[str] = []
        # Only the first wait is kept, because what the planner asks for after it may be wrong.
        self.awaited_files: list[str] = []
        self.awaited_targets: list[str] = []
        #: Whether the planner could not get to its end with the files that are on the disk now.
        self.is_cut_short = False

    @property
    def toolchain(self) -> Toolchain:
        return self.config.release_toolchain

    @property
    def is_provisional(self) -> bool:
        return bool(self.awaited_files or self.awaited_targets)

    def add(self, step: Step) -> Step:
        self.steps.append(step)
        self.context.register(step)
        return step

    def use(self, names: Iterable[str]) -> None:
        """Bring other targets into the build, and wait until their plans are final."""
        provisional = []
        for name in names:
            self.used.append(name)
            if not self.context.use(name, self.target):
                provisional.append(name)
        if not self.is_provisional:
            self.awaited_targets = provisional

    def wait_for(self, paths: Iterable[str]) -> None:
        """Wait until some files have been built."""
        if not self.is_provisional:
            self.awaited_files = [path for path in paths if not self.context.is_current(path)]

    def wait_for_external(self, paths: Iterable[str]) -> None:
        """Wait for those of some files that other SCons builders make."""
        external = self.context.external
        new_files = [path for path in paths if path in external and path not in self.external]
        self.external += new_files
        for path in new_files:
            self.use(external[path]())
        self.wait_for(new_files)

    def warn(self, message: str, at: Position | None, fix: str = "", severity: str = "warning") -> None:
        text = diagnostic(severity, message, at, fix)
        if text not in self.warnings and not self.is_provisional:
            self.warnings.append(text)

    def stem(self, source: str) -> str:
        """Name a source's intermediates. Its whole path counts, since base names repeat."""
        path_digest = digest_of(self.config.roots.portable(source))
        return f"{os.path.basename(source)[-60:]}-{path_digest[:8]}"

    # A planner asks about the machine through the next methods. The target is then planned again when an
    # answer changes.

    def tool(self, role: str) -> Tool:
        """Return the program for a role: compiler, linker, cxx, or the name of a program on PATH."""
        tool: Tool = self.tracker.ask(self.config.question("tool", role))
        return tool

    def compiler_accepts(self, command: str) -> bool:
        """Tell whether the compiler gets through one of the toolchain's commands on an empty file."""
        return bool(self.tracker.ask(self.config.question("accepts", command)))

    def variable(self, name: str) -> str | None:
        """Return an environment variable, as the user or the target's SCons environment has set it."""
        value: str | None = self.tracker.ask(self.config.question("variable", name))
        return value

    def step_variables(self, names: Iterable[str]) -> dict[str, str | None]:
        """Return some variables as a step gets them, and with them all that a SConscript has set for it."""
        variables: dict[str, str | None] = self.tracker.ask(self.config.question("given", "=".join(names)))
        return variables

    def processor(self) -> str:
        """Return a text that is equal on machines with the same kind of processor."""
        return str(self.tracker.ask(self.config.question("processor", "")))

    def package(self, name: str, wanted_abi: str = "") -> OutsidePackage | None:
        """Return an outside package, or None if it is optional and not installed."""
        package: OutsidePackage | None = self.tracker.ask(self.config.question("package", f"{name}={wanted_abi}"))
        return package
