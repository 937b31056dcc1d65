"""YAML, or Python keyword arguments, as a tree of text that remembers where each value stands.

Scalars are never converted here, so ``910_93``, ``0x8000`` and ``1.10`` stay as typed.
"""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scons_ascend.errors import AscendError, Position

MAX_BYTES = 8 << 20
MAX_DEPTH = 32
MAX_VALUES = 1_000_000

_TAGS = ("str", "int", "float", "bool", "seq", "map", "merge")
_NULL_SPELLINGS = ("", "~", "null", "Null", "NULL")
#: Some Windows programs end a text file with this character, Ctrl+Z.
_END_OF_FILE = "\x1a"
#: Text that looks like YAML punctuation, or that arrives with pasted text, and what to do about it.
_LOOK_ALIKES = {
    "```": "a Markdown fence; remove it",
    "\t": "a tab; indent with spaces",
    "\u00a0": "a no-break space; retype it as a plain space",
    "\u3000": "a full-width space; retype it as a plain space",
    "\uff1a": "a full-width colon; retype it as ': '",
    "\uff0c": "a full-width comma; retype it as ','",
}


class YamlNode(NamedTuple):
    """One value of a file, with its place."""

    #: Text, None, a list of nodes, or a dict from each key's text to (key node, value node).
    value: Any
    at: Position
    #: The folder that paths in the value start from.
    folder: str
    #: How many values the node holds, itself included, once aliases are written out.
    size: int = 1
    #: How many levels of lists and mappings it has, once aliases are written out.
    depth: int = 0


_Entries = dict[str, tuple[YamlNode, YamlNode]]


def from_python(value: object, at: Position, folder: str, depth: int = 0) -> YamlNode:
    """Return the tree that the same value would have in a YAML file."""
    if depth > MAX_DEPTH:
        raise _too_deep(at)
    if value is None:
        return YamlNode(None, at, folder)
    if isinstance(value, bool):
        return YamlNode(str(value).lower(), at, folder)
    if isinstance(value, Mapping):
        entries: _Entries = {}
        for key, item in value.items():
            key_node = YamlNode(str(key), at, folder)
            entries[str(key)] = (key_node, from_python(item, at, folder, depth + 1))
        return YamlNode(entries, at, folder)
    if isinstance(value, list | tuple):
        items = [from_python(item, at, folder, depth + 1) for item in value]
        return YamlNode(items, at, folder)
    if isinstance(value, str | int | float | os.PathLike):
        return YamlNode(str(value), at, folder)
    fix = "Pass text, a number, a list or a dict."
    raise AscendError(f"cannot use a {type(value).__name__} here", at, fix)


def read_yaml(path: str) -> YamlNode:
    """Return the tree of a YAML file. The value of an empty file is None."""
    import yaml

    text = _decode(_read_bytes(path))
    text = text.rstrip(_END_OF_FILE).replace("\r\n", "\n").replace("\r", "\n")
    # The loader that is written in C is faster, but not every build of PyYAML has it.
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        return _TreeBuilder(path, yaml.parse(text, Loader=loader)).build()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, path, text) from None
    except yaml.reader.ReaderError as error:
        raise _control_character_error(error.character, path, text) from None


def _read_bytes(path: str) -> bytes:
    at = Position(path, 1)
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise AscendError(f"cannot read this file: {error.strerror}", at) from None
    if len(data) > MAX_BYTES:
        message = f"this file is over the limit of {MAX_BYTES >> 20} MiB"
        raise AscendError(message, at, "Split it with 'manifests:'.")
    return data


def _decode(data: bytes) -> str:
    """Turn bytes into text. A bad byte becomes U+FFFD, which only a comment may hold."""
    import json

    from charset_normalizer import from_bytes

    # In YAML, as in JSON, the first bytes show a byte order mark, UTF-16 or UTF-32.
    encoding: str = json.detect_encoding(data)
    if encoding == "utf-8":
        match = from_bytes(
            data,
            # The whole of GBK is not offered, because too much Western text is valid in it.
            cp_isolation=["utf-8", "gb2312"],
            # Only valid bytes may decide. If the library judges how natural the text looks, or
            # obeys a 'coding:' in it, then it takes short UTF-8 such as 'µs' for Chinese.
            steps=1,
            chunk_size=1,
            threshold=float("inf"),
            preemptive_behaviour=False,
        ).best()
        if match is not None:
            encoding = match.encoding
    return data.decode(encoding, errors="replace")


