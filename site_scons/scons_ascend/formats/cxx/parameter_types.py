"""An entry's parameters as the kernel JSON describes them."""

from __future__ import annotations

import re
from typing import Any

from scons_ascend.formats.cxx.declarations import Parameter

_SCALARS = {
    **{f"{u}int{bits}_t": (f"{u}int", bits // 8) for u in ("", "u") for bits in (8, 16, 32, 64)},
    **{name: ("int", size) for name, size in (("short", 2), ("int", 4), ("long", 8), ("long long", 8))},
    **{f"unsigned{name}": ("uint", size) for name, size in (("", 4), (" int", 4), (" long", 8), (" long long", 8))},
    "size_t": ("uint", 8),
    "bool": ("bool", 1),
    "half": ("float", 2),
    "float": ("float", 4),
    "double": ("float", 8),
    "GM_ADDR": ("pointer", 8),
}


def describe(parameter: Parameter, supplied: str = "") -> dict[str, Any]:
    """Describe what the type's name tells. For any other type, a wrapper asks the compiler."""
    bare = " ".join(re.sub(r"\b(const\b|volatile\b|std::|__restrict\b|__\w+__\b)", " ", parameter.type).split())
    kind, size = ("pointer", 8) if bare.endswith("*") else _SCALARS.get(bare, ("unknown", None))
    described = {"name": parameter.name, "type": parameter.type, "kind": kind, "size": size, "align": size}
    supplied = supplied or parameter.supplied
    return {**described, "supplied": supplied} if supplied else described


def is_known(parameter: Parameter) -> bool:
    return bool(describe(parameter)["kind"] != "unknown")
