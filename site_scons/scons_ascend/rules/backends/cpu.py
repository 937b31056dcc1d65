"""The back end for soc=host. The host's C++ compiler builds the kernels, with this package's headers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from scons_ascend.rules.backends.backend import OWN_HEADER_DIRS, OWN_HEADERS, OWN_KEYWORDS, Backend

if TYPE_CHECKING:
    from scons_ascend.rules.backends.entry_writer import EntryWriter


class CpuBackend(Backend):
    has_device_compiler = False
    makes_device_images = False
    always_wraps_entries = True
    isolates_entry_groups = True
    sanitizes_host_code = True
    fixed_flow = "host"
    tiling_macros = f"{OWN_HEADERS}/scons_ascend/tiling_data.h"

    def kernel_forced_includes(self) -> tuple[str, ...]:
        return (OWN_KEYWORDS,)

    def kernel_include_dirs(self) -> tuple[str, ...]:
        return OWN_HEADER_DIRS

    def host_include_dirs(self) -> tuple[str, ...]:
        return OWN_HEADER_DIRS

    def entry_writer(self) -> EntryWriter:
        from scons_ascend.rules.backends.cpu_entries import CpuEntryWriter

        return CpuEntryWriter()

    def acl_root(self) -> str | None:
        return None

    def uses_cpu_debugger(self) -> bool:
        return False

    def installed_header_dirs(self) -> dict[str, str]:
        return dict.fromkeys(OWN_HEADER_DIRS, "share/scons-ascend/host")
