"""The entry point of ``scons-ascend``. Each command is a module with ``add_arguments`` and ``run``."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from scons_ascend import __version__
from scons_ascend.errors import AscendError

_COMMANDS = {
    "init": "write a working project",
    "doctor": "show what was found and why, and test the toolkit",
    "socs": "list the chips",
    "inspect": "read device images, bare or inside a host library",
    "affected": "list the targets that a change to some files rebuilds",
    "why": "show the chain from a file to a target",
    "graph": "print the build graph as DOT, Mermaid or JSON",
    "report": "write an HTML page and a trace of the last build",
    "matrix": "list the CI jobs, with a cache key for each",
    "cache": "show, prune, clear or verify the cache",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    top = argparse.ArgumentParser(prog="scons-ascend", description="Tools around a scons-ascend build.")
    top.add_argument("--version", action="version", version=f"scons-ascend {__version__}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")
    parsers = {name: commands.add_parser(name, help=text, description=text) for name, text in _COMMANDS.items()}
    name = top.parse_args(words[:1]).command
    module = importlib.import_module(f"scons_ascend.cli.commands.{name}")
    module.add_arguments(parsers[name])
    try:
        status: int = module.run(parsers[name].parse_intermixed_args(words[1:]))
        sys.stdout.flush()
    except AscendError as error:
        print(error, file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except OSError as error:
        print(AscendError(f"{error.filename}: {error.strerror}" if error.filename else str(error)), file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return status


if __name__ == "__main__":
    sys.exit(main())
