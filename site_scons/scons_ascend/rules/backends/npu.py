"""The back end for Ascend chips. The toolkit's compiler builds the kernels, with the toolkit's headers.

Under paper=1 there is no toolkit. The planned commands then name this package's headers in place of the toolkit's.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from scons_ascend import NATIVE
from scons_ascend.rules.backends.backend import OWN_HEADER_DIRS, OWN_KEYWORDS, Backend

if TYPE_CHECKING:
    from scons_ascend.rules.backends.entry_writer import EntryWriter

#: The folders of a toolkit that may hold headers for host code.
_HOST_HEADER_FOLDERS = (
    "include",
    "include/ascendc/highlevel_api",
    "include/experiment",
    "include/experiment/runtime",
    "include/experiment/msprof",
    "pkg_inc",
    "pkg_inc/runtime",
    "pkg_inc/profiling",
)


class NpuBackend(Backend):
    has_device_compiler = True
    makes_device_images = True
    always_wraps_entries = False
    isolates_entry_groups = False
    sanitizes_host_code = False
    fixed_flow = None
    tiling_macros = f"{NATIVE}/tiling_data.h"
    template_key_include_dirs = ("{cann}/include",)

    def kernel_forced_includes(self) -> tuple[str, ...]:
        toolkit = self.config.toolkit
        if toolkit is None:
            return (OWN_KEYWORDS,)
        return toolkit.forced_includes

    def kernel_include_dirs(self) -> tuple[str, ...]:
        toolkit = self.config.toolkit
        if toolkit is None:
            return OWN_HEADER_DIRS
        return toolkit.include_dirs

    def host_include_dirs(self) -> tuple[str, ...]:
        toolkit = self.config.toolkit
        if toolkit is None:
            return OWN_HEADER_DIRS
        return tuple(f"{toolkit.root}/{folder}" for folder in _HOST_HEADER_FOLDERS)

    def entry_writer(self) -> EntryWriter:
        from scons_ascend.rules.backends.npu_entries import NpuEntryWriter

        return NpuEntryWriter()

    def acl_root(self) -> str | None:
        toolkit = self.config.toolkit
        if toolkit is None:
            return None
        return toolkit.root

    def uses_cpu_debugger(self) -> bool:
        return self.config.workspace.variables.run_mode == "cpu"

    def installed_header_dirs(self) -> dict[str, str]:
        return {}
