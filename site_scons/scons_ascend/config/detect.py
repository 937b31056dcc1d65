"""Asking ``npu-smi`` which chip this machine has."""

from __future__ import annotations

import os
import re
import shutil

from scons_ascend.config.catalog import Catalog
from scons_ascend.config.tools import output_of


def detect_soc(catalog: Catalog) -> str | None:
    """Return the chip's name, known to the catalog if possible, or None if there is no driver or no chip."""
    if not (program := shutil.which("npu-smi")):
        return None

    def ask(*words: str) -> str:
        works, text = output_of([program, "info", *words], os.environ)
        return text if works else ""

    def field(name: str, text: str) -> str:
        match = re.search(rf"^\s*{name}\s*:\s*(\S+)", text, re.MULTILINE)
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
