"""What one scons process has declared through the tool."""

from __future__ import annotations

import atexit
import fnmatch
import gc
import os
import sys
from collections import UserList
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from SCons.Script import ARGUMENTS, COMMAND_LINE_TARGETS, GetOption, SetOption

from scons_ascend.engine.console import Console
from scons_ascend.engine.limits import default_jobs
from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.manifest.project import GOALS
from scons_ascend.manifest.variables import HELP, near_misses, read_variables
from scons_ascend.scons import internals
from scons_ascend.workspace.configuration import Configuration
from scons_ascend.workspace.workspace import Workspace


class LazyNodes(UserList[Any]):
    """A list of nodes that are created when it is first used. Most callers drop it."""

    def __init__(self, source: Callable[[], list[Any]] | Any = (), names: Sequence[str] = ()) -> None:
        self.names = names
        self._source = source

    @cached_property
    def data(self) -> list[Any]:  # type: ignore[override]
        return self._source() if callable(self._source) else list(self._source)

    def __str__(self) -> str:
        return str([str(node) for node in self])


@contextmanager
def one_clear_error() -> Iterator[None]:
    try:
        yield
    except AscendError as error:
        Console().diagnose(str(error))
        sys.exit(2)


def _help_text() -> str:
    variables = (f"  {f'{name}={example}':<23} {meaning}" for name, (example, meaning) in HELP.items())
    goals = (f"  {name:<23} {meaning}" for name, meaning in GOALS.items())
    usage = "Usage: scons [variable=value ...] [target ...]"
    return "\n".join((usage, "", "Variables:", *variables, "", "Targets:", *goals, ""))


class Session:
    def __init__(self, env: Any, options: Mapping[str, str]) -> None:
        # Nearly all that a build allocates lives to its end, so looking for garbage is mostly wasted.
        gc.freeze()
        gc.set_threshold(max(gc.get_threshold()[0], 200_000))
        atexit.register(gc.freeze)
        self.env = env
        self.options = options
        self.root: str = env.Dir("#").abspath
        self.console = Console(GetOption("silent"))
        #: The environments that have declared something.
        self.environments: list[Any] = []
        self._returned: list[LazyNodes] = []
        self._assumed: list[str] | None = None
        words = {**({"cache": "disable"} if GetOption("cache_disable") else {}), **ARGUMENTS}
        with self.reading():
            self.workspace = Workspace(self.root, read_variables(words, self.root, options), self.console.notify)
        for word, near in near_misses(ARGUMENTS).items():
            self.console.notify(
                diagnostic("warning", f"the tool has no variable '{word}'", fix=f"Did you mean {near}=?")
            )
        variables = self.workspace.variables
        if variables.remote:
            from scons_ascend.engine.remote.endpoint import endpoint_of

            endpoint_of(variables)
        if GetOption("num_jobs") == 1:
            executes = variables.remote and variables.remote_mode == "execute"
            SetOption("num_jobs", default_jobs() + (variables.remote_jobs if executes else 0))
        if GetOption("help"):
            env.Help(_help_text())
        internals.on_unknown_name(
            lambda name: name in self.workspace.project or (name in GOALS and name in self._typed)
        )
        internals.on_glob(self._before_glob)

    @property
    def _typed(self) -> list[str]:
        return [*COMMAND_LINE_TARGETS, *(GOALS if GetOption("interactive") else ())]

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Work from the top folder, whichever SConscript is being read."""
        before = os.getcwd()
        os.chdir(self.root)
        try:
            with one_clear_error():
                yield
        finally:
            os.chdir(before)

    def relative(self, path: str) -> str:
        return "." if path == self.root else path.removeprefix(self.root.rstrip("/") + "/")

    def file(self, path: str) -> Any:
        try:
            return self.env.fs.File(os.path.join(self.root, path))
        except TypeError:
            message = f"{self.relative(path)} is a folder, and the build needs a file there"
            raise AscendError(message, fix="Remove it.") from None

    def declared(self, names: list[str]) -> LazyNodes:
        """Return the public files of some new targets, for each SoC."""
        project = self.workspace.project
        if GetOption("help"):
            self.env.Help("".join(f"  {name:<23} {project.kinds[name]}\n" for name in names))
            return LazyNodes((), names)

        def nodes() -> list[Any]:
            with self.reading():
                configs = self.workspace.configs(self.workspace.socs()[0])
                self._assumed = [config.out for config in configs]
                targets = [project.target(name) for name in names]
                return [self.file(p) for s in configs for t in targets if s.builds(t) for p in s.products(t)]

        self._returned.append(LazyNodes(nodes, names))
        return self._returned[-1]

    def configs(self) -> list[Configuration]:
        added = {name: str(value) for env in self.environments for name, value in env.get("ENV", {}).items()}
        # SCons' own PATH is a short fixed one, and not the user's choice.
        self.workspace.extra_environment = {name: value for name, value in added.items() if name != "PATH"}
        socs, notice = self.workspace.socs()
        configs = self.workspace.configs(socs)
        if self._assumed not in (None, [config.out for config in configs]):
            fix = "Call AscendProject before using the nodes of any other target."
            raise AscendError("a manifest changed the SoCs after nodes had been made for others", fix=fix)
        if notice and not self.console.silent:
            self.console.notify(notice)
        return configs

    def start_afresh(self) -> None:
        """Forget what one build of an interactive session saw and said."""
        self.console = Console(GetOption("silent"))
        self.workspace.tracker = self.workspace.open_tracker()

    def _before_glob(self, pattern: str) -> None:
        """Create the nodes that a pattern could match: our files lie three folders below the build folder."""
        top, parts = self.workspace.variables.build_dir.split("/"), os.path.normpath(pattern).split("/")
        is_inside = all(name == part or fnmatch.fnmatch(name, part) for name, part in zip(top, parts, strict=False))
        for nodes in self._returned if is_inside and len(parts) > len(top) + 2 else ():
            len(nodes)
