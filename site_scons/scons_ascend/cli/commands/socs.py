"""scons-ascend socs"""

from __future__ import annotations

import argparse
from typing import Any

from scons_ascend.cli import current_project, options
from scons_ascend.model import Soc
from scons_ascend.toolchain.catalog import Catalog

add_arguments = options.add_words


def run(arguments: argparse.Namespace) -> int:
    words = options.only_variables(arguments.words)
    root = current_project.root_or_current_folder()
    catalog = current_project.open_workspace(root, words).catalog()
    socs = [_describe(soc, catalog) for soc in catalog.socs.values()]
    if arguments.json:
        options.print_json({"socs": socs})
        return 0
    rows = [("SoC", "Line", "Family", "Architecture", "Also called")]
    for soc in socs:
        architectures = " ".join(soc["arch"].values()) or "-"
        aliases = " ".join(soc["aliases"])
        rows.append((soc["name"], soc["line"], soc["family"], architectures, aliases))
    options.print_table(rows)
    return 0


def _describe(soc: Soc, catalog: Catalog) -> dict[str, Any]:
    toolchain = catalog.toolchain_of(soc)
    other_names = {**catalog.aliases, **catalog.synonyms}
    return {
        "name": soc.spelling,
        "line": soc.line,
        "family": soc.family,
        "arch": {name: core.arch for name, core in toolchain.cores.items() if core.arch},
        "types": list(toolchain.types),
        "aliases": [name for name, meaning in other_names.items() if meaning == soc.name],
    }