class _TreeBuilder:
    """Builds nodes from PyYAML's events, so that the limits apply before anything large exists."""

    def __init__(self, path: str, events: Iterator[Any]) -> None:
        self._path = path
        self._folder = os.path.dirname(path)
        self._events = events
        self._anchors: dict[str, YamlNode] = {}

    def build(self) -> YamlNode:
        """Return the one document of the file that is not empty."""
        root = YamlNode(None, Position(self._path, 1, 1), self._folder)
        for event in self._events:
            if _kind(event) != "DocumentStartEvent":
                continue
            document = self._node(next(self._events), depth=0)
            if document.value is None:
                continue
            if root.value is not None:
                fix = "Remove the '---' line above."
                raise AscendError("a second YAML document starts here", document.at, fix)
            root = document
        return root

    def _node(self, event: Any, depth: int) -> YamlNode:
        """Build the node that starts with an event, inside ``depth`` lists and mappings."""
        at = _position(self._path, event.start_mark)
        kind = _kind(event)
        if kind == "AliasEvent":
            node = self._anchored(event.anchor, at)
        elif event.tag and event.tag.removeprefix("tag:yaml.org,2002:") not in _TAGS:
            raise AscendError(f"unknown tag '{event.tag}'", at, "Quote a value that starts with '!'.")
        elif kind == "ScalarEvent":
            node = self._scalar(event, at)
        else:
            node = self._collection(event, at, depth)
        if depth + node.depth > MAX_DEPTH:
            raise _too_deep(at)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _anchored(self, anchor: str, at: Position) -> YamlNode:
        if anchor not in self._anchors:
            fix = "If this is a glob, put it in quotes."
            raise AscendError(f"no finished anchor '&{anchor}' stands above", at, fix)
        return self._anchors[anchor]

    def _scalar(self, event: Any, at: Position) -> YamlNode:
        text: str = event.value
        if "\N{REPLACEMENT CHARACTER}" in text:
            message = "this value is not UTF-8; the file may be in GBK or Windows-1252"
            raise AscendError(message, at, "Save the file as UTF-8.")
        is_plain = not event.style and not event.tag
        if is_plain and text in _NULL_SPELLINGS:
            return YamlNode(None, at, self._folder)
        return YamlNode(text, at, self._folder)

    def _collection(self, start: Any, at: Position, depth: int) -> YamlNode:
        """Build a list or a mapping from the events up to its end."""
        if depth >= MAX_DEPTH:
            raise _too_deep(at)
        children = []
        size = 1
        deepest = 0
        for event in self._events:
            if _kind(event) in ("SequenceEndEvent", "MappingEndEvent"):
                break
            child = self._node(event, depth + 1)
            children.append(child)
            deepest = max(deepest, child.depth)
            size += child.size
            if size > MAX_VALUES:
                message = f"over the limit of {MAX_VALUES:,} values, with aliases written out"
                raise AscendError(message, at, "Split the file.")
        if _kind(start) == "SequenceStartEvent":
            return YamlNode(children, at, self._folder, size, deepest + 1)
        return YamlNode(_entries(children), at, self._folder, size, deepest + 1)


def _kind(event: object) -> str:
    """Name an event's class. Comparing names lets this module load without PyYAML."""
    return type(event).__name__


def _position(path: str, mark: Any) -> Position:
    """PyYAML counts lines and columns from 0."""
    return Position(path, mark.line + 1, mark.column + 1)


def _entries(children: list[YamlNode]) -> _Entries:
    """Make a mapping from its nodes, in which each key is followed by its value."""
    own: _Entries = {}
    merge_sources: list[_Entries] = []
    remaining = iter(children)
    for key in remaining:
        value = next(remaining)
        if not isinstance(key.value, str):
            fix = "Quote a value that starts with '{' or '['."
            raise AscendError("a key must be plain text", key.at, fix)
        if key.value == "<<":
            for source in as_list(value):
                if not isinstance(source.value, dict):
                    fix = "Point it at an anchor on a mapping."
                    raise AscendError("'<<' merges mappings only", key.at, fix)
                merge_sources.append(source.value)
        elif key.value in own:
            first_key, _ = own[key.value]
            fix = f"It is on line {first_key.at.line} too. Keep one of them."
            raise AscendError(f"repeated key '{key.value}'", key.at, fix)
        else:
            own[key.value] = (key, value)
    merged: _Entries = {}
    # A mapping that was merged earlier wins.
    for entries in reversed(merge_sources):
        merged.update(entries)
    return merged | own


def as_list(node: YamlNode) -> list[YamlNode]:
    """Return the items of a list. Any other node counts as a list of one item."""
    if isinstance(node.value, list):
        return node.value
    return [node]


def look_alike(text: str) -> str:
    """Return a fix if the text holds something that only looks like YAML, or else nothing."""
    for characters, advice in _LOOK_ALIKES.items():
        if characters in text:
            return f"This line has {advice}."
    return ""


def _too_deep(at: Position) -> AscendError:
    return AscendError(f"nested deeper than the limit of {MAX_DEPTH} levels", at, "Flatten it.")


def _control_character_error(code: int, path: str, text: str) -> AscendError:
    text_before, _, _ = text.partition(chr(code))
    line = text_before.count("\n") + 1
    return AscendError(f"control character #x{code:02x}", Position(path, line), "Remove it.")


def _syntax_error(error: Any, path: str, text: str) -> AscendError:
    """Turn PyYAML's error into ours, with the most likely fix."""
    problem = str(error.problem)
    at = _position(path, error.problem_mark or error.context_mark)
    if "nesting depth" in problem:
        # libyaml reads ahead, and may reach its own limit before we reach ours.
        return _too_deep(Position(path, at.line))

    lines = _lines_without_comments(text)
    fix = "Check the indentation, and quote a value that starts with one of * & ! { [ > | @ % or holds ': '."
    likely_lines = [at.line]
    if error.problem_mark and error.context_mark:
        start = _position(path, error.context_mark)
        likely_lines.append(start.line)
        if error.context:
            fix = f"This was {error.context} that starts on line {start.line}.\n{fix}"
    # If no plain space follows the colon of a key, the parser fails only on the next line.
    lines_above = [number for number in lines if number < at.line and lines[number].strip()]
    if lines_above:
        likely_lines.append(max(lines_above))

    for number in likely_lines:
        look_alike_fix = look_alike(lines.get(number, ""))
        if look_alike_fix:
            return AscendError(problem, Position(path, number), look_alike_fix)
    return AscendError(problem, at, fix)


def _lines_without_comments(text: str) -> dict[int, str]:
    """Return each line by its number, which counts from 1."""
    lines = {}
    for number, line in enumerate(text.split("\n"), start=1):
        lines[number] = re.sub(r"(^|\s)#.*", r"\1", line)
    return lines
