"""JSON with comments and trailing commas, changed in place so that everything else in the file stays as it is."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position

_TRIVIA = re.compile(r"(?:[\s\ufeff]|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
_SCALAR = re.compile(r'"(?:\\.|[^"\\\n])*"|[\w.+-]+')
_MAX_DEPTH = 100


class _Node(NamedTuple):
    value: Any
    text: str
    items: tuple[_Item, ...] = ()
    #: The blanks and comments ahead of the closing bracket.
    tail: str = ""


class _Item(NamedTuple):
    #: Blanks and comments.
    lead: str
    key: Any
    #: The key and its colon, as typed.
    label: str
    node: _Node
    #: Up to and with the comma, or empty if there is none.
    comma: str


class Document:
    """``value`` is the data. ``changed_to`` returns the text for other data."""

    def __init__(self, text: str, path: str) -> None:
        self._text, self._path, self._at = text, path, 0
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._indent = match[1] if (match := re.search(r'^([ \t]+)"', text, re.MULTILINE)) else "    "
        self._before = self._trivia()
        if self._at == len(text):
            self._before += self._newline if text.strip("\ufeff") and not text.endswith("\n") else ""
            self._root, self._after = _Node({}, "{}"), self._newline
        else:
            self._root, self._after = self._node(0), self._trivia()
        if self._at < len(text):
            raise self._error("the end of the file")
        self.value = self._root.value

    def changed_to(self, value: Any) -> str:
        return self._before + self._changed(self._root, value, 0) + self._after

    def _trivia(self) -> str:
        match = _TRIVIA.match(self._text, self._at)
        assert match
        self._at = match.end()
        return match[0]

    def _takes(self, character: str) -> bool:
        found = self._text.startswith(character, self._at)
        self._at += found
        return found

    def _error(self, wanted: str) -> AscendError:
        line, column = self._text.count("\n", 0, self._at) + 1, self._at - self._text.rfind("\n", 0, self._at)
        return AscendError(f"expected {wanted}", Position(self._path, line, column))

    def _node(self, depth: int) -> _Node:
        start = self._at
        if depth < _MAX_DEPTH and (self._takes("{") or self._takes("[")):
            is_object = self._text[start] == "{"
            items, tail = self._items("}" if is_object else "]", depth)
            value = {i.key: i.node.value for i in items} if is_object else [item.node.value for item in items]
            return _Node(value, self._text[start : self._at], tuple(items), tail)
        text = match[0] if (match := _SCALAR.match(self._text, start)) else ""
        try:
            node = _Node(json.loads(text, strict=False), text)
        except ValueError:
            raise self._error("a value") from None
        self._at += len(text)
        return node

    def _items(self, closing: str, depth: int) -> tuple[list[_Item], str]:
        items: list[_Item] = []
        lead = self._trivia()
        while not self._takes(closing):
            if items and not items[-1].comma:
                raise self._error(f"',' or '{closing}'")
            start, key = self._at, None
            if closing == "}":
                if not self._text.startswith('"', start):
                    raise self._error("a key in quotes")
                key = self._node(depth + 1).value
                self._trivia()
                if not self._takes(":"):
                    raise self._error("':'")
                self._trivia()
            label, node, gap = self._text[start : self._at], self._node(depth + 1), self._trivia()
            items.append(_Item(lead, key, label, node, gap + "," if self._takes(",") else ""))
            lead = self._trivia() if items[-1].comma else gap
        return items, lead

    def _fresh(self, value: Any, depth: int) -> str:
        text = json.dumps(value, indent=self._indent, ensure_ascii=False)
        return text.replace("\n", self._newline + self._indent * depth)

    def _changed(self, node: _Node, value: Any, depth: int) -> str:
        if node.value == value:
            return node.text
        if type(node.value) is not type(value) or not isinstance(value, dict | list):
            return self._fresh(value, depth)
        wanted = list(value.items()) if isinstance(value, dict) else [(None, item) for item in value]
        pieces: list[list[str]] = []
        comments = ""
        pairs, added = _paired(node, wanted)
        for item, new in pairs:
            if new:
                pieces.append(
                    [comments + item.lead + item.label + self._changed(item.node, new[0], depth + 1), item.comma]
                )
                comments = ""
            elif kept := (item.lead + item.comma[:-1]).rstrip():
                comments += kept + self._newline
        tail, start = comments + node.tail, self._newline + self._indent * (depth + 1)
        for key, new in added:
            label = "" if key is None else f"{json.dumps(key, ensure_ascii=False)}: "
            pieces.append([tail.rstrip() + start + label + self._fresh(new, depth + 1), ""])
            tail = self._newline + self._indent * depth
        for piece in pieces:
            piece[1] = piece[1] or ","
        if pieces and not (node.items and node.items[-1].comma):
            pieces[-1][1] = pieces[-1][1][:-1]
        return node.text[0] + "".join(text + comma for text, comma in pieces) + tail + node.text[-1]


def _identity(value: Any) -> Any:
    return value.get("label") or value.get("name") or value if isinstance(value, dict) else value


def _paired(node: _Node, wanted: list[tuple[Any, Any]]) -> tuple[list[tuple[_Item, list[Any]]], list[tuple[Any, Any]]]:
    """Return each old item with its new value, or with none if it goes, and the items to add at the end."""
    if isinstance(node.value, dict):
        new, last = dict(wanted), {item.key: item for item in node.items}
        # Of a repeated key, the last one counts.
        values = [new.get(i.key) if last[i.key] is i else i.node.value for i in node.items]
        pairs = [(item, [value] * (item.key in new)) for item, value in zip(node.items, values, strict=True)]
        return pairs, [(key, value) for key, value in wanted if key not in last]
    pairs, position = [], 0
    for item in node.items:
        stays = position < len(wanted) and _identity(wanted[position][1]) == _identity(item.node.value)
        pairs.append((item, [wanted[position][1]] if stays else []))
        position += stays
    return pairs, wanted[position:]
