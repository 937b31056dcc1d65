"""The entry point of ``scons-ascend``. Each command is a module with ``add_arguments`` and ``run``."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from scons_ascend import __version__
from scons_ascend.errors import AscendError

COMMANDS = {
    "init": "write a working project",
    "watch": "build, and build again after each change",
    "doctor": "show what was found and why, and test the toolkit",
    "run": "build a program and run it, also under a debugger or a profiler",
    "socs": "list the chips",
    "inspect": "read device images, bare or inside a host library, and operator packages",
    "repair": "make a wheel manylinux with auditwheel",
    "affected": "list the targets that a change to some files rebuilds",
    "why": "show the chain from a file to a target",
    "graph": "print the build graph as DOT, Mermaid or JSON",
    "report": "write an HTML page and a trace of the last build",
    "matrix": "list the CI jobs, with a cache key for each",
    "cache": "show, prune, clear or verify the cache",
}

_STATUS_ERROR = 2
# A shell gives these two statuses to a program that SIGINT or SIGPIPE has ended.
_STATUS_INTERRUPTED = 130
_STATUS_BROKEN_PIPE = 141


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
    try:
        status = _run_command(list(argv))
        sys.stdout.flush()
    except AscendError as error:
        print(error, file=sys.stderr)
        return _STATUS_ERROR
    except BrokenPipeError:
        # Python flushes stdout again when it exits, and that must not fail too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _STATUS_BROKEN_PIPE
    except OSError as error:
        print(AscendError(_describe(error)), file=sys.stderr)
        return _STATUS_ERROR
    except KeyboardInterrupt:
        return _STATUS_INTERRUPTED
    return status


def _run_command(words: list[str]) -> int:
    description = "Tools around a scons-ascend build."
    main_parser = argparse.ArgumentParser(prog="scons-ascend", description=description)
    main_parser.add_argument("--version", action="version", version=f"scons-ascend {__version__}")
    commands = main_parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {}
    for name, purpose in COMMANDS.items():
        parsers[name] = commands.add_parser(name, help=purpose, description=purpose)

    # The first word is parsed alone, so that only the module of that command has to be imported.
    command = main_parser.parse_args(words[:1]).command
    module = importlib.import_module(f"scons_ascend.cli.commands.{command}")
    module.add_arguments(parsers[command])
    own_words = words[1:]
    passed_on: list[str] = []
    if getattr(module, "PASSES_WORDS_ON", False) and "--" in words:
        end = words.index("--")
        own_words, passed_on = words[1:end], words[end + 1 :]
    arguments = parsers[command].parse_intermixed_args(own_words, argparse.Namespace(passed_on=passed_on))
    status: int = module.run(arguments)
    return status


def _describe(error: OSError) -> str:
    if error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)


if __name__ == "__main__":
    sys.exit(main())
