"""scons-ascend cache stats|prune|clear|verify"""

from __future__ import annotations

import argparse
import os

from scons_ascend.cli import options
from scons_ascend.engine.cache import Cache
from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import read_variables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("stats", "prune", "clear", "verify"))
    options.add_words(parser, about="cache_dir= and cache_size=, as for scons")


def run(arguments: argparse.Namespace) -> int:
    variables = read_variables(options.only_variables(arguments.words), options.find_root() or os.getcwd(), {})
    cache = Cache(variables.cache_folder(), variables.cache_size, lambda text: None)
    facts: dict[str, object] = {"folder": cache.folder}
    damaged: list[str] = []
    if arguments.action == "verify":
        facts["checked"], damaged = cache.verify()
        facts["damaged and removed"] = len(damaged)
    elif arguments.action != "stats":
        facts["removed"] = len(cache.prune(0 if arguments.action == "clear" else None))
    if cache.problem:
        raise AscendError(cache.problem, fix="Run this as a user who may write there, or name another with cache_dir=.")
    files = list(cache.files())
    facts["entries"] = sum(file.is_entry for file in files)
    sizes = {"size": sum(file.size for file in files), "limit": cache.limit}
    if arguments.json:
        options.print_json({key.partition(" ")[0]: value for key, value in {**facts, **sizes}.items()})
    else:
        facts.update({key: f"{size / (1 << 20):,.1f} MiB" for key, size in sizes.items()})
        options.print_table([(key, str(value)) for key, value in facts.items()])
    return int(bool(damaged))
