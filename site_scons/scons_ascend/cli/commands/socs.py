"""scons-ascend socs"""

from __future__ import annotations

import argparse

from scons_ascend.cli import options

add_arguments = options.add_words


def run(arguments: argparse.Namespace) -> int:
    catalog = options.open_workspace(options.only_variables(arguments.words)).catalog()
    names = {**catalog.aliases, **catalog.synonyms}
    socs = [
        {
            "name": soc.spelling,
            "line": soc.line,
            "family": soc.family,
            "arch": {name: core.arch for name, core in catalog.toolchains[soc.family].cores.items() if core.arch},
            "types": list(catalog.toolchains[soc.family].types),
            "aliases": [alias for alias, meaning in names.items() if meaning == soc.name],
        }
        for soc in catalog.socs.values()
    ]
    if arguments.json:
        options.print_json({"socs": socs})
        return 0
    rows = [("SoC", "Line", "Family", "Architecture", "Also called")]
    for soc, facts in zip(catalog.socs.values(), socs, strict=True):
        arches = " ".join(core.arch for core in catalog.toolchains[soc.family].cores.values()).strip()
        rows.append((soc.spelling, soc.line, soc.family, arches or "-", " ".join(facts["aliases"])))
    options.print_table(rows)
    return 0
