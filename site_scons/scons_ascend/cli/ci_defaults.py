"""What CI jobs use unless the manifest says otherwise."""

from __future__ import annotations

from pathlib import Path

import yaml

from scons_ascend.formats.placeholders import fill_text

TEMPLATES = Path(__file__).with_name("ci")
DEFAULTS = yaml.safe_load((TEMPLATES / "defaults.yaml").read_text("utf-8"))


def image_for(system: str, line: str) -> str:
    chips = DEFAULTS["chips"]
    return fill_text(DEFAULTS["images"][system.lower()], {"chip": chips.get(line.lower(), next(iter(chips.values())))})
