"""The tiling structs of an operator's kernel, where its host code defines them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scons_ascend.rules.kernel.tiling_header import Structs, is_key
from scons_ascend.rules.operator.cpu.description import Layout


class KnownStructs(NamedTuple):
    """The structs that the kernel API defines by itself, such as that of Matmul, and their header."""

    names: frozenset[str] = frozenset()
    header: str = ""


def structs_by_condition(layouts: Mapping[int | None, Layout]) -> Structs:
    """``layouts`` has the struct of each tiling key, and the default under None."""
    structs = {}
    for key, layout in layouts.items():
        condition = "" if key is None else is_key(key)
        structs[condition] = layout["name"]
    return structs


def struct_definitions(layouts: Iterable[Layout], known: KnownStructs) -> list[str]:
    """Natural alignment, with each struct aligned to 8 bytes, gives the offsets that the host uses."""
    lines = [f'#include "{known.header}"'] if known.header else []
    for layout in _inner_first(layouts).values():
        if layout["name"] in known.names:
            continue
        lines.append(f"struct alignas(8) {layout['name']} {{")
        for field in layout["fields"]:
            bounds = f"[{field['count']}]" if "count" in field else ""
            lines.append(f"    {field['type']} {field['name']}{bounds};")
        lines.append("};")
    return lines


def _inner_first(layouts: Iterable[Layout]) -> dict[str, Layout]:
    """Return the structs and all those inside them, by name, in an order in which they can be defined."""
    ordered: dict[str, Layout] = {}
    for layout in layouts:
        fields: Sequence[Layout] = layout["fields"]
        ordered.update(_inner_first(field["struct"] for field in fields if "struct" in field))
        ordered[layout["name"]] = layout
    return ordered
