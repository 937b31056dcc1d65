"""The report as one HTML file. What users named enters it as JSON alone, and the script shows it as text."""

from __future__ import annotations

import base64
import hashlib
import json
from pathlib import Path
from typing import Any

from scons_ascend.formats.placeholders import fill_text

_ASSETS = Path(__file__).with_name("assets")


def page(facts: dict[str, Any], trace: dict[str, Any]) -> str:
    html, style, script = ((_ASSETS / f"report.{end}").read_text("utf-8") for end in ("html", "css", "js"))
    data = json.dumps({**facts, "trace": trace}, separators=(",", ":")).replace("<", "\\u003c")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return fill_text(html, {"style": style, "script": script, "script_hash": script_hash, "data": data})
