"""Asking ``npu-smi`` which chip this machine has."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import time
from functools import cache
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.toolchain.catalog import Catalog, full_names

#: The seconds that all questions together may take. A sound driver answers each in a second or two.
TIME_LIMIT_SECONDS = 10
_MAX_ERROR_LINES = 5


class Detection(NamedTuple):
    #: A name that the catalog has for the chip. It is empty if there is no driver or no chip.
    name: str = ""
    #: What went wrong with npu-smi, in its own words.
    trouble: str = ""


class _Sighting(NamedTuple):
    #: The chip's name as the driver spells it. The table of all cards may give several candidates.
    names: tuple[str, ...] = ()
    trouble: str = ""


def detect_soc(catalog: Catalog) -> Detection:
    program = shutil.which("npu-smi")
    if not program:
        return Detection()
    sighting = _look_once(program)
    if not sighting.names:
        return Detection(trouble=sighting.trouble)
    known = [name for name in sighting.names if catalog.look_up(name)]
    shown, *_ = known or sighting.names
    return Detection(_name_in_catalog(shown, catalog))


def _name_in_catalog(shown: str, catalog: Catalog) -> str:
    # The driver shows a SoC's own name, so that goes before an alias with the same spelling.
    name = _own_name(shown, catalog) or shown
    name = _unambiguous(name, catalog)
    if readings := catalog.other_readings(name):
        message = f"npu-smi shows only '{shown}', which chips of several generations are called"
        raise AscendError(message, fix=f"Name the chip with soc=.\n{readings}")
    if not catalog.look_up(name):
        message = f"npu-smi shows the chip '{shown}', which no toolchain file knows"
        raise AscendError(message, fix=f"{catalog.fix_for_unknown(shown)}\nOr name the chip with soc=.")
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


@cache
def _look_once(program: str) -> _Sighting:
    driver = _Driver(program)
    try:
        return _Sighting(_chip_names(driver), driver.trouble)
    except subprocess.TimeoutExpired:
        return _Sighting(trouble=f"{program} gave no answer within {TIME_LIMIT_SECONDS} s.")


def _chip_names(driver: _Driver) -> tuple[str, ...]:
    cards = driver.info("-l")
    if driver.trouble:
        # It cannot reach the driver, so every other question would fail in the same way.
        return ()
    if name := _name_on_board(driver, card=_field("NPU ID", cards) or "0"):
        return (name,)
    # A row starts with a bar, the card's number and the chip's name. Other rows have a plain number there.
    words = re.findall(r"^\|\s*\d+\s+(\w[\w-]*)", driver.info(), re.MULTILINE)
    return tuple(word for word in words if len(word) > 2)


def _name_on_board(driver: _Driver, card: str) -> str:
    """Return the chip's name from the details of a card, or nothing."""
    board = driver.info("-t", "board", "-i", card)
    if not _field("Chip Name", board):
        board = driver.info("-t", "board", "-i", card, "-c", "0")
    chip_name = _field("Chip Name", board)
    npu_name = _field("NPU Name", board)
    if chip_name and npu_name:
        # Newer chips split their name over the two fields.
        return f"{chip_name}_{npu_name}"
    return chip_name or npu_name


class _Driver:
    """Runs npu-smi, within one time limit for all its runs."""

    def __init__(self, program: str) -> None:
        self._program = program
        self._deadline = time.monotonic() + TIME_LIMIT_SECONDS
        #: What the last run that failed has said.
        self.trouble = ""

    def info(self, *arguments: str) -> str:
        """Return what 'npu-smi info' prints, or nothing if it fails."""
        command = " ".join(("npu-smi", "info", *arguments))
        try:
            done = subprocess.run(
                [self._program, "info", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env={**os.environ, "LC_ALL": "C"},
                errors="replace",
                timeout=self._deadline - time.monotonic(),
            )
        except OSError as error:
            self.trouble = f"'{command}' could not start: {error.strerror}"
            return ""
        if done.returncode == 0:
            return done.stdout
        lines = done.stdout.strip().splitlines()[:_MAX_ERROR_LINES]
        self.trouble = "\n  ".join([f"'{command}' failed with status {done.returncode}.", *lines])
        return ""


def _field(name: str, text: str) -> str:
    """Return the value of a line 'name : value', or nothing if it is missing or 'NA'."""
    match = re.search(rf"^\s*{name}[ \t]*:[ \t]*(?!N/?A\b)(?P<value>\S+)", text, re.MULTILINE)
    return match["value"] if match else ""
