"""The generated entry that prepares a core and then calls the user's function.

On a device it takes the entry's name, as in the vendor's ascendc_library, and the user's function becomes an inline
one. On the CPU it is what the launcher calls.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import Entry, Parameter
from scons_ascend.formats.placeholders import fill
from scons_ascend.model import Toolchain
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.backends.entry_writer import EntryNames, WrappedEntry, array_in_section
from scons_ascend.rules.common import command_lines
from scons_ascend.rules.kernel.kernel_types import EntryGroup, WrapperFeatures

_FFTS = Parameter("__gm__ uint8_t*", "scons_ascend_ffts")
_DUMP = Parameter("__gm__ uint8_t*", "scons_ascend_dump")


def function_name(entry: Entry, key: int | None) -> str:
    return entry.name if key is None else f"{entry.name}_{key}"


def parameters(entry: Entry, needs: WrapperFeatures) -> list[dict[str, Any]]:
    """Describe the parameters of the function that is launched."""
    return [
        *([parameter_types.describe(_FFTS, "ffts")] if needs.ffts else []),
        *map(parameter_types.describe, entry.parameters),
        *([parameter_types.describe(_DUMP, "dump")] if needs.dump else []),
    ]


def opening(plan: Plan, entries: Sequence[Entry], key: int | None) -> str:
    """Return the text that goes ahead of the source. It may be empty."""
    names = [EntryNames(entry.name, function_name(entry, key)) for entry in entries]
    lines = backend_for(plan.config).entry_writer().before_source(names)
    return "".join(f"{line}\n" for line in lines)


def closing(plan: Plan, part: EntryGroup, core: str, needs: WrapperFeatures) -> str:
    """Return the text that follows the source."""
    lines = ["// Generated. The entries that are launched."]
    lines += backend_for(plan.config).entry_writer().after_source([entry.name for entry in part.entries])
    if needs.workspace or needs.dump:
        lines += ['#include "kernel_operator.h"']
    for entry in part.entries:
        definition = list(_definition(plan, part, entry, core, needs))
        lines += [f"namespace {entry.namespace} {{", *definition, "}"] if entry.namespace else definition
    return "\n".join(lines) + "\n"


def _definition(plan: Plan, part: EntryGroup, entry: Entry, core: str, needs: WrapperFeatures) -> Iterator[str]:
    writer = backend_for(plan.config).entry_writer()
    function = function_name(entry, part.key)
    listed = ", ".join(f"{parameter['type']} {parameter['name']}" for parameter in parameters(entry, needs))
    adds_suffix = command_lines.compiler_adds_suffix(plan, part.type)
    wrapped = WrappedEntry(entry.name, function, listed, part.type, core, adds_suffix)
    yield f"{writer.function_head(wrapped)} {{"
    yield from (f"    {line}" for line in _preparation(plan.toolchain, part, entry, needs))
    scope = f"::{entry.namespace}::" if entry.namespace else "::"
    yield f"    {scope}{writer.users_function(wrapped)}({', '.join(parameter.name for parameter in entry.parameters)});"
    yield from (f"    {line}" for line in plan.toolchain.wrapper.get("end", ()) if needs.ending)
    yield "}"
    yield from writer.registration(wrapped)
    if unknown := [f"SCONS_ASCEND_LAYOUT({p.type})" for p in entry.parameters if not parameter_types.is_known(p)]:
        section = f".scons_ascend.layout.{function}"
        yield array_in_section(section, "unsigned", f"scons_ascend_layout_{function}", unknown)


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
