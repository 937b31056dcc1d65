"""Parse JSON with comments and trailing commas into a tree that keeps every character of the text.

"Trivia" means white space and comments.
"""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position

#: A byte order mark counts as white space.
_TRIVIA = re.compile(r"(?:[\s\ufeff]|//[^\n]*|/\*.*?\*/)*", re.DOTALL)
#: A string, or a word such as `true` or `-1.5`. json.loads decides whether it is valid.
_SCALAR = re.compile(r'"(?:\\.|[^"\\\n])*"|[\w.+-]+')
_MAX_DEPTH = 100


class JsoncNode(NamedTuple):
    """One value, and the text that spells it."""

    value: Any
    text: str
    #: The members of an object, or the elements of an array.
    items: tuple[JsoncItem, ...] = ()
    #: The trivia before the closing bracket.
    closing_trivia: str = ""


class JsoncItem(NamedTuple):
    """A member of an object, or an element of an array."""

    leading_trivia: str
    #: None in an array.
    key: str | None
    #: The text from the key up to the value, with the colon. It is empty in an array.
    key_text: str
    node: JsoncNode
    #: Empty if there is no comma. The trivia after the value is then the parent's `closing_trivia`.
    trivia_before_comma: str
    has_comma: bool


class JsoncFile(NamedTuple):
    leading_trivia: str
    #: None if the file has nothing but trivia.
    root: JsoncNode | None
    trailing_trivia: str


def parse(text: str, path: str) -> JsoncFile:
    """Parse a whole file. `path` is the name that an AscendError shows."""
    return _Parser(text, path).read_file()


def _container_value(items: list[JsoncItem], is_object: bool) -> Any:
    if is_object:
        return {item.key: item.node.value for item in items}
    return [item.node.value for item in items]


class _Parser:
    def __init__(self, text: str, path: str) -> None:
        self._text = text
        self._path = path
        self._position = 0

    def read_file(self) -> JsoncFile:
        leading_trivia = self._read_trivia()
        root = None
        if self._position < len(self._text):
            root = self._read_node(depth=0)
        trailing_trivia = self._read_trivia()
        if self._position < len(self._text):
            raise self._expected("the end of the file")
        return JsoncFile(leading_trivia, root, trailing_trivia)

    def _read_node(self, depth: int) -> JsoncNode:
        if depth < _MAX_DEPTH and self._is_at("{"):
            return self._read_container("{", "}", depth)
        if depth < _MAX_DEPTH and self._is_at("["):
            return self._read_container("[", "]", depth)
        return self._read_scalar()

    def _read_scalar(self) -> JsoncNode:
        match = _SCALAR.match(self._text, self._position)
        if match is None:
            raise self._expected("a value")
        try:
            value = json.loads(match.group(), strict=False)
        except ValueError:
            raise self._expected("a value") from None
        self._position = match.end()
        return JsoncNode(value, match.group())

    def _read_container(self, opening: str, closing: str, depth: int) -> JsoncNode:
        is_object = opening == "{"
        start = self._position
        self._skip(opening)

        items: list[JsoncItem] = []
        trivia = self._read_trivia()
        while not self._skip(closing):
            if items and not items[-1].has_comma:
                raise self._expected(f"',' or '{closing}'")
            items.append(self._read_item(trivia, is_object, depth + 1))
            trivia = self._read_trivia()

        text = self._text[start : self._position]
        return JsoncNode(_container_value(items, is_object), text, tuple(items), closing_trivia=trivia)

    def _read_item(self, leading_trivia: str, has_key: bool, depth: int) -> JsoncItem:
        start = self._position
        key = None
        if has_key:
            key = self._read_key_and_colon()
        key_text = self._text[start : self._position]
        node = self._read_node(depth)

        value_end = self._position
        trivia_before_comma = self._read_trivia()
        has_comma = self._skip(",")
        if not has_comma:
            # This is the last item, so the trivia after it belongs to the closing bracket.
            self._position = value_end
            trivia_before_comma = ""
        return JsoncItem(leading_trivia, key, key_text, node, trivia_before_comma, has_comma)

    def _read_key_and_colon(self) -> str:
        if not self._is_at('"'):
            raise self._expected("a key in quotes")
        key: str = self._read_scalar().value
        self._read_trivia()
        if not self._skip(":"):
            raise self._expected("':'")
        self._read_trivia()
        return key

    def _read_trivia(self) -> str:
        match = _TRIVIA.match(self._text, self._position)
        assert match, "the pattern also matches an empty text"
        self._position = match.end()
        return match.group()

    def _is_at(self, character: str) -> bool:
        return self._text.startswith(character, self._position)

    def _skip(self, character: str) -> bool:
        """Step over the character if it is the next one, and say whether it was."""
        if not self._is_at(character):
            return False
        self._position += 1
        return True

    def _expected(self, what: str) -> AscendError:
        line = self._text.count("\n", 0, self._position) + 1
        column = self._position - self._text.rfind("\n", 0, self._position)
        return AscendError(f"expected {what}", Position(self._path, line, column))
