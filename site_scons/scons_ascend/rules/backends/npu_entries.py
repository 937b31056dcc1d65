"""Generated entries on an NPU.

The generated function takes the entry's name, as in the vendor's ascendc_library. Macros rename the user's function
and make it an inline one.
"""

from __future__ import annotations

from collections.abc import Sequence

from scons_ascend.formats.loader import MIXED_TYPES
from scons_ascend.rules.backends.entry_writer import EntryNames, EntryWriter, WrappedEntry, array_in_section

#: What __aicore__ means, in the form that may stand beside it. A function with neither is the host's.
_ON_DEVICE = "__attribute__((cce_aicore))"
#: What follows #define for each keyword, while the user's source is read.
_KEYWORD_MACROS = {
    "__global__": "__global__ inline",
    "__vector__": f"__vector__ {_ON_DEVICE}",
    "__cube__": f"__cube__ {_ON_DEVICE}",
    "__mix__": f"__mix__(...) {_ON_DEVICE}",
}

# A metadata record is a 16-bit tag, a 16-bit length in bytes, and a value.
_TYPE_TAG = 1
_RATIO_TAG = 3
_VALUE_BYTES = 4


class NpuEntryWriter(EntryWriter):
    def before_source(self, entries: Sequence[EntryNames]) -> list[str]:
        lines = ["// Generated. Turns the entries of the source that follows into inline functions."]
        for keyword, macro in _KEYWORD_MACROS.items():
            lines.append(f'#pragma push_macro("{keyword}")')
            lines.append(f"#undef {keyword}")
            lines.append(f"#define {macro}")
        for entry in entries:
            lines.append(f"#define {entry.name} {entry.renamed}")
        return lines

    def after_source(self, entry_names: Sequence[str]) -> list[str]:
        lines = ["#include <stdint.h>"]
        for name in entry_names:
            lines.append(f"#undef {name}")
        for keyword in _KEYWORD_MACROS:
            lines.append(f'#pragma pop_macro("{keyword}")')
        lines.append("#ifndef __global__")
        lines.append("#define __global__ __attribute__((cce_kernel))")
        lines.append("#endif")
        return lines

    def function_head(self, entry: WrappedEntry) -> str:
        name = entry.function
        if not entry.compiler_adds_suffix:
            name += entry.suffix
        return f'extern "C" __global__ __aicore__ void {name}({entry.parameter_list})'

    def users_function(self, entry: WrappedEntry) -> str:
        return entry.renamed

    def registration(self, entry: WrappedEntry) -> list[str]:
        """The loader takes the kernel's type and ratio from these records. It may refuse a ratio for other types."""
        words = [_TYPE_TAG, _VALUE_BYTES, entry.type.meta, 0]
        if entry.type.meta in MIXED_TYPES:
            words += [_RATIO_TAG, _VALUE_BYTES, *entry.type.ratio]
        section = f".ascend.meta.{entry.function}{entry.suffix}"
        name = f"scons_ascend_meta_{entry.function}"
        return [array_in_section(section, "unsigned short", name, words)]
