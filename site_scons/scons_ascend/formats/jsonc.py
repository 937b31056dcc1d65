"""Change the data of a JSON file that has comments, so that everything else in the file stays as it is."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from scons_ascend.formats import jsonc_tree
from scons_ascend.formats.jsonc_tree import JsoncItem, JsoncNode

_INDENTED_STRING = re.compile(r'^(?P<indent>[ \t]+)"', re.MULTILINE)
_DEFAULT_INDENT = "    "
_BYTE_ORDER_MARK = "\ufeff"


class _NewItem(NamedTuple):
    #: None in an array.
    key: str | None
    value: Any


class _Changes(NamedTuple):
    """How the items of an object or an array must change."""

    #: The new value of each item that stays, by its index. The other items are removed.
    kept_values: dict[int, Any]
    #: These are added at the end.
    added: list[_NewItem]


class _WrittenItem(NamedTuple):
    """The text of an item. Whether a comma follows it is decided last."""

    text: str
    trivia_before_comma: str


class Document:
    """``value`` is the data. ``changed_to`` returns the text for other data."""

    def __init__(self, text: str, path: str) -> None:
        # New text uses the line breaks and the indentation that the file already has.
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._indent = _indent_of(text)

        file = jsonc_tree.parse(text, path)
        self._before_root = file.leading_trivia
        if file.root is not None:
            self._root = file.root
            self._after_root = file.trailing_trivia
        else:
            # A file with no data counts as an empty object, on a line of its own.
            self._root = JsoncNode({}, "{}")
            self._after_root = self._newline
            if text.strip(_BYTE_ORDER_MARK) and not text.endswith("\n"):
                self._before_root += self._newline
        self.value = self._root.value

    def changed_to(self, value: Any) -> str:
        return self._before_root + self._changed_text(self._root, value, depth=0) + self._after_root

    def _changed_text(self, node: JsoncNode, value: Any, depth: int) -> str:
        if node.value == value:
            return node.text
        if isinstance(node.value, dict) and isinstance(value, dict):
            return "{" + self._changed_items(node, _object_changes(node, value), depth) + "}"
        if isinstance(node.value, list) and isinstance(value, list):
            return "[" + self._changed_items(node, _array_changes(node, value), depth) + "]"
        return self._new_text(value, depth)

    def _changed_items(self, node: JsoncNode, changes: _Changes, depth: int) -> str:
        """Return the text between the brackets."""
        written = []
        # The comments of a removed item stay. They go before whatever is written next.
        pending_trivia = ""
        for index, item in enumerate(node.items):
            if index in changes.kept_values:
                value_text = self._changed_text(item.node, changes.kept_values[index], depth + 1)
                text = pending_trivia + item.leading_trivia + item.key_text + value_text
                written.append(_WrittenItem(text, item.trivia_before_comma))
                pending_trivia = ""
            else:
                pending_trivia += self._comments_of(item)
        pending_trivia += node.closing_trivia

        for new_item in changes.added:
            text = pending_trivia.rstrip() + self._new_item_text(new_item, depth + 1)
            written.append(_WrittenItem(text, trivia_before_comma=""))
            pending_trivia = self._line_break(depth)

        had_trailing_comma = bool(node.items) and node.items[-1].has_comma
        return _joined_with_commas(written, had_trailing_comma) + pending_trivia

    def _comments_of(self, item: JsoncItem) -> str:
        comments = (item.leading_trivia + item.trivia_before_comma).rstrip()
        if not comments:
            return ""
        return comments + self._newline

    def _new_item_text(self, item: _NewItem, depth: int) -> str:
        text = self._line_break(depth)
        if item.key is not None:
            text += json.dumps(item.key, ensure_ascii=False) + ": "
        return text + self._new_text(item.value, depth)

    def _new_text(self, value: Any, depth: int) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._line_break(depth))

    def _line_break(self, depth: int) -> str:
        return self._newline + self._indent * depth


def _indent_of(text: str) -> str:
    match = _INDENTED_STRING.search(text)
    if match is None:
        return _DEFAULT_INDENT
    return match["indent"]


def _joined_with_commas(items: list[_WrittenItem], trailing_comma: bool) -> str:
    text = ",".join(item.text + item.trivia_before_comma for item in items)
    if items and trailing_comma:
        text += ","
    return text


def _object_changes(node: JsoncNode, new_object: dict[Any, Any]) -> _Changes:
    last_index_of_key = {item.key: index for index, item in enumerate(node.items)}
    kept_values = {}
    for index, item in enumerate(node.items):
        if item.key not in new_object:
            continue
        if index == last_index_of_key[item.key]:
            kept_values[index] = new_object[item.key]
        else:
            # Of a repeated key, only the last one counts. The others stay as they are.
            kept_values[index] = item.node.value
    added = [_NewItem(key, value) for key, value in new_object.items() if key not in last_index_of_key]
    return _Changes(kept_values, added)


def _array_changes(node: JsoncNode, new_array: list[Any]) -> _Changes:
    """Go through both arrays in order. An old element stays if it is the next one that the new array wants."""
    kept_values = {}
    remaining = list(new_array)
    for index, item in enumerate(node.items):
        if remaining and _identity(remaining[0]) == _identity(item.node.value):
            kept_values[index] = remaining.pop(0)
    return _Changes(kept_values, added=[_NewItem(None, value) for value in remaining])


def _identity(element: Any) -> Any:
    """Return what makes an element the same one after a change. VS Code's objects have a label or a name."""
    if isinstance(element, dict):
        return element.get("label") or element.get("name") or element
    return element
