"""The report as one HTML file.

Names from the project enter the page only as JSON, and its script shows them as text.
"""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from scons_ascend.formats.placeholders import fill_text
from scons_ascend.query.drawing import Drawing

_ASSETS = Path(__file__).with_name("assets")


def report_page(figures: dict[str, Any], drawing: Drawing, trace: dict[str, Any]) -> str:
    script = _read_asset("report.js")
    data = json.dumps({**figures, "graph": drawing, "trace": trace}, separators=(",", ":"))
    values = {
        "style": _read_asset("report.css"),
        "script": script,
        # The page's security policy lets only the script with this hash run.
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # A '<' in a name could end the element that holds the data.
        "data": data.replace("<", "\\u003c"),
    }
    return fill_text(_read_asset("report.html"), values)


def _read_asset(name: str) -> str:
    return (_ASSETS / name).read_text("utf-8")
