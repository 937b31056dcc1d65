"""scons-ascend watch [variable=value ...] [target ...]"""

from __future__ import annotations

import argparse
import os
import signal
import time
from importlib.util import find_spec
from typing import NoReturn

from scons_ascend.cli import current_project
from scons_ascend.cli.scons_process import scons_environment
from scons_ascend.cli.watching.build_process import build_process
from scons_ascend.cli.watching.watched_paths import WatchedPaths
from scons_ascend.errors import AscendError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("words", nargs="*", metavar="WORD", help="variable=value words and targets, as for scons")
    parser.add_argument("-j", "--jobs", type=int, metavar="N", help="run this many steps at once")
    parser.add_argument("-k", "--keep-going", action="store_true", help="go on after a step has failed")


def run(arguments: argparse.Namespace) -> NoReturn:
    root = current_project.require_root()
    if not find_spec("watchfiles"):
        raise AscendError("'watch' needs the package watchfiles", fix="Run: pip install watchfiles")
    from scons_ascend.cli.watching.events import wait_for_changes

    # These now end the command as Ctrl-C does, so that its build is ended too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)

    watched = WatchedPaths(root)
    is_first = True
    while True:
        with build_process(root, _scons_arguments(arguments), scons_environment()) as process:
            if not is_first:
                _say(_describe(wait_for_changes(watched, root), root))
            is_first = False
            began_at = time.time_ns()
            outcome = process.build()
        seconds = (time.time_ns() - began_at) / 1e9
        watched.follow(outcome.looked_at, began_at, has_failed=outcome.status != 0)
        ending = "succeeded" if outcome.status == 0 else "FAILED"
        _say(f"the build {ending} after {seconds:.1f} s; waiting for a change (Ctrl-C ends)")


def _scons_arguments(arguments: argparse.Namespace) -> list[str]:
    options = ["-Q"]
    if arguments.jobs is not None:
        options.append(f"--jobs={arguments.jobs}")
    if arguments.keep_going:
        options.append("--keep-going")
    return [*options, *arguments.words]


def _describe(changes: list[str], root: str) -> str:
    """Name a file if there is one, as a folder changes only through its files."""
    files = [path for path in changes if not os.path.isdir(path)]
    if not files:
        return f"the files in {os.path.relpath(changes[0], root)}/ changed"
    first = os.path.relpath(files[0], root)
    if len(files) == 1:
        return f"{first} changed"
    return f"{first} and {len(files) - 1} more changed"


def _say(text: str) -> None:
    print(f"watch: {text}", flush=True)
