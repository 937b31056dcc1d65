"""What one scons process has declared through the tool."""

import fnmatch
import os
import sys
from collections import UserList
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, NamedTuple

from SCons.Script import ARGUMENTS, COMMAND_LINE_TARGETS, GetOption, SetOption

from scons_ascend.engine.console import Console
from scons_ascend.engine.limits import default_jobs
from scons_ascend.errors import AscendError, Position, diagnostic
from scons_ascend.files.tracker import FileTracker
from scons_ascend.manifest.project import GOALS
from scons_ascend.manifest.variables import HELP, read_variables, words_for_the_tool
from scons_ascend.model import EnvironmentSettings, SettingsLayer
from scons_ascend.rules.registry import KINDS
from scons_ascend.scons import node_access, patches
from scons_ascend.scons.construction_variables import relative_to, settings_of
from scons_ascend.scons.typed_words import check_words
from scons_ascend.workspace.configuration import Configuration, configurations
from scons_ascend.workspace.workspace import SocChoice, Workspace

#: Adds the targets of one call to a workspace, and returns their names.
Declaration = Callable[[Workspace], list[str]]


class Caller(NamedTuple):
    """An environment that has declared something, and where it did."""

    env: Any
    script_folder: Any
    at: Position


class LazyNodes(UserList[Any]):
    """The nodes of some targets. They are created when the list is first used, and most callers drop it."""

    def __init__(self, nodes: Callable[[], list[Any]] | Any = (), names: Sequence[str] = ()) -> None:
        """``nodes`` is a function. UserList also calls this with plain nodes, for a slice or a sum."""
        self.names = names
        self._nodes = nodes

    @cached_property
    def data(self) -> list[Any]:  # type: ignore[override]
        if callable(self._nodes):
            return self._nodes()
        return list(self._nodes)

    def __str__(self) -> str:
        return str([str(node) for node in self])


