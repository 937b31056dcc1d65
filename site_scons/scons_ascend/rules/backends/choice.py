"""The one place that chooses a back end."""

from __future__ import annotations

from scons_ascend.rules.backends.backend import Backend
from scons_ascend.rules.backends.cpu import CpuBackend
from scons_ascend.rules.backends.npu import NpuBackend
from scons_ascend.workspace.configuration import Configuration


def backend_for(config: Configuration) -> Backend:
    if config.toolchain.is_emulation:
        from scons_ascend.rules.backends.emu import EmuBackend

        return EmuBackend(config)
    if config.toolchain.needs_toolkit:
        return NpuBackend(config)
    return CpuBackend(config)
