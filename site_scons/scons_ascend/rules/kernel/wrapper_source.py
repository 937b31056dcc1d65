"""The generated entry that prepares a core and then calls the user's function.

On a device it takes the entry's name, as in the vendor's ascendc_library, and the user's function becomes an inline
one. On the CPU it is what the launcher calls.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import Entry, Parameter
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Toolchain
from scons_ascend.rules.kernel.kernel_types import EntryGroup, WrapperFeatures

_KEYWORDS = {
    "__global__": "__global__ inline",
    "__vector__": "__vector__",
    "__cube__": "__cube__",
    "__mix__": "__mix__(...)",
}
_FFTS = Parameter("__gm__ uint8_t*", "scons_ascend_ffts")
_DUMP = Parameter("__gm__ uint8_t*", "scons_ascend_dump")
_TYPE_RECORD, _RATIO_RECORD = 1, 3


def function_name(entry: Entry, key: int | None) -> str:
    return entry.name if key is None else f"{entry.name}_{key}"


def parameters(entry: Entry, needs: WrapperFeatures) -> list[dict[str, Any]]:
    """Describe the parameters of the function that is launched."""
    return [
        *([parameter_types.describe(_FFTS, "ffts")] if needs.ffts else []),
        *map(parameter_types.describe, entry.parameters),
        *([parameter_types.describe(_DUMP, "dump")] if needs.dump else []),
    ]


def opening(entries: list[Entry], key: int | None) -> str:
    """Return the text that goes ahead of the source on a device."""
    lines = ["// Generated. Turns the entries of the source that follows into inline functions."]
    for keyword, definition in _KEYWORDS.items():
        lines += [f'#pragma push_macro("{keyword}")', f"#undef {keyword}", f"#define {definition}"]
    lines += [f"#define {entry.name} {function_name(entry, key)}_origin" for entry in entries]
    return "\n".join(lines) + "\n"


def closing(toolchain: Toolchain, part: EntryGroup, core: str, needs: WrapperFeatures, add_suffix: bool) -> str:
    """Return the text that follows the source. ``add_suffix`` is false where the compiler does that."""
    lines = ["// Generated. The entries that are launched."]
    if toolchain.needs_toolkit:
        lines += ["#include <stdint.h>"]
        lines += [f"#undef {entry.name}" for entry in part.entries]
        lines += [f'#pragma pop_macro("{keyword}")' for keyword in _KEYWORDS]
        lines += ["#ifndef __global__", "#define __global__ __attribute__((cce_kernel))", "#endif"]
    else:
        lines += ['#include "scons_ascend/entry.h"']
    if needs.workspace or needs.dump:
        lines += ['#include "kernel_operator.h"']
    for entry in part.entries:
        definition = list(_definition(toolchain, part, entry, core, needs, add_suffix))
        lines += [f"namespace {entry.namespace} {{", *definition, "}"] if entry.namespace else definition
    return "\n".join(lines) + "\n"


def _definition(
    toolchain: Toolchain, part: EntryGroup, entry: Entry, core: str, needs: WrapperFeatures, add_suffix: bool
) -> Iterator[str]:
    function = function_name(entry, part.key)
    suffix = part.type.suffixes.get(core, "")
    listed = ", ".join(f"{parameter['type']} {parameter['name']}" for parameter in parameters(entry, needs))
    if toolchain.needs_toolkit:
        yield f'extern "C" __global__ __aicore__ void {function}{suffix if add_suffix else ""}({listed}) {{'
    else:
        yield f"static void scons_ascend_run_{function}({listed}) {{"
    yield from (f"    {line}" for line in _preparation(toolchain, part, entry, needs))
    callee = f"{function}_origin" if toolchain.needs_toolkit else entry.name
    scope = f"::{entry.namespace}::" if entry.namespace else "::"
    yield f"    {scope}{callee}({', '.join(parameter.name for parameter in entry.parameters)});"
    yield from (f"    {line}" for line in toolchain.wrapper.get("end", ()) if needs.ending)
    yield "}"
    if toolchain.needs_toolkit:
        # Records of 16-bit type, 16-bit length and value, from which the loader takes the kernel's type and ratio.
        words = [_TYPE_RECORD, 4, part.type.meta, 0, *([_RATIO_RECORD, 4, *part.type.ratio] if suffix else [])]
        yield _constant(f".ascend.meta.{function}{suffix}", f"unsigned short scons_ascend_meta_{function}", words)
    else:
        yield f"SCONS_ASCEND_ENTRY({function}{suffix}, scons_ascend_run_{function})"
        cubes, vecs = part.type.ratio if core in ("cube", "vec") else (0, 0)
        yield f"SCONS_ASCEND_CORES({function}, {cubes}, {vecs})"
    if unknown := [f"SCONS_ASCEND_LAYOUT({p.type})" for p in entry.parameters if not parameter_types.is_known(p)]:
        yield _constant(f".scons_ascend.layout.{function}", f"unsigned scons_ascend_layout_{function}", unknown)


def _constant(section: str, declaration: str, values: list[Any]) -> str:
    attribute = f'__attribute__((used, section("{section}")))'
    return f"static const {declaration}[] {attribute} = {{{', '.join(map(str, values))}}};"


def _preparation(toolchain: Toolchain, part: EntryGroup, entry: Entry, needs: WrapperFeatures) -> Iterator[str]:
    values = {"ffts": _FFTS.name, "dump": _DUMP.name, "mixed": str(part.type.cross_core).lower()}
    jobs = ["ffts"] * needs.ffts + ["dump"] * needs.dump
    yield from fill([line for job in jobs for line in toolchain.wrapper.get(job, ())], values)
    if needs.workspace and entry.parameters:
        workspace = entry.parameters[max(-needs.workspace, -len(entry.parameters))]
        if parameter_types.describe(workspace)["kind"] not in ("pointer", "unknown"):
            fix = "The workspace is the last parameter, or the last but one with HAVE_TILING."
            raise AscendError(f"HAVE_WORKSPACE is set, but '{workspace.name}' is no pointer", entry.at, fix)
        if part.type.cross_core:
            yield f"if ({workspace.name} == nullptr) return;"
        jobs = ["workspace", *["clear_workspace"] * part.type.cross_core, "user_workspace"]
        yield from fill(
            [line for job in jobs for line in toolchain.wrapper.get(job, ())], {"workspace": workspace.name}
        )