class Session:
    def __init__(self, env: Any, options: Mapping[str, str]) -> None:
        """``options`` are those of the tool: ``variable_prefix``, and defaults for the variables."""
        self.env = env
        self.options = options
        self.root: str = env.Dir("#").abspath
        self.console = Console(GetOption("silent"))
        #: The nodes that each call of one of our builders has made.
        self.builder_nodes: list[list[Any]] = []
        #: The file trackers of the SoCs of the last build.
        self.soc_trackers: list[FileTracker] = []
        self._callers: list[Caller] = []
        self._caller_numbers: dict[tuple[int, Any], int] = {}
        self._declarations: list[tuple[Declaration, int]] = []
        self._returned_nodes: list[LazyNodes] = []
        #: The SoCs for which a SConscript has been given nodes.
        self._assumed_socs: list[str] | None = None
        self._has_built = False
        self._is_building = False

        defaults = dict(options)
        self.variable_prefix = defaults.pop("variable_prefix", "")
        words = words_for_the_tool(ARGUMENTS, self.variable_prefix)
        if GetOption("cache_disable"):
            words.setdefault("cache", "disable")
        self.variables = read_variables(words, self.root, defaults)
        with self._in_top_folder():
            self.workspace = self._new_workspace()
        self._choose_job_count()
        if GetOption("help"):
            env.Help(_help_text(self.variable_prefix))
        patches.create_aliases_on_demand(self._is_our_name)
        patches.call_before_glob(self._create_nodes_for_glob)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Serve a call in a SConscript: work from the top folder, and end the run with one clear error."""
        try:
            with self._in_top_folder():
                yield
        except AscendError as error:
            self.console.fail(error)
            self._write_result()
            sys.exit(2)

    def declare(self, declaration: Declaration, caller: Caller) -> list[str]:
        """Add the targets of a call, and return their names."""
        key = (id(caller.env), caller.script_folder)
        if key not in self._caller_numbers:
            self._callers.append(caller)
            self._caller_numbers[key] = len(self._callers)
        number = self._caller_numbers[key]
        self._declarations.append((declaration, number))
        return _apply(declaration, number, self.workspace)

    def env_of(self, target_name: str) -> Any:
        """Return the SCons environment that declared a target."""
        return self._callers[self.workspace.project.environment_numbers[target_name] - 1].env

    def nodes_of(self, names: list[str]) -> LazyNodes:
        """Return the files of some new targets, for each SoC."""
        if GetOption("help"):
            kinds = self.workspace.project.kinds
            self.env.Help("".join(f"  {name:<23} {kinds[name]}\n" for name in names))
            return LazyNodes((), names)
        nodes = LazyNodes(lambda: self._create_nodes(names), names)
        self._returned_nodes.append(nodes)
        return nodes

    def add_help_for_options(self, options: Mapping[str, SettingsLayer]) -> None:
        if options and GetOption("help"):
            from scons_ascend.manifest.options import help_rows

            rows = "".join(f"  {word:<23} {meaning}\n" for word, meaning in help_rows(options))
            self.env.Help(f"\nOptions of the project:\n{rows}")

    def begin_build(self) -> None:
        """Get ready for a build, now that every SConscript has been read."""
        if not self._has_built:
            # The build attaches its own builder to those files that it has to make.
            for nodes in self.builder_nodes:
                node_access.detach(nodes)
        self._has_built = True
        self._is_building = True
        self.soc_trackers = []
        if GetOption("interactive"):
            self.console = Console(GetOption("silent"))
            self._read_declarations_again()
        for warning in check_words(self.workspace, self.variable_prefix):
            self.console.notify(warning)
        self.workspace.environments = [EnvironmentSettings()]
        for caller in self._callers:
            self.workspace.environments.append(settings_of(caller.env, caller.script_folder, caller.at, self.root))

    def end_build(self, succeeded: bool) -> None:
        self._is_building = False
        self.console.result.succeeded = succeeded
        self._write_result()

    @property
    def trackers(self) -> list[FileTracker]:
        return [self.workspace.tracker, *self.soc_trackers]

    def choose_configurations(self) -> list[Configuration]:
        choice = self.workspace.choose_socs()
        if self._assumed_socs not in (None, [soc.name for soc in choice.socs]):
            fix = "Call AscendProject before using the nodes of any other target."
            raise AscendError("a manifest changed the SoCs after nodes had been made for others", fix=fix)
        if choice.is_fallback and not self.console.silent:
            self.console.notify(_fallback_notice(choice))
        configs = configurations(self.workspace, choice.socs)
        self.console.result.instead_of = [soc.spelling for soc in choice.instead_of]
        self.console.result.configurations = [{"soc": config.soc.name, "profile": config.profile} for config in configs]
        return configs

    def relative(self, path: str) -> str:
        return relative_to(self.root, path)

    def file(self, path: str) -> Any:
        """Return the node of a file."""
        try:
            return self.env.fs.File(os.path.join(self.root, path))
        except TypeError:
            message = f"{self.relative(path)} is a folder, and the build needs a file there"
            raise AscendError(message, fix="Remove it.") from None

    @contextmanager
    def _in_top_folder(self) -> Iterator[None]:
        before = os.getcwd()
        os.chdir(self.root)
        try:
            yield
        finally:
            os.chdir(before)

    def _write_result(self) -> None:
        """Leave the result as JSON. Unless result_file= asks for it, a dry run leaves none, and no folder is made."""
        result = self.console.result
        result.variable_prefix = self.variable_prefix
        path = self.variables.result_file or self.workspace.layout.result
        try:
            if self.variables.result_file:
                scripts = sorted(self.relative(script.abspath) for script in node_access.sconscripts())
                result.write_with_inputs(path, self.trackers, scripts)
            elif not is_dry_run() and os.path.isdir(self.workspace.layout.state):
                result.write(path)
        except OSError as error:
            self.console.notify(diagnostic("warning", f"cannot write {self.relative(path)}: {error.strerror}"))

    def _new_workspace(self) -> Workspace:
        workspace = Workspace(self.root, self.variables, KINDS, lambda text: self.console.notify(text))
        workspace.words = ARGUMENTS
        return workspace

    def _read_declarations_again(self) -> None:
        """A manifest may have changed since the last build of an interactive session."""
        workspace = self._new_workspace()
        for declaration, number in self._declarations:
            _apply(declaration, number, workspace)
        self.workspace = workspace

    def _choose_job_count(self) -> None:
        remote_jobs = 0
        if self.variables.remote:
            from scons_ascend.engine.remote.endpoint import endpoint_of

            # This refuses a wrong address before anything is built.
            endpoint_of(self.variables)
            if self.variables.remote_mode == "execute":
                remote_jobs = self.variables.remote_jobs
        if GetOption("num_jobs") == 1:
            # A -j on the command line still wins.
            SetOption("num_jobs", default_jobs() + remote_jobs)

    def _is_our_name(self, name: str) -> bool:
        if name in GOALS:
            return name in COMMAND_LINE_TARGETS or bool(GetOption("interactive"))
        is_typed_at_prompt = self._has_built and not self._is_building and GetOption("interactive")
        if is_typed_at_prompt and name not in self.workspace.project:
            # The build that follows reports any error.
            with suppress(AscendError):
                self._read_declarations_again()
        return name in self.workspace.project

    def _create_nodes(self, names: list[str]) -> list[Any]:
        nodes = []
        with self.reading():
            socs = self.workspace.choose_socs().socs
            self._assumed_socs = [soc.name for soc in socs]
            targets = [self.workspace.project.target(name) for name in names]
            for config in configurations(self.workspace, socs):
                for target in filter(config.builds, targets):
                    nodes += [self.file(path) for path in KINDS[target.kind].files_for_scripts(target, config)]
        return nodes

    def _create_nodes_for_glob(self, pattern: str) -> None:
        """Create the nodes of all our files, if a pattern could match one."""
        build_parts = self.workspace.layout.root.split("/")
        pattern_parts = os.path.normpath(pattern).split("/")
        # Our files lie at least three levels below the build folder, in that of a SoC and a profile.
        if len(pattern_parts) < len(build_parts) + 3:
            return
        for name, part in zip(build_parts, pattern_parts, strict=False):
            if name != part and not fnmatch.fnmatch(name, part):
                return
        for nodes in self._returned_nodes:
            # Using the list is what creates its nodes.
            len(nodes)


def is_dry_run() -> bool:
    return bool(GetOption("no_exec") or GetOption("question"))


def _apply(declaration: Declaration, environment_number: int, workspace: Workspace) -> list[str]:
    names = declaration(workspace)
    workspace.project.environment_numbers.update(dict.fromkeys(names, environment_number))
    return names


def _fallback_notice(choice: SocChoice) -> str:
    text = f"no CANN toolkit is installed, so this builds for '{choice.socs[0].name}'"
    if choice.instead_of:
        text += " instead of " + ", ".join(soc.spelling for soc in choice.instead_of)
    return diagnostic("note", text)


def _help_text(prefix: str) -> str:
    lines = ["Usage: scons [variable=value ...] [target ...]", "", "Variables:"]
    for name, (example, meaning) in HELP.items():
        word = f"{prefix}{name}={example}"
        lines.append(f"  {word:<23} {meaning}")
    lines += ["", "Targets:"]
    for name, meaning in GOALS.items():
        lines.append(f"  {name:<23} {meaning}")
    return "\n".join(lines) + "\n"
