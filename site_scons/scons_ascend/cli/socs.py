"""scons-ascend socs"""

from __future__ import annotations

import argparse

from scons_ascend.cli import common

add_arguments = common.add_words


def run(arguments: argparse.Namespace) -> int:
    catalog = common.open_workspace(common.only_variables(arguments.words)).catalog()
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
        common.print_json({"socs": socs})
        return 0
    rows = [("SoC", "Line", "Family", "Architecture", "Also called")]
    for soc, facts in zip(catalog.socs.values(), socs, strict=True):
        arches = " ".join(core.arch for core in catalog.toolchains[soc.family].cores.values()).strip()
        rows.append((soc.spelling, soc.line, soc.family, arches or "-", " ".join(facts["aliases"])))
    common.print_table(rows)
    return 0
