"""YAML, or Python keyword arguments, as a tree of text that remembers where each value stands.

Scalars are never converted here, so ``910_93``, ``0x8000`` and ``1.10`` stay as typed.
"""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position

MAX_BYTES = 8 << 20
MAX_DEPTH = 32
MAX_VALUES = 1_000_000

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_TAGS = ("str", "int", "float", "bool", "seq", "map", "merge")
_LOOK_ALIKES = {
    "```": "a Markdown fence; remove it",
    "\t": "a tab; indent with spaces",
    "\u00a0": "a no-break space; retype it as a plain space",
    "\u3000": "a full-width space; retype it as a plain space",
    "\uff1a": "a full-width colon; retype it as ': '",
    "\uff0c": "a full-width comma; retype it as ','",
}


class YamlNode(NamedTuple):
    """``value`` is text, None, a list of nodes, or a dict from key text to (key node, value node)."""

    value: Any
    at: Position
    folder: str
    #: How many values, and how many levels, the node has once aliases are written out.
    size: int = 1
    depth: int = 0


def look_alike(text: str) -> str:
    """Name what passes for YAML punctuation or comes along with pasted text, if the text has any."""
    return next((f"This line has {fix}." for character, fix in _LOOK_ALIKES.items() if character in text), "")


def _too_deep(at: Position) -> AscendError:
    return AscendError(f"nested deeper than the limit of {MAX_DEPTH} levels", at, "Flatten it.")


def from_python(value: object, at: Position, folder: str, depth: int = 0) -> YamlNode:
    if depth > MAX_DEPTH:
        raise _too_deep(at)
    if isinstance(value, Mapping):
        nodes = {str(key): from_python(item, at, folder, depth + 1) for key, item in value.items()}
        return YamlNode({key: (YamlNode(key, at, folder), node) for key, node in nodes.items()}, at, folder)
    if isinstance(value, list | tuple):
        return YamlNode([from_python(item, at, folder, depth + 1) for item in value], at, folder)
    if isinstance(value, bool):
        value = str(value).lower()
    if value is not None and not isinstance(value, str | int | float | os.PathLike):
        raise AscendError(f"cannot use a {type(value).__name__} here", at, "Pass text, a number, a list or a dict.")
    return YamlNode(None if value is None else str(value), at, folder)


def read_yaml(path: str) -> YamlNode:
    import yaml

    text = _decode(path)
    try:
        return _Composer(path, yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))).document()
    except yaml.MarkedYAMLError as error:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        if "nesting depth" in str(error.problem):
            # libyaml reads ahead, and may meet its own limit before we meet ours.
            raise _too_deep(Position(path, marks[0].line + 1)) from None
        lines = [re.sub(r"(^|\s)#.*", r"\1", line) for line in text.split("\n")]
        # A key whose colon is not followed by a plain space runs on, and the parser stumbles only on the next line.
        above = [number for number, line in enumerate(lines[: marks[0].line]) if line.strip()][-1:]
        for number in (*(mark.line for mark in marks), *above):
            if fix := look_alike("".join(lines[number : number + 1])):
                raise AscendError(str(error.problem), Position(path, number + 1), fix) from None
        fix = "Check the indentation, and quote a value that starts with one of * & ! { [ > | @ % or holds ': '."
        if error.context and len(marks) > 1:
            fix = f"This was {error.context} that starts on line {marks[1].line + 1}.\n{fix}"
        raise AscendError(str(error.problem), Position(path, marks[0].line + 1, marks[0].column + 1), fix) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise AscendError(f"control character #x{error.character:02x}", Position(path, line), "Remove it.") from None


