"""One attempt at a step. It writes into a scratch folder, so that nothing half-written has an output's name."""

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from scons_ascend.engine import processes
from scons_ascend.engine.captured_output import read_within_limit
from scons_ascend.engine.step import Step
from scons_ascend.errors import AscendError, diagnostic, how_it_ended
from scons_ascend.model import NOTHING, Command, Tool
from scons_ascend.workspace.configuration import Configuration

#: What a compiler driver prints when the system has killed the process that it started.
CHILD_KILLED = re.compile(r"Killed signal terminated|unable to execute command: Killed|out of memory", re.IGNORECASE)
#: The status that a shell gives a program which it cannot start.
_CANNOT_START = 127


class Result(NamedTuple):
    """How one command ended."""

    argv: tuple[str, ...]
    #: The exit status, or minus the number of the signal that ended it.
    status: int
    text: str
    #: The variables that this command had beside those of every step.
    environment: Mapping[str, str] = NOTHING
    peak_rss: int = 0

    def ending(self) -> str:
        """Say how the command ended, for an error."""
        return f"{os.path.basename(self.argv[0])} {how_it_ended(self.status)}"


def _scratch_paths(paths: Sequence[str], scratch: str) -> dict[str, str]:
    """A file keeps its name, which a tool may write into it, unless an earlier one of the step has that name."""
    scratch_paths = {}
    taken = set()
    for number, path in enumerate(paths):
        name = os.path.basename(path)
        if name in taken:
            name = f"{number}.{name}"
        taken.add(name)
        scratch_paths[path] = f"{scratch}/{name}"
    return scratch_paths


