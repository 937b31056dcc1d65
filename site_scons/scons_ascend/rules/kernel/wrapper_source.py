"""The text of a generated wrapper, which prepares a core and then calls the user's function.

The back end's ``EntryWriter`` gives the lines that differ between the CPU and an NPU. The toolchain file gives the
statements that prepare the core.
"""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend import NATIVE
from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.formats.cxx import parameter_types
from scons_ascend.formats.cxx.declarations import Entry, Parameter
from scons_ascend.formats.placeholders import Values, fill
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.backends.entry_writer import EntryNames, WrappedEntry, array_in_section
from scons_ascend.rules.kernel.entry_signature import (
    DUMP_PARAMETER,
    FFTS_PARAMETER,
    function_name,
    launched_parameters,
    layout_section,
    unsized_parameters,
)
from scons_ascend.rules.kernel.kernel_pass import Pass, PassFiles, WrapperFeatures


class Wrapper:
    """The wrapper of one pass."""

    def __init__(self, plan: Plan, kernel_pass: Pass, features: WrapperFeatures) -> None:
        self._plan = plan
        self._group = kernel_pass.group
        self._core = kernel_pass.core
        self._compiler_adds_suffix = kernel_pass.style.compiler_adds_suffix
        self._features = features
        self._writer = backend_for(plan.config).entry_writer()

    def files(self, stem: str, source_entries: Sequence[Entry]) -> PassFiles:
        """``source_entries`` has all entries of the source, also those that other passes wrap."""
        included = []
        texts = {}
        if any(unsized_parameters(entry) for entry in self._group.entries):
            included.append(f"{NATIVE}/layout.h")
        opening = self._opening(source_entries)
        if opening:
            included.append(f"{stem}.h")
            texts[f"{stem}.h"] = _text(opening)
        included.append(self._group.source)
        texts[f"{stem}.cpp"] = _text(self._closing())
        return PassFiles(main=f"{stem}.cpp", included=tuple(included), texts=texts)

    def _opening(self, entries: Sequence[Entry]) -> list[str]:
        """Return the lines that go ahead of the user's source."""
        return self._writer.before_source([self._names(entry) for entry in entries])

    def _names(self, entry: Entry) -> EntryNames:
        function = function_name(entry, self._group.tiling_key, self._features)
        renamed = f"{function}_origin"
        if len(self._group.type.cores) > 1:
            # If the compiler does not inline the function, the linker must not take one core's copy for the other's.
            renamed += f"_{self._core}"
        return EntryNames(entry.name, function, renamed)

    def _closing(self) -> list[str]:
        """Return the lines that follow the user's source."""
        entries = self._group.entries
        lines = ["// Generated. The entries that are launched."]
        lines += self._writer.after_source([entry.name for entry in entries])
        if self._features.workspace or self._features.dump:
            lines.append('#include "kernel_operator.h"')
        for entry in entries:
            if entry.namespace:
                lines += [f"namespace {entry.namespace} {{", *self._definition(entry), "}"]
            else:
                lines += self._definition(entry)
        return lines

    def _definition(self, entry: Entry) -> list[str]:
        parameters = launched_parameters(entry, self._features)
        names = self._names(entry)
        wrapped = WrappedEntry(
            name=names.name,
            function=names.function,
            renamed=names.renamed,
            parameter_list=", ".join(f"{each.type} {each.name}" for each in parameters),
            type=self._group.type,
            core=self._core,
            compiler_adds_suffix=self._compiler_adds_suffix,
        )
        lines = [f"{self._writer.function_head(wrapped)} {{"]
        for statement in self._body(entry, self._writer.users_function(wrapped)):
            lines.append(f"    {statement}")
        lines.append("}")
        lines += self._writer.registration(wrapped)
        lines += _layout_lines(entry, wrapped.function)
        return lines

    def _body(self, entry: Entry, users_function: str) -> list[str]:
        features = self._features
        values = {
            "ffts": FFTS_PARAMETER.name,
            "dump": DUMP_PARAMETER.name,
            "mixed": str(self._group.type.cross_core).lower(),
        }
        statements = []
        if features.ffts:
            statements += self._toolchain_statements("ffts", values)
        if features.dump:
            statements += self._toolchain_statements("dump", values)
        if features.workspace and entry.parameters:
            statements += self._workspace_statements(_workspace_parameter(entry, features).name)
        statements.append(_call(entry, users_function, self._group.tiling_key))
        if features.ending:
            statements += self._toolchain_statements("end", {})
        return statements

    def _workspace_statements(self, workspace: str) -> list[str]:
        is_cross_core = self._group.type.cross_core
        values = {"workspace": workspace}
        statements = []
        if is_cross_core:
            statements.append(f"if ({workspace} == nullptr) return;")
        statements += self._toolchain_statements("workspace", values)
        if is_cross_core:
            statements += self._toolchain_statements("clear_workspace", values)
        statements += self._toolchain_statements("user_workspace", values)
        return statements

    def _toolchain_statements(self, name: str, values: Values) -> list[str]:
        return fill(self._plan.toolchain.wrapper.get(name, ()), values)


def _text(lines: Sequence[str]) -> str:
    return "\n".join(lines) + "\n"


def _call(entry: Entry, users_function: str, tiling_key: int | None) -> str:
    for key, template_arguments in entry.instances:
        if key == tiling_key:
            users_function += f"<{template_arguments}>"
    scope = "::"
    if entry.namespace:
        scope = f"::{entry.namespace}::"
    arguments = ", ".join(parameter.name for parameter in entry.parameters)
    return f"{scope}{users_function}({arguments});"


def _workspace_parameter(entry: Entry, features: WrapperFeatures) -> Parameter:
    *earlier, workspace = entry.parameters
    if features.tiling_after_workspace and earlier:
        workspace = earlier[-1]
    if parameter_types.describe(workspace).kind not in ("pointer", "unknown"):
        message = f"HAVE_WORKSPACE is set, but '{workspace.name}' is no pointer"
        fix = "The workspace is the last parameter, or the last but one with HAVE_TILING."
        raise AscendError(message, entry.at, fix)
    return workspace


def _layout_lines(entry: Entry, function: str) -> list[str]:
    """Have the compiler record the size of each parameter whose type's name does not tell it."""
    rows = [f"SCONS_ASCEND_LAYOUT({parameter.type})" for parameter in unsized_parameters(entry)]
    if not rows:
        return []
    name = f"scons_ascend_layout_{function}"
    return [array_in_section(layout_section(function), "unsigned", name, rows)]
