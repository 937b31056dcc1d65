"""A drawing as text in DOT and in Mermaid."""

from __future__ import annotations

from scons_ascend.query.drawing import Drawing
from scons_ascend.query.graph_nodes import FILE, GROUP, STEP, TARGET

_DOT_SHAPES = {FILE: "note", GROUP: "folder", STEP: "ellipse", TARGET: "box"}
_MERMAID_SHAPES = {FILE: '["{}"]', GROUP: '[("{}")]', STEP: '(["{}"])', TARGET: '[["{}"]]'}
#: Besides letters and digits, these characters have no special meaning in a label of Mermaid.
_PLAIN_IN_MERMAID = " ./-(),+"


def as_dot(drawing: Drawing) -> str:
    lines = ["digraph build {", "  rankdir=LR;"]
    for node in drawing["nodes"]:
        label = _escape_for_dot(node["label"])
        shape = _DOT_SHAPES[node["kind"]]
        lines.append(f'  {node["id"]} [label="{label}", shape={shape}];')
    for edge in drawing["edges"]:
        lines.append(f"  {edge['from']} -> {edge['to']};")
    lines.append("}")
    return "\n".join(lines)


def as_mermaid(drawing: Drawing) -> str:
    lines = ["flowchart LR"]
    for node in drawing["nodes"]:
        label = _escape_for_mermaid(node["label"])
        label_in_shape = _MERMAID_SHAPES[node["kind"]].format(label)
        lines.append(f"  {node['id']}{label_in_shape}")
    for edge in drawing["edges"]:
        lines.append(f"  {edge['from']} --> {edge['to']}")
    return "\n".join(lines)


def _escape_for_dot(label: str) -> str:
    """Graphviz reads backslash escapes and HTML entities in a label."""
    return _printable(label).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")


def _escape_for_mermaid(label: str) -> str:
    escaped = ""
    for character in _printable(label):
        if character.isalnum() or character in _PLAIN_IN_MERMAID:
            escaped += character
        else:
            escaped += f"#{ord(character)};"
    return escaped


def _printable(text: str) -> str:
    for character in set(text):
        if not character.isprintable():
            text = text.replace(character, "\N{REPLACEMENT CHARACTER}")
    return text
