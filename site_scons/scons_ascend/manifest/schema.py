"""What a value may look like. Each shape both reads a node and describes itself as JSON Schema."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest.yaml_tree import YamlNode, look_alike
from scons_ascend.model import Located, Pattern, SettingsLayer

_SCALAR = {"type": ["string", "number", "boolean"]}


class ValueType(NamedTuple):
    read: Callable[[YamlNode], Any]
    schema: Mapping[str, Any]

    def then(self, convert: Callable[[Any, YamlNode], Any]) -> ValueType:
        return ValueType(lambda node: convert(self.read(node), node), self.schema)

    def about(self, description: str) -> ValueType:
        return ValueType(self.read, {**self.schema, "description": description})


def _mismatch(node: YamlNode, wanted: str) -> AscendError:
    if isinstance(node.value, str):
        fix = look_alike(node.value) or ("Put a space after each ':'." if ":" in node.value else "")
        return AscendError(f"expected {wanted}, found '{node.value[:60]}'", node.at, fix)
    found = "nothing" if node.value is None else "a list" if isinstance(node.value, list) else "a mapping"
    fix = "If this is meant as text, put it in quotes." if wanted == "text" else ""
    return AscendError(f"expected {wanted}, found {found}", node.at, fix)


def _text(node: YamlNode) -> str:
    if not isinstance(node.value, str):
        raise _mismatch(node, "text")
    if "\0" in node.value:
        raise AscendError("text cannot hold a NUL character", node.at, "Remove it.")
    try:
        os.fsencode(node.value)
    except UnicodeEncodeError as error:
        message = f"this text cannot be passed to a program in the locale's encoding, {error.encoding}"
        raise AscendError(message, node.at, "Use a UTF-8 locale, or set PYTHONUTF8=1.") from None
    return node.value


def _path(text: str, node: YamlNode) -> str:
    """Resolve a path against its file's folder. One that starts with a {placeholder} is resolved later."""
    if text.startswith("{"):
        return text
    return os.path.normpath(os.path.join(node.folder, os.path.expanduser(text.replace("\\", "/"))))


TEXT = ValueType(_text, _SCALAR)
WORD = TEXT.then(lambda text, node: Located(text.strip(), node.at))
PATH = TEXT.then(_path)
PATTERN = TEXT.then(lambda text, node: Pattern(node.folder, text.replace("\\", "/"), node.at))


def matching(pattern: str, wanted: str) -> ValueType:
    def read(node: YamlNode) -> str:
        if not re.fullmatch(pattern, text := _text(node).strip()):
            raise _mismatch(node, wanted)
        return text

    return ValueType(read, {**_SCALAR, "pattern": rf"^\s*(?:{_for_editors(pattern)})\s*$"})


def _for_editors(pattern: str) -> str:
    """Editors match with JavaScript, whose word characters are ASCII alone."""
    letters = r"A-Za-z_\u0080-\uffff"
    pieces = re.split(r"(\[.*?\])", pattern.replace(r"[^\W\d]", f"[{letters}]"))
    return "".join(p.replace(r"\w", f"0-9{letters}" if p[:1] == "[" else f"[0-9{letters}]") for p in pieces)


NUMBER = matching(r"[0-9]{1,30}|0[xX][0-9a-fA-F]{1,30}", "a whole number").then(
    lambda text, _: int(text, 16 if "x" in text.lower() else 10)
)


def choice(*names: str) -> ValueType:
    """One of some lower-case names, typed in any letter case."""

    def read(node: YamlNode) -> str:
        if (name := _text(node).strip().lower()) not in names:
            raise AscendError(f"'{node.value}' is not one of the choices", node.at, suggest(name, names))
        return name

    return ValueType(read, choice_schema(names))


def choice_schema(names: tuple[str, ...], prefix: str = "") -> dict[str, Any]:
    """Editors offer the names, and accept them in any letter case and after an optional ``prefix``."""
    words = f"({prefix})?" * bool(prefix) + f"({'|'.join(map(re.escape, names))})"
    any_case = re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", words)
    typed = {"type": "string", "pattern": rf"^\s*{any_case}\s*$"}
    return {"anyOf": [{"enum": [int(name) if name.isdigit() else name for name in names]}, typed]}


_TRUE = ("true", "yes", "on", "1")
_SWITCH = choice(*_TRUE, "false", "no", "off", "0")
BOOLEAN = ValueType(
    lambda node: _SWITCH.read(node) in _TRUE,
    {"anyOf": [{"type": "boolean"}, {"type": "integer", "minimum": 0, "maximum": 1}, _SWITCH.schema["anyOf"][1]]},
)


def optional(value_type: ValueType) -> ValueType:
    return ValueType(
        lambda node: None if node.value is None else value_type.read(node),
        {"anyOf": [value_type.schema, {"type": "null"}]},
    )


def list_of(item: ValueType) -> ValueType:
    """A list. One item alone will do."""

    def read(node: YamlNode) -> tuple[Any, ...]:
        return tuple(item.read(child) for child in (node.value if isinstance(node.value, list) else [node]))

    return ValueType(read, {"anyOf": [{"type": "array", "items": item.schema}, item.schema]})


def _pairs(node: YamlNode) -> list[tuple[YamlNode, YamlNode]]:
    if node.value is not None and not isinstance(node.value, dict):
        raise _mismatch(node, "a mapping of keys to values")
    return list((node.value or {}).values())


def map_of(item: ValueType, key: ValueType = TEXT) -> ValueType:
    """A mapping whose keys the user chooses."""
    return ValueType(
        lambda node: {key.read(name): item.read(value) for name, value in _pairs(node)},
        {"type": ["object", "null"], "propertyNames": key.schema, "additionalProperties": item.schema},
    )


def either(mapping: ValueType, other: ValueType) -> ValueType:
    """Read a mapping with the first shape and anything else with the second."""
    return ValueType(
        lambda node: (mapping if isinstance(node.value, dict) else other).read(node),
        {"anyOf": [mapping.schema, other.schema]},
    )


def record(fields: Mapping[str, ValueType]) -> ValueType:
    """A mapping with known keys. A key with no value is left out, as are keys that only hold anchors (``x-...``)."""

    def read(node: YamlNode) -> dict[str, Any]:
        values = {}
        for key, value in _pairs(node):
            if key.value not in fields and not key.value.startswith(("x-", ".")):
                raise AscendError(
                    f"unknown key '{key.value}'", key.at, look_alike(key.value) or suggest(key.value, fields)
                )
            if key.value in fields and value.value is not None:
                values[key.value] = fields[key.value].read(value)
        return values

    properties = {
        name: {"description": value_type.schema.get("description", ""), "anyOf": [value_type.schema, {"type": "null"}]}
        for name, value_type in fields.items()
    }
    schema = {"properties": properties, "patternProperties": {r"^(x-|\.|<<$)": {}}, "additionalProperties": False}
    return ValueType(read, {"type": ["object", "null"], **schema})


def layer(origin: str, fields: Mapping[str, ValueType]) -> ValueType:
    return record(fields).then(lambda values, node: SettingsLayer(origin, node.at, values))
