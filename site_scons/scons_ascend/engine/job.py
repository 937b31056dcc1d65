"""One attempt at a step. It writes into a scratch folder, so that nothing half-written has an output's name."""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from scons_ascend.errors import AscendError, diagnostic
from scons_ascend.model import NOTHING, Command, Step, Tool
from scons_ascend.workspace.configuration import Configuration

CHILD_KILLED = re.compile(r"Killed signal terminated|unable to execute command: Killed|out of memory", re.IGNORECASE)


class Result(NamedTuple):
    argv: tuple[str, ...]
    #: The exit status, or minus the number of the signal that ended it.
    status: int
    text: str
    #: The variables that this command had beside those of every step.
    environment: Mapping[str, str] = NOTHING


class Job:
    def __init__(self, step: Step, config: Configuration, scratch: str, colour: bool) -> None:
        self.step = step
        self.config = config
        self.colour = colour
        #: What the tools printed, and any warnings about their outputs.
        self.messages = ""
        self.peak_rss = 0
        #: Files that the step wrote in place, besides its outputs.
        self.also_wrote: list[str] = []
        self.written = (*step.outputs, *step.temps)
        #: Runs a command on another machine and returns its status and text, or returns None to leave it to this one.
        self.elsewhere: Callable[[Job, Tool, Sequence[str]], tuple[int, str] | None] | None = None
        #: Waits until this machine has room for a process of some size; 0 stands for the step's usual size.
        self.admit: Callable[[int], AbstractContextManager[None]] = lambda _: nullcontext()
        self._scratch = {path: f"{scratch}/{os.path.basename(path)}" for path in self.written}

    def path(self, path: str) -> str:
        """Return where one of the step's outputs or temporary files is, for now."""
        return self._scratch[path]

    def attempt(
        self, command: Command, more: Sequence[str] = (), folder: str = "", environment: Mapping[str, str] = NOTHING
    ) -> Result:
        argv = (*command.argv, *more)
        colour = self.step.detail.get("colour", ()) if self.colour else ()
        if self.elsewhere and (reply := self.elsewhere(self, command.tool, (*argv, *colour))):
            return Result(argv, reply[0], _whole_lines(reply[1]), environment)
        with self.admit(0):
            result, peak_rss = self.spawn((*argv, *colour), folder, environment)
        self.peak_rss = max(self.peak_rss, peak_rss)
        return result._replace(argv=argv)

    def spawn(
        self, argv: Sequence[str], folder: str = "", environment: Mapping[str, str] = NOTHING
    ) -> tuple[Result, int]:
        """Run a process on this machine, and return its peak memory too."""
        try:
            process = subprocess.Popen(
                [self._scratch.get(word, word) for word in argv],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=os.path.join(self.config.workspace.root, folder),
                env={**self.config.environment, **environment},
            )
        except OSError as error:
            return Result(tuple(argv), 127, f"cannot run {argv[0]}: {error.strerror}\n", environment), 0
        assert process.stdout
        with process.stdout:
            text = process.stdout.read().decode("utf-8", "backslashreplace")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        for path, scratch in self._scratch.items() if text else ():
            text = text.replace(scratch, path)
        return Result(tuple(argv), process.returncode, _whole_lines(text), environment), usage.ru_maxrss * 1024

    def accept(self, result: Result, folder: str = "") -> None:
        """Keep what a command printed, and fail the step if the command failed."""
        self.messages += result.text
        if result.status == 0:
            return
        program = os.path.basename(result.argv[0])
        how, hint = f"{program} exited with status {result.status}", ""
        if result.status < 0:
            how = f"{program} was killed by signal {-result.status} ({signal.strsignal(-result.status)})"
        if result.status in (-signal.SIGKILL, 128 + signal.SIGKILL) or CHILD_KILLED.search(result.text):
            hint = "It most likely ran out of memory. Run fewer steps at once with -j, or set memory= lower.\n"
        raise self.failure(how, hint + self.pasteable(result.argv, folder, result.environment))

    def run_all(self) -> None:
        for command in self.step.commands:
            self.accept(self.attempt(command))
            self.require(command)

    def require(self, command: Command) -> None:
        """Fail the step if a command that reported success left out what it was asked to write."""
        for path in (word for word in command.args if word in self._scratch and not word.endswith(".d")):
            if not os.path.isfile(self.path(path)) or not os.path.getsize(self.path(path)):
                program = os.path.basename(command.tool.argv[0])
                how = f"{program} exited with status 0 but wrote nothing to {self.config.roots.shown(path)}"
                raise self.failure(how, self.pasteable(command.argv))

    def failure(self, how: str, fix: str = "") -> AscendError:
        return AscendError(f"{self.step.kind} {self.step.label} failed for {self.config.soc.name}: {how}", fix=fix)

    def warn(self, message: str, fix: str = "", severity: str = "warning") -> None:
        self.messages += diagnostic(severity, message, fix=fix) + "\n"

    def pasteable(self, argv: Sequence[str], folder: str = "", environment: Mapping[str, str] = NOTHING) -> str:
        """Return one line of shell that does what the step did. Brackets keep it from changing the user's shell."""
        variables = {**self.config.environment, **environment}
        changed = (n for n in variables if variables[n] != os.environ.get(n) or n in self.config.compiler_variables)
        exports = [_assignment(name, variables[name]) for name in changed if name != "PWD"]
        # Temporary files are gone, so the commands that wrote this one's inputs must run again too.
        commands = [command.argv for command in self.step.commands]
        earlier = (
            commands[: commands.index(tuple(argv))] if tuple(argv) in commands and self.step.kind != "scan" else []
        )
        parts = [
            f"cd {shlex.quote(os.path.normpath(os.path.join(self.config.workspace.root, folder)))}",
            *([f"export {' '.join(exports)}"] if exports else []),
            *map(shlex.join, (*earlier, argv)),
        ]
        return f"To run it again:\n({' && '.join(parts)})"


def _whole_lines(text: str) -> str:
    return text if not text or text.endswith("\n") else text + "\n"


def _assignment(name: str, value: str) -> str:
    """Set a variable. A search path that only gained folders in front stays short."""
    old = os.environ.get(name)
    if old and value.endswith(f":{old}"):
        return f'{name}={shlex.quote(value.removesuffix(old))}"${name}"'
    return f"{name}={shlex.quote(value)}"
