"""The types that a value may have. Each one reads a node, and describes itself as JSON Schema."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, suggest
from scons_ascend.manifest.yaml_tree import YamlNode, as_list, look_alike
from scons_ascend.model import Located, Pattern, SettingsLayer

#: We read every scalar as text, but an editor sees numbers and booleans too.
_SCALAR_SCHEMA = {"type": ["string", "number", "boolean"]}
_NULL_SCHEMA = {"type": "null"}
#: A key that starts with one of these is not read. It is a place for anchors.
_ANCHOR_KEY_PREFIXES = ("x-", ".")


class ValueType(NamedTuple):
    #: Returns the value of a node, or raises an error that points at the node.
    read: Callable[[YamlNode], Any]
    schema: Mapping[str, Any]

    def then(self, convert: Callable[[Any, YamlNode], Any]) -> ValueType:
        """Return a type that passes each value, with its node, through ``convert``."""

        def read(node: YamlNode) -> Any:
            return convert(self.read(node), node)

        return ValueType(read, self.schema)

    def about(self, description: str) -> ValueType:
        """Return this type with a description for editors to show."""
        return ValueType(self.read, {**self.schema, "description": description})


def _mismatch(node: YamlNode, wanted: str) -> AscendError:
    """Return the error for a node that is not what was wanted."""
    if isinstance(node.value, str):
        fix = look_alike(node.value)
        if not fix and ":" in node.value:
            fix = "Put a space after each ':'."
        return AscendError(f"expected {wanted}, found '{node.value[:60]}'", node.at, fix)
    if node.value is None:
        found = "nothing"
    elif isinstance(node.value, list):
        found = "a list"
    else:
        found = "a mapping"
    fix = "If this is meant as text, put it in quotes." if wanted == "text" else ""
    return AscendError(f"expected {wanted}, found {found}", node.at, fix)


def _read_text(node: YamlNode) -> str:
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


def _to_located(text: str, node: YamlNode) -> Located:
    return Located(text.strip(), node.at)


def _to_path(text: str, node: YamlNode) -> str:
    """Resolve a path against its file's folder."""
    if text.startswith("{"):
        # It starts with a placeholder, whose folder is known only later.
        return text
    path = os.path.expanduser(text.replace("\\", "/"))
    return os.path.normpath(os.path.join(node.folder, path))


def _to_pattern(text: str, node: YamlNode) -> Pattern:
    return Pattern(node.folder, text.replace("\\", "/"), node.at)


TEXT = ValueType(_read_text, _SCALAR_SCHEMA)
WORD = TEXT.then(_to_located)
PATH = TEXT.then(_to_path)
PATTERN = TEXT.then(_to_pattern)


def matching(pattern: str, wanted: str) -> ValueType:
    """Text that matches a regular expression. ``wanted`` describes such text in an error."""

    def read(node: YamlNode) -> str:
        text = _read_text(node).strip()
        if not re.fullmatch(pattern, text):
            raise _mismatch(node, wanted)
        return text

    return ValueType(read, {**_SCALAR_SCHEMA, "pattern": rf"^\s*(?:{_for_editors(pattern)})\s*$"})


def _for_editors(pattern: str) -> str:
    r"""Write out each ``\w``. Editors match with JavaScript, where it means ASCII alone."""
    letters = r"A-Za-z_\u0080-\uffff"
    pattern = pattern.replace(r"[^\W\d]", f"[{letters}]")
    pieces = []
    for piece in re.split(r"(\[.*?\])", pattern):
        is_in_brackets = piece.startswith("[")
        if is_in_brackets:
            pieces.append(piece.replace(r"\w", f"0-9{letters}"))
        else:
            pieces.append(piece.replace(r"\w", f"[0-9{letters}]"))
    return "".join(pieces)


def _to_number(text: str, _: YamlNode) -> int:
    if text.lower().startswith("0x"):
        return int(text, 16)
    return int(text)


NUMBER = matching(r"[0-9]{1,30}|0[xX][0-9a-fA-F]{1,30}", "a whole number").then(_to_number)


def choice(*names: str) -> ValueType:
    """One of some lower-case names, typed in any letter case."""

    def read(node: YamlNode) -> str:
        return _read_choice(node, names)

    return ValueType(read, choice_schema(names))


def _read_choice(node: YamlNode, names: tuple[str, ...]) -> str:
    name = _read_text(node).strip().lower()
    if name not in names:
        raise AscendError(f"'{node.value}' is not one of the choices", node.at, suggest(name, names))
    return name


