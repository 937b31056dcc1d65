"""Adding an item to a manifest that the user keeps. Every byte that was there stays."""

from __future__ import annotations

import tempfile
import textwrap
from pathlib import Path
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.manifest.yaml_tree import YamlNode, read_yaml


def names_in(manifest: Path, section: str) -> list[str]:
    top = _plain(read_yaml(str(manifest)))
    if isinstance(top, dict) and isinstance(top.get(section), dict):
        return list(top[section])
    return []


def add_item(manifest: Path, section: str, item: str) -> bool:
    """Add the YAML of one named item to a section. Return False, and change nothing, if the file's style is in the way.

    Such styles are ``{...}`` around the section, and UTF-16.
    """
    tree = read_yaml(str(manifest))
    if tree.value is not None and not isinstance(tree.value, dict):
        return False
    old_bytes = manifest.read_bytes()
    new_bytes = _with_item(old_bytes, tree, section, item)

    expected = _plain(tree) or {}
    items = expected.get(section) or {}
    if not isinstance(items, dict):
        return False
    expected[section] = {**items, **_content_of(item.encode())}
    if _content_of(new_bytes) != expected:
        return False
    manifest.write_bytes(new_bytes)
    return True


def _with_item(old_bytes: bytes, tree: YamlNode, section: str, item: str) -> bytes:
    lines = old_bytes.splitlines(keepends=True)
    line_end = b"\r\n" if b"\r\n" in old_bytes else b"\n"
    if lines and not lines[-1].endswith(b"\n"):
        lines[-1] += line_end

    if section in (tree.value or {}):
        heading, items = tree.value[section]
        place = heading.at.line
        text = textwrap.indent(item, _indentation_of(items))
    else:
        place = len(lines)
        text = f"\n{section}:\n{textwrap.indent(item, '  ')}"
    lines.insert(place, text.encode().replace(b"\n", line_end))
    return b"".join(lines)


def _indentation_of(items: YamlNode) -> str:
    if not isinstance(items.value, dict) or not items.value:
        return "  "
    first_key, _ = next(iter(items.value.values()))
    return " " * int(first_key.at.column - 1)


def _content_of(data: bytes) -> Any:
    """Return what a manifest with these bytes would say, or None if it could not be read."""
    with tempfile.NamedTemporaryFile(suffix=".yaml") as file:
        file.write(data)
        file.flush()
        try:
            return _plain(read_yaml(file.name))
        except AscendError:
            return None


def _plain(node: YamlNode) -> Any:
    if isinstance(node.value, dict):
        return {key: _plain(value) for key, (_, value) in node.value.items()}
    if isinstance(node.value, list):
        return [_plain(element) for element in node.value]
    return node.value
