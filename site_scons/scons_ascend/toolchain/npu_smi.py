"""Asking ``npu-smi`` which chip this machine has."""

from __future__ import annotations

import os
import re
import shutil

from scons_ascend.errors import AscendError
from scons_ascend.toolchain.catalog import Catalog, full_names
from scons_ascend.toolchain.identify import output_of


def detect_soc(catalog: Catalog) -> str | None:
    """Return a name that the catalog has for the chip, or None if there is no driver or no chip."""
    program = shutil.which("npu-smi")
    if not program:
        return None
    shown = _name_on_board(program) or _name_in_table(program, catalog)
    if not shown:
        return None
    # The driver shows a SoC's own name, so that goes before an alias with the same spelling.
    name = _own_name(shown, catalog) or shown
    name = _unambiguous(name, catalog)
    try:
        catalog.find(name)
    except AscendError as error:
        message = f"npu-smi shows the chip '{shown}', which no toolchain file knows"
        raise AscendError(message, fix=f"{error.fix}\nOr name the chip with soc=.") from None
    return name


def _own_name(text: str, catalog: Catalog) -> str | None:
    """Return the SoC name that a text spells. Aliases and synonyms do not count."""
    for name in full_names(text):
        if name in catalog.socs:
            return name
    return None


def _unambiguous(name: str, catalog: Catalog) -> str:
    """If the catalog refuses a SoC's name as ambiguous, return the name that it offers for it."""
    for choice in catalog.ambiguous.get(name, ()):
        if catalog.look_up(choice) == catalog.socs.get(name):
            return choice
    return name


def _name_on_board(program: str) -> str:
    """Return the chip's name from the details of the first card, or nothing."""
    card = _field("NPU ID", _info(program, "-l")) or "0"
    board = _info(program, "-t", "board", "-i", card)
    if not _field("Chip Name", board):
        board = _info(program, "-t", "board", "-i", card, "-c", "0")
    chip_name = _field("Chip Name", board)
    npu_name = _field("NPU Name", board)
    if chip_name and npu_name:
        # Newer chips split their name over the two fields.
        return f"{chip_name}_{npu_name}"
    return chip_name or npu_name


def _name_in_table(program: str, catalog: Catalog) -> str:
    """Return the first known chip in the table of all cards, or nothing."""
    # A row starts with a bar, the card's number and the chip's name.
    names: list[str] = re.findall(r"^\|\s*\d+\s+(\w[\w-]*)", _info(program), re.MULTILINE)
    for name in names:
        if _own_name(name, catalog):
            return name
    return ""


def _info(program: str, *arguments: str) -> str:
    """Return what 'npu-smi info' prints, or nothing if it fails."""
    output = output_of([program, "info", *arguments], os.environ)
    return output.text if output.succeeded else ""


def _field(name: str, text: str) -> str:
    """Return the value of a line 'name : value', or nothing if it is missing or 'NA'."""
    match = re.search(rf"^\s*{name}[ \t]*:[ \t]*(?!N/?A\b)(?P<value>\S+)", text, re.MULTILINE)
    return match["value"] if match else ""
