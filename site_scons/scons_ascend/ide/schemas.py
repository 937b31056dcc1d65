"""JSON Schemas for manifests and toolchain files, from the value types that read them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from scons_ascend.manifest.keys import manifest_type
from scons_ascend.rules.registry import KINDS
from scons_ascend.toolchain.reader import TOOLCHAIN

Schema = Mapping[str, Any]
#: A part whose JSON text is shorter than this is not worth a reference.
_MIN_SHARED_LENGTH = 120
_KEYWORDS_WITH_ONE_PART = ("items", "additionalProperties", "propertyNames")


def schemas() -> dict[str, dict[str, Any]]:
    return {
        "manifest": _document("manifest", manifest_type(KINDS.values()).schema),
        "toolchain": _document("toolchain", TOOLCHAIN.schema),
    }


def _document(name: str, schema: Schema) -> dict[str, Any]:
    shared_parts = _SharedParts(schema)
    body = shared_parts.with_references(schema)
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": f"scons-ascend {name}",
        **body,
        "$defs": shared_parts.definitions,
    }


class _SharedParts:
    """The settings stand at every level of a file. A part that is used again is defined only once."""

    def __init__(self, schema: Schema) -> None:
        self.definitions: dict[str, Schema] = {}
        # The keys of the next two are the JSON texts of parts.
        self._use_counts: Counter[str] = Counter()
        self._names: dict[str, str] = {}
        self._count_uses(schema)

    def with_references(self, schema: Schema) -> Schema:
        """Replace each shared part with a reference, and add it to ``definitions``."""
        text = json.dumps(schema)
        if self._use_counts[text] == 1 or len(text) < _MIN_SHARED_LENGTH:
            return _map_parts(schema, self.with_references)
        if text not in self._names:
            name = f"part{len(self._names)}"
            self._names[text] = name
            self.definitions[name] = _map_parts(schema, self.with_references)
        return {"$ref": f"#/$defs/{self._names[text]}"}

    def _count_uses(self, schema: Schema) -> Schema:
        """Count a schema and its parts. The schema is returned as it is, to suit ``_map_parts``."""
        text = json.dumps(schema)
        self._use_counts[text] += 1
        # A second use becomes a reference, so it does not use the inner parts again.
        if self._use_counts[text] == 1:
            _map_parts(schema, self._count_uses)
        return schema


def _map_parts(schema: Schema, change: Callable[[Schema], Schema]) -> dict[str, Any]:
    """Return a copy of a schema, with ``change`` applied to each schema directly inside it."""
    changed = dict(schema)
    for keyword, value in schema.items():
        if keyword in _KEYWORDS_WITH_ONE_PART and isinstance(value, Mapping):
            changed[keyword] = change(value)
        elif keyword == "anyOf":
            changed[keyword] = [change(part) for part in value]
        elif keyword == "properties":
            changed[keyword] = {name: change(part) for name, part in value.items()}
    return changed
