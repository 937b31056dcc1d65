"""What CI jobs use unless the manifest says otherwise. ci/defaults.yaml has the values."""

from __future__ import annotations

from pathlib import Path

import yaml

from scons_ascend.formats.placeholders import fill_text

TEMPLATES = Path(__file__).with_name("ci")
_DEFAULTS = yaml.safe_load((TEMPLATES / "defaults.yaml").read_text("utf-8"))

AXES: dict[str, list[str]] = _DEFAULTS["axes"]
SOCS: list[str] = _DEFAULTS["socs"]
#: The runner for each value of the axis 'arch'.
RUNNERS: dict[str, str] = _DEFAULTS["runners"]
#: The image for each value of the axis 'os', with a placeholder for the chip.
IMAGES: dict[str, str] = _DEFAULTS["images"]
_CHIPS: dict[str, str] = _DEFAULTS["chips"]


def image_for(system: str, product_line: str) -> str:
    first_chip = next(iter(_CHIPS.values()))
    chip = _CHIPS.get(product_line.lower(), first_chip)
    return fill_text(IMAGES[system.lower()], {"chip": chip})