class Job:
    """What an action works with: it runs the step's commands, and collects what they print."""

    def __init__(self, step: Step, config: Configuration, scratch: str, colour: bool) -> None:
        self.step = step
        self.config = config
        self.colour = colour
        #: What the tools printed, and any warnings about their outputs.
        self.messages = ""
        #: The most memory, in bytes, that one of the commands used.
        self.peak_rss = 0
        #: The files that the step wrote into its ``output_folder``.
        self.also_wrote: list[str] = []
        #: Runs a command on another machine, or returns None to leave it to this one.
        self.run_elsewhere: Callable[[Job, Tool, Sequence[str]], Result | None] | None = None
        #: Waits until this machine has room for a process of some size; 0 stands for the step's usual size.
        self.admit: Callable[[int], AbstractContextManager[None]] = lambda _: nullcontext()
        self._scratch_paths = _scratch_paths(step.written, scratch)

    def path(self, path: str) -> str:
        """Return where a file that the step writes is until the step has ended."""
        return self._scratch_paths[path]

    def read_text(self, path: str) -> str:
        """Read a file that the step has written."""
        with open(self.path(path), encoding="utf-8", errors="surrogateescape") as file:
            return file.read()

    def write_text(self, path: str, text: str) -> None:
        with open(self.path(path), "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(text)

    def run_all(self) -> None:
        for command in self.step.commands:
            self.run(command)

    def run(self, command: Command) -> None:
        """Run a command, and fail the step unless it succeeds and writes its files."""
        self.accept(self.attempt(command))
        self.require(command)

    def attempt(
        self,
        command: Command,
        more_args: Sequence[str] = (),
        folder: str = "",
        environment: Mapping[str, str] = NOTHING,
    ) -> Result:
        """Run a command, here or on a worker. The caller decides what to do if it fails."""
        argv = (*command.argv, *more_args)
        coloured_argv = argv
        if self.colour:
            coloured_argv += self.step.colour_flags
        result = None
        if self.run_elsewhere:
            result = self.run_elsewhere(self, command.tool, coloured_argv)
        if result is None:
            with self.admit(0):
                result = self.spawn(coloured_argv, folder, environment)
        self.peak_rss = max(self.peak_rss, result.peak_rss)
        text = result.text
        if text and not text.endswith("\n"):
            text += "\n"
        return result._replace(argv=argv, text=text, environment=environment)

    def spawn(self, argv: Sequence[str], folder: str = "", environment: Mapping[str, str] = NOTHING) -> Result:
        """Run a process on this machine."""
        try:
            process = subprocess.Popen(
                [self._scratch_paths.get(word, word) for word in argv],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=os.path.join(self.config.workspace.root, folder),
                env={**self.config.environment, **environment, **processes.MARK},
            )
        except OSError as error:
            return Result(tuple(argv), _CANNOT_START, f"cannot run {argv[0]}: {error.strerror}\n", environment)
        assert process.stdout
        with process.stdout:
            text = read_within_limit(process.stdout)
        # Unlike Popen.wait, this also tells how much memory the process used.
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        for path, scratch_path in self._scratch_paths.items():
            text = text.replace(scratch_path, path)
        return Result(tuple(argv), process.returncode, text, environment, peak_rss=usage.ru_maxrss * 1024)

    def accept(self, result: Result, folder: str = "") -> None:
        """Keep what a command printed, and fail the step if the command failed."""
        self.messages += result.text
        if result.status == 0:
            return
        fix = self.pasteable(result.argv, folder, result.environment)
        if result.status in (-signal.SIGKILL, 128 + signal.SIGKILL) or CHILD_KILLED.search(result.text):
            fix = f"It most likely ran out of memory. Run fewer steps at once with -j, or set memory= lower.\n{fix}"
        raise self.failure(result.ending(), fix)

    def require(self, command: Command) -> None:
        """Fail the step if a command that reported success left out what it was asked to write."""
        for path in (*self.step.outputs, *self.step.temps):
            if path not in command.args:
                continue
            if not os.path.isfile(self.path(path)) or os.path.getsize(self.path(path)) == 0:
                program = os.path.basename(command.tool.argv[0])
                how = f"{program} exited with status 0 but wrote nothing to {self.config.roots.shown(path)}"
                raise self.failure(how, self.pasteable(command.argv))

    def failure(self, how: str, fix: str = "") -> AscendError:
        return AscendError(f"{self.step.title} failed for {self.config.soc.name}: {how}", fix=fix)

    def warn(self, message: str, fix: str = "", severity: str = "warning") -> None:
        self.messages += diagnostic(severity, message, fix=fix) + "\n"

    def pasteable(self, argv: Sequence[str], folder: str = "", environment: Mapping[str, str] = NOTHING) -> str:
        """Return one line of shell that does what the step did. Brackets keep it from changing the user's shell."""
        working_folder = os.path.normpath(os.path.join(self.config.workspace.root, folder))
        parts = [f"cd {shlex.quote(working_folder)}"]
        if assignments := self._assignments(environment):
            parts.append(f"export {' '.join(assignments)}")
        # Temporary files are gone, so the commands that wrote this one's inputs must run again too.
        all_argvs = [command.argv for command in self.step.commands]
        if tuple(argv) in all_argvs and not self.step.action.has_independent_commands:
            earlier_argvs = all_argvs[: all_argvs.index(tuple(argv))]
            parts += [shlex.join(earlier) for earlier in earlier_argvs]
        parts.append(shlex.join(argv))
        return f"To run it again:\n({' && '.join(parts)})"

    def _assignments(self, environment: Mapping[str, str]) -> list[str]:
        """Set the variables that a command had and the user's shell may lack."""
        assignments = []
        for name, value in {**self.config.environment, **environment}.items():
            inherited = os.environ.get(name)
            if name == "PWD" or (value == inherited and name not in self.config.compiler_variables):
                continue
            if inherited and value.endswith(f":{inherited}"):
                # A search path that only gained folders in front stays short.
                assignments.append(f'{name}={shlex.quote(value.removesuffix(inherited))}"${name}"')
            else:
                assignments.append(f"{name}={shlex.quote(value)}")
        return assignments
