"""How a task calls scons, so that it builds what the 'scons ide' call would have built."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scons_ascend.ide.view import view_of
from scons_ascend.manifest.variables import HELP, words_for_the_tool
from scons_ascend.workspace.configuration import Configuration

#: Our variables that are about one run, or about the editor alone.
_NOT_IN_TASKS = ("core", "variant", "explain", "verbose", "cache", "result_file")
#: What a build takes from the shell. The editor may have been started without it.
_SHELL_VARIABLES = ("PATH", "PYTHONPATH", "SCONS_ASCEND_CACHE_DIR")


class TypedCommand(NamedTuple):
    """The command line of 'scons ide'."""

    #: The files that --file names.
    sconstructs: Sequence[str]
    #: The name and the value of each ``name=value`` word, in order.
    words: Sequence[tuple[str, str]]
    #: What the names of our variables start with in this project.
    variable_prefix: str


class SconsCall:
    def __init__(self, configs: Sequence[Configuration], typed: TypedCommand) -> None:
        self._typed = typed
        self._variables = _our_variables(configs, typed)
        self.environment = _environment(configs[0])

    def arguments(self, targets: Sequence[str], variables: Mapping[str, str]) -> list[str]:
        """Return the arguments for Python. ``variables`` are ours, and replace those of the view."""
        arguments = ["-m", "SCons", "-Q"]
        for file in self._typed.sconstructs:
            arguments.append(f"--file={file}")
        arguments += _projects_words(self._typed)
        for name, value in {**self._variables, **variables}.items():
            arguments.append(f"{self._typed.variable_prefix}{name}={value}")
        return [*arguments, *targets]


def _our_variables(configs: Sequence[Configuration], typed: TypedCommand) -> dict[str, str]:
    """Return the variables that every task gets, by their names without a prefix."""
    given = words_for_the_tool(dict(typed.words), typed.variable_prefix)
    variables = {}
    for name, value in {**given, **view_of(configs)}.items():
        if value and name in HELP and name not in _NOT_IN_TASKS:
            variables[name] = value
    return variables


def _projects_words(typed: TypedCommand) -> list[str]:
    """Return the words that set none of our variables, as they were typed."""
    words = []
    for name, value in typed.words:
        without_prefix = words_for_the_tool({name: value}, typed.variable_prefix)
        if without_prefix.keys().isdisjoint(HELP):
            words.append(f"{name}={value}")
    return words


def _environment(config: Configuration) -> dict[str, str]:
    environment = {}
    for name in _SHELL_VARIABLES:
        if os.environ.get(name):
            environment[name] = os.environ[name]
    return {**environment, **config.compiler_variables}
