"""scons-ascend run [--under COMMAND] PROGRAM [variable=value ...] [-- ARGUMENT ...]"""

from __future__ import annotations

import argparse
import glob
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Mapping
from typing import NoReturn

from scons_ascend.cli import current_project, options
from scons_ascend.cli.target_build import build_target
from scons_ascend.errors import AscendError

#: The words after '--' are not parsed. They come as ``arguments.passed_on``.
PASSES_WORDS_ON = True


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--under COMMAND] PROGRAM [variable=value ...] [-- ARGUMENT ...]"
    parser.add_argument("--under", metavar="COMMAND", help="start it through this, such as gdb or 'msprof op'")
    parser.add_argument("words", nargs="*", metavar="PROGRAM", help="its name, and variable=value words as for scons")


def run(arguments: argparse.Namespace) -> int:
    words, names = options.split_words(arguments.words)
    if len(names) != 1:
        fix = "The program's own arguments go after '--', as in: scons-ascend run demo soc=host -- input.bin"
        raise AscendError("'run' takes the name of one program", fix=fix)
    (name,) = names
    wrapper = [] if arguments.under is None else _split_command(arguments.under)

    # Standard output is the program's alone.
    built = build_target(current_project.require_root(), "program", name, words, output=sys.stderr)
    if built.skipped:
        raise AscendError(f"'{name}' {built.why_skipped}", fix="Choose a SoC and options for which it is built.")
    variables = {**os.environ, **built.variables}
    if wrapper:
        wrapper[0] = _find_tool(wrapper[0], variables)
    _become([*wrapper, built.path, *arguments.passed_on], variables)


def _split_command(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise AscendError(f"cannot split --under into words: {error}") from None
    if not words:
        raise AscendError("--under names no command", fix="Write it like --under gdb.")
    # gdb would otherwise take the program's first argument for a core file.
    if os.path.basename(words[0]) == "gdb" and "--args" not in words:
        words.append("--args")
    return words


def _find_tool(name: str, variables: Mapping[str, str]) -> str:
    """A toolkit keeps some of its programs in folders of their own."""
    folders = os.get_exec_path(variables)
    if toolkit := variables.get("ASCEND_HOME_PATH"):
        folders += sorted(glob.glob(f"{glob.escape(toolkit)}/tools/*/bin"))
    path = shutil.which(name, path=os.pathsep.join(folders))
    if path is None:
        raise AscendError(f"'{name}' is neither on PATH nor in the toolkit", fix="Install it, or give its path.")
    return path


def _become(argv: list[str], variables: Mapping[str, str]) -> NoReturn:
    """Replace this process, so that the terminal, the signals and the exit status are the program's own."""
    # Python ignores these two, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    os.execve(argv[0], argv, variables)
