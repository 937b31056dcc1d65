"""scons-ascend cache stats|prune|clear|verify"""

from __future__ import annotations

import argparse

from scons_ascend.cli import current_project, options
from scons_ascend.engine.cache import Cache
from scons_ascend.errors import AscendError
from scons_ascend.manifest.variables import read_variables

_BYTES_IN_MIB = 1 << 20
_SIZE_KEYS = ("size", "limit")
#: The table has longer words for these keys of the JSON.
_ROW_TITLES = {"damaged": "damaged and removed"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("stats", "prune", "clear", "verify"), help="what to do with the cache")
    options.add_words(parser, about="the variables cache_dir= and cache_size=, as for scons")


def run(arguments: argparse.Namespace) -> int:
    words = options.only_variables(arguments.words)
    variables = read_variables(words, current_project.root_or_current_folder(), {})
    cache = Cache(variables.cache_folder(), variables.cache_size, lambda text: None)
    counts = _carry_out(arguments.action, cache)
    if cache.problem:
        fix = "Run this as a user who may write there, or name another with cache_dir=."
        raise AscendError(cache.problem, fix=fix)

    files = list(cache.files())
    entries = [file for file in files if file.is_entry]
    figures = {
        **counts,
        "entries": len(entries),
        "size": sum(file.size for file in files),
        "limit": cache.limit,
    }
    if arguments.json:
        options.print_json({"folder": cache.folder, **figures})
    else:
        _print_table(cache.folder, figures)
    return 1 if counts.get("damaged") else 0


def _carry_out(action: str, cache: Cache) -> dict[str, int]:
    """Return the counts that the action adds to the output."""
    if action == "verify":
        checked, damaged = cache.verify()
        return {"checked": checked, "damaged": len(damaged)}
    if action == "clear":
        return {"removed": len(cache.prune(0))}
    if action == "prune":
        return {"removed": len(cache.prune(None))}
    return {}


def _print_table(folder: str, figures: dict[str, int]) -> None:
    rows = [("folder", folder)]
    for key, number in figures.items():
        text = str(number)
        if key in _SIZE_KEYS:
            text = f"{number / _BYTES_IN_MIB:,.1f} MiB"
        rows.append((_ROW_TITLES.get(key, key), text))
    options.print_table(rows)
