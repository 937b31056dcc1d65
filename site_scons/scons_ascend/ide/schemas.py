"""JSON Schemas for manifests and toolchain files, from the shapes that read them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from scons_ascend.manifest.keys import manifest_type
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain.reader import TOOLCHAIN

Schema = Mapping[str, Any]
#: A part that is shorter than this is not worth a reference.
_SHORT = 120


def schemas() -> dict[str, dict[str, Any]]:
    return {
        "manifest": _document("manifest", manifest_type(KINDS.values()).schema),
        "toolchain": _document("toolchain", TOOLCHAIN.schema),
    }


def _with_parts(schema: Schema, change: Callable[[Schema], Schema]) -> dict[str, Any]:
    changed = dict(schema)
    for key, value in schema.items():
        if key in ("items", "additionalProperties", "propertyNames") and isinstance(value, Mapping):
            changed[key] = change(value)
        elif key == "anyOf":
            changed[key] = list(map(change, value))
        elif key == "properties":
            changed[key] = {name: change(part) for name, part in value.items()}
    return changed


def _document(name: str, schema: Schema) -> dict[str, Any]:
    """The settings recur at every level, so each part that recurs is written once."""
    uses: Counter[str] = Counter()
    numbers: dict[str, int] = {}
    definitions: dict[str, Schema] = {}

    def count(part: Schema) -> Schema:
        uses[text := json.dumps(part)] += 1
        return _with_parts(part, count) if uses[text] == 1 else part

    def share(part: Schema) -> Schema:
        if uses[text := json.dumps(part)] == 1 or len(text) < _SHORT:
            return _with_parts(part, share)
        if text not in numbers:
            numbers[text] = len(numbers)
            definitions[f"part{numbers[text]}"] = _with_parts(part, share)
        return {"$ref": f"#/$defs/part{numbers[text]}"}

    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": f"scons-ascend {name}"}
    return {**head, **share(count(schema)), "$defs": definitions}
