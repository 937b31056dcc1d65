"""Asking ``npu-smi`` which chip this machine has."""

from __future__ import annotations

import os
import re
import shutil

from scons_ascend.errors import AscendError
from scons_ascend.toolchain.catalog import Catalog
from scons_ascend.toolchain.identify import output_of


def detect_soc(catalog: Catalog) -> str | None:
    """Return a name that the catalog has for the chip, or None if there is no driver or no chip."""
    if not (program := shutil.which("npu-smi")) or not (shown := _chip_name(program, catalog)):
        return None
    # The driver gives full names, so an alias with the same spelling must not take one for another chip.
    full = next((name for name in (shown.lower(), f"ascend{shown.lower()}") if name in catalog.socs), shown)
    readings = (name for name in catalog.ambiguous.get(full, ()) if catalog.look_up(name) == catalog.socs.get(full))
    try:
        catalog.find(name := next(readings, full))
    except AscendError as error:
        fix = f"{error.fix}\nOr name the chip with soc=."
        raise AscendError(f"npu-smi shows the chip '{shown}', which no toolchain file knows", fix=fix) from None
    return name


def _chip_name(program: str, catalog: Catalog) -> str | None:
    def ask(*words: str) -> str:
        works, text = output_of([program, "info", *words], os.environ)
        return text if works else ""

    def field(name: str, text: str) -> str:
        match = re.search(rf"^\s*{name}[ \t]*:[ \t]*(?!N/?A\b)(\S+)", text, re.MULTILINE)
        return match[1] if match else ""

    card = field("NPU ID", ask("-l")) or "0"
    board = ask("-t", "board", "-i", card)
    if not field("Chip Name", board):
        board = ask("-t", "board", "-i", card, "-c", "0")
    # Newer chips split their name over two fields.
    if name := "_".join(filter(None, (field("Chip Name", board), field("NPU Name", board)))):
        return name
    words = re.findall(r"^\|\s*\d+\s+(\w[\w-]*)", ask(), re.MULTILINE)
    return next((word for word in words if {word.lower(), "ascend" + word.lower()} & catalog.socs.keys()), None)