def _decode(path: str) -> str:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AscendError(f"cannot read this file: {error.strerror}", Position(path, 1)) from None
    if len(data) > MAX_BYTES:
        raise AscendError(
            f"this file is over the limit of {MAX_BYTES >> 20} MiB", Position(path, 1), "Split it with 'manifests:'."
        )
    encodings = [encoding for bom, encoding in _BOMS if data.startswith(bom)]
    if b"\0" in data[:2]:
        encodings.append("utf-16-be" if data[0] == 0 else "utf-16-le")
    # GB 2312 is the part of GBK that no Western text passes for. Other bytes are refused, but only in a value.
    for encoding in encodings[:1] or ("utf-8", "gb2312"):
        try:
            text = data.decode(encoding)
            break
        except UnicodeDecodeError:
            continue
    else:
        text = data.decode(encodings[0] if encodings else "utf-8", "replace")
    return text.rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


class _Composer:
    """Builds nodes from parser events, so that the limits apply before anything large exists."""

    def __init__(self, path: str, events: Iterator[Any]) -> None:
        self._path = path
        self._folder = os.path.dirname(path)
        self._events = events
        self._anchors: dict[str, YamlNode] = {}

    def document(self) -> YamlNode:
        found = YamlNode(None, Position(self._path, 1, 1), self._folder)
        for event in self._events:
            if type(event).__name__ == "DocumentStartEvent":
                node = self._node(next(self._events), 0)
                if found.value is not None and node.value is not None:
                    raise AscendError("a second YAML document starts here", node.at, "Remove the '---' line above.")
                found = found if node.value is None else node
        return found

    def _node(self, event: Any, depth: int) -> YamlNode:
        kind = type(event).__name__
        at = Position(self._path, event.start_mark.line + 1, event.start_mark.column + 1)
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise AscendError(
                    f"no finished anchor '&{event.anchor}' stands above", at, "If this is a glob, put it in quotes."
                )
            node = self._anchors[event.anchor]
        elif event.tag and event.tag.removeprefix("tag:yaml.org,2002:") not in _TAGS:
            raise AscendError(f"unknown tag '{event.tag}'", at, "Quote a value that starts with '!'.")
        elif kind == "ScalarEvent":
            node = self._scalar(event, at)
        elif depth >= MAX_DEPTH:
            node = YamlNode(None, at, self._folder, depth=1)
        else:
            children = []
            size = 1
            for child in self._events:
                if type(child).__name__.endswith("EndEvent"):
                    break
                children.append(self._node(child, depth + 1))
                size += children[-1].size
                if size > MAX_VALUES:
                    raise AscendError(
                        f"over the limit of {MAX_VALUES:,} values, with aliases written out", at, "Split the file."
                    )
            value = children if kind == "SequenceStartEvent" else _mapping(children)
            node = YamlNode(value, at, self._folder, size, 1 + max((child.depth for child in children), default=0))
        if depth + node.depth > MAX_DEPTH:
            raise _too_deep(at)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any, at: Position) -> YamlNode:
        text: str = event.value
        if "\ufffd" in text:
            raise AscendError(
                "this value is not UTF-8; the file may be in GBK or Windows-1252", at, "Save the file as UTF-8."
            )
        is_null = not event.style and not event.tag and text in ("", "~", "null", "Null", "NULL")
        return YamlNode(None if is_null else text, at, self._folder)


def _mapping(children: list[YamlNode]) -> dict[str, tuple[YamlNode, YamlNode]]:
    own: dict[str, tuple[YamlNode, YamlNode]] = {}
    merged: dict[str, tuple[YamlNode, YamlNode]] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if not isinstance(key.value, str):
            raise AscendError("a key must be plain text", key.at, "Quote a value that starts with '{' or '['.")
        if key.value == "<<":
            for source in value.value if isinstance(value.value, list) else [value]:
                if not isinstance(source.value, dict):
                    raise AscendError("'<<' merges mappings only", key.at, "Point it at an anchor on a mapping.")
                merged = {**source.value, **merged}
        elif key.value in own:
            first = own[key.value][0].at.line
            raise AscendError(f"repeated key '{key.value}'", key.at, f"It is on line {first} too. Keep one of them.")
        else:
            own[key.value] = (key, value)
    return {**merged, **own}