def choice_schema(names: tuple[str, ...], prefix: str = "") -> dict[str, Any]:
    """Editors offer the names, and accept them in any letter case and after an optional prefix."""
    offered = [int(name) if name.isdigit() else name for name in names]
    return {"anyOf": [{"enum": offered}, _any_case_schema(names, prefix)]}


def _any_case_schema(names: tuple[str, ...], prefix: str = "") -> dict[str, Any]:
    alternatives = "|".join(map(re.escape, names))
    pattern = f"({alternatives})"
    if prefix:
        pattern = f"({prefix})?{pattern}"
    # JSON Schema has no flag that ignores letter case, so 'a' becomes '[aA]'.
    pattern = re.sub("[a-z]", _both_cases, pattern)
    return {"type": "string", "pattern": rf"^\s*{pattern}\s*$"}


def _both_cases(match: re.Match[str]) -> str:
    letter = match.group()
    return f"[{letter}{letter.upper()}]"


_TRUE_NAMES = ("true", "yes", "on", "1")
_BOOLEAN_NAMES = (*_TRUE_NAMES, "false", "no", "off", "0")


def _read_boolean(node: YamlNode) -> bool:
    return _read_choice(node, _BOOLEAN_NAMES) in _TRUE_NAMES


BOOLEAN = ValueType(
    _read_boolean,
    {
        "anyOf": [
            {"type": "boolean"},
            {"type": "integer", "minimum": 0, "maximum": 1},
            _any_case_schema(_BOOLEAN_NAMES),
        ]
    },
)


def optional(value_type: ValueType) -> ValueType:
    """A value of a type, or null."""

    def read(node: YamlNode) -> Any:
        if node.value is None:
            return None
        return value_type.read(node)

    return ValueType(read, {"anyOf": [value_type.schema, _NULL_SCHEMA]})


def list_of(item: ValueType) -> ValueType:
    """A list. One item alone counts as a list too."""

    def read(node: YamlNode) -> tuple[Any, ...]:
        return tuple(item.read(child) for child in as_list(node))

    return ValueType(read, {"anyOf": [{"type": "array", "items": item.schema}, item.schema]})


def _keys_and_values(node: YamlNode) -> list[tuple[YamlNode, YamlNode]]:
    if node.value is None:
        return []
    if not isinstance(node.value, dict):
        raise _mismatch(node, "a mapping of keys to values")
    return list(node.value.values())


def map_of(item: ValueType, key: ValueType = TEXT) -> ValueType:
    """A mapping whose keys the user chooses."""

    def read(node: YamlNode) -> dict[Any, Any]:
        values = {}
        for key_node, value_node in _keys_and_values(node):
            name = key.read(key_node)
            values[name] = item.read(value_node)
        return values

    schema = {
        "type": ["object", "null"],
        "propertyNames": key.schema,
        "additionalProperties": item.schema,
    }
    return ValueType(read, schema)


def either(mapping: ValueType, other: ValueType) -> ValueType:
    """Read a mapping with the first type, and anything else with the second."""

    def read(node: YamlNode) -> Any:
        if isinstance(node.value, dict):
            return mapping.read(node)
        return other.read(node)

    return ValueType(read, {"anyOf": [mapping.schema, other.schema]})


def record(fields: Mapping[str, ValueType]) -> ValueType:
    """A mapping with known keys. A key with no value is left out of the result."""

    def read(node: YamlNode) -> dict[str, Any]:
        values = {}
        for key_node, value_node in _keys_and_values(node):
            name = key_node.value
            if name in fields:
                if value_node.value is not None:
                    values[name] = fields[name].read(value_node)
            elif not name.startswith(_ANCHOR_KEY_PREFIXES):
                fix = look_alike(name) or suggest(name, fields)
                raise AscendError(f"unknown key '{name}'", key_node.at, fix)
        return values

    return ValueType(read, _record_schema(fields))


def _record_schema(fields: Mapping[str, ValueType]) -> dict[str, Any]:
    properties = {}
    for name, value_type in fields.items():
        shape = dict(value_type.schema)
        description = shape.pop("description", "")
        properties[name] = {"description": description, "anyOf": [shape, _NULL_SCHEMA]}
    return {
        "type": ["object", "null"],
        "properties": properties,
        # These are the keys for anchors, and the merge key.
        "patternProperties": {r"^(x-|\.|<<$)": {}},
        "additionalProperties": False,
    }


def layer(origin: str, fields: Mapping[str, ValueType]) -> ValueType:
    """A record that is read as a ``SettingsLayer``."""

    def to_layer(values: dict[str, Any], node: YamlNode) -> SettingsLayer:
        return SettingsLayer(origin, node.at, values)

    return record(fields).then(to_layer)
