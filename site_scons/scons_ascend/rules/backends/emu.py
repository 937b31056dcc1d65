"""The back end for run_mode=emu. The host's C++ compiler builds the kernels, with the toolkit's headers."""

from __future__ import annotations

from scons_ascend import NATIVE
from scons_ascend.rules.backends.cpu import CpuBackend
from scons_ascend.rules.backends.npu import NpuBackend

#: The prelude, and the ACL subset under the names of the toolkit's ACL.
EMU_HEADERS = f"{NATIVE}/emu/include"


class EmuBackend(CpuBackend):
    rewrites_device_code = True
    tiling_macros = NpuBackend.tiling_macros

    def kernel_forced_includes(self) -> tuple[str, ...]:
        return (f"{EMU_HEADERS}/scons_ascend/emu/prelude.h",)

    def kernel_include_dirs(self) -> tuple[str, ...]:
        """The subset's folder comes last, so that it serves only those headers which the toolkit lacks."""
        for_npu = NpuBackend(self.config)
        toolkit_folders = (*for_npu.kernel_include_dirs(), *for_npu.host_include_dirs(), *self._tiling_folder())
        return tuple(dict.fromkeys((EMU_HEADERS, *toolkit_folders, *super().kernel_include_dirs())))

    def host_include_dirs(self) -> tuple[str, ...]:
        """A file with both kinds of code needs all of them."""
        return self.kernel_include_dirs()

    def _tiling_folder(self) -> tuple[str, ...]:
        """The vendor's own CPU mode searches it too, and sources include "platform/platform_ascendc.h" from it."""
        toolkit = self.config.toolkit
        return (f"{toolkit.root}/include/tiling",) if toolkit else ()
