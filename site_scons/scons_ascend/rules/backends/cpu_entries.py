"""Generated entries on the CPU. The user's function keeps its name, and the launcher calls a function beside it."""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.rules.backends.entry_writer import EntryNames, EntryWriter, WrappedEntry


class CpuEntryWriter(EntryWriter):
    def before_source(self, entries: Sequence[EntryNames]) -> list[str]:
        return []

    def after_source(self, entry_names: Sequence[str]) -> list[str]:
        return ['#include "scons_ascend/entry.h"']

    def function_head(self, entry: WrappedEntry) -> str:
        return f"static void scons_ascend_run_{entry.function}({entry.parameter_list})"

    def users_function(self, entry: WrappedEntry) -> str:
        return entry.name

    def registration(self, entry: WrappedEntry) -> list[str]:
        function = entry.function
        cube_cores, vector_cores = 0, 0
        if entry.core in ("cube", "vec"):
            cube_cores, vector_cores = entry.type.ratio
        return [
            f"SCONS_ASCEND_ENTRY({function}{entry.suffix}, scons_ascend_run_{function})",
            f"SCONS_ASCEND_CORES({function}, {cube_cores}, {vector_cores})",
        ]
