"""The header that tells an operator's kernel, for each tiling key, which struct it gets and which entry is called."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.rules.operator.cpu.description import Layout

#: This stands for the struct where there is none, and stops the compiler only if the kernel asks for it.
_NO_STRUCT = (
    '_Pragma("GCC error \\"no tiling struct is registered: use REGISTER_TILING_DEFAULT in the kernel,'
    ' or REGISTER_TILING_DATA_CLASS in its host code\\"") char'
)


def tiling_header(
    binary_name: str, entry_name: str, declared: KernelDeclarations, layouts: Mapping[int | None, Layout]
) -> str:
    """The generated entry calls ``binary_name``, which is a macro for the user's function."""
    lines = ["// Generated. The tiling struct and the entry of each tiling key."]
    lines.append('#include "scons_ascend/tiling_data.h"')

    # Each of these maps a condition to the macro's value. The first that holds counts.
    structs = {_is_key(key.key): key.tiling_struct for key in declared.template_keys if key.tiling_struct}
    functions = {_is_key(key.key): f"{entry_name}<{', '.join(key.arguments)}>" for key in declared.template_keys}

    default_struct = _NO_STRUCT
    for registered in declared.tiling_structs:
        if registered.condition:
            structs.setdefault(registered.condition, registered.name)
        else:
            default_struct = registered.name
    # A kernel that names its structs also defines them.
    if not structs and not declared.tiling_structs:
        lines += _definitions(layouts.values())
        for key, layout in layouts.items():
            if key is None:
                default_struct = layout["name"]
            else:
                structs[_is_key(key)] = layout["name"]

    lines += _macro("SCONS_ASCEND_TILING_STRUCT", structs, default_struct)
    lines += _macro(binary_name, functions, entry_name)
    return "\n".join(lines) + "\n"


def _is_key(key: int) -> str:
    return f"TILING_KEY_VAR == {key}UL"


def _macro(name: str, values: Mapping[str, str], default: str) -> list[str]:
    lines = ["#if 0"]
    for condition, value in values.items():
        lines += [f"#elif {condition}", f"#define {name} {value}"]
    return [*lines, "#else", f"#define {name} {default}", "#endif"]


def _definitions(layouts: Iterable[Layout]) -> list[str]:
    """Natural alignment, with each struct aligned to 8 bytes, gives the offsets that the host uses."""
    lines = []
    for layout in _inner_first(layouts).values():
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
