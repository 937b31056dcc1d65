"""Warnings about calls that do nothing, or never return, in the way that a kernel is built."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from scons_ascend.errors import Position
from scons_ascend.formats.cxx import calls
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common.prescan import Prescan
from scons_ascend.rules.kernel.kernel_pass import EntryGroup
from scons_ascend.rules.kernel.resolved import ResolvedKernel

#: The place of the first call of each name.
_Calls = Mapping[str, Position]


def warn_of_calls(kernel: ResolvedKernel, source: str, prescan: Prescan, groups: Sequence[EntryGroup]) -> None:
    """``groups`` are those of the whole kernel."""
    made = _own_calls(kernel, source, prescan)
    _note_dropped_output(kernel, source, made)
    if backend_for(kernel.plan.config).makes_device_images:
        _warn_of_waiting_alone(kernel, made, groups)
        _warn_of_matmul_without_workspace(kernel, source, made, groups)


def _own_calls(kernel: ResolvedKernel, source: str, prescan: Prescan) -> _Calls:
    """Headers outside the source's folder are left out. They are libraries, most of whose code a kernel never uses."""
    folder = os.path.join(os.path.dirname(os.path.abspath(source)), "")
    places: dict[str, Position] = {}
    for path, file in prescan.files.items():
        if os.path.abspath(path).startswith(folder):
            for name, line in file.calls.items():
                places.setdefault(name, Position(kernel.plan.config.roots.shown(path), line))
    return places


def _first_of(names: Iterable[str], made: _Calls) -> str | None:
    return next((name for name in names if name in made), None)


def _note_dropped_output(kernel: ResolvedKernel, source: str, made: _Calls) -> None:
    plan = kernel.plan
    settings = kernel.settings(source)
    if settings.dump or "ASCENDC_DUMP" in kernel.macros(source):
        return
    dropped = _first_of(calls.PRINTING, made)
    # Nobody expects asserts in a release build. In a debug build people do, but a device's go with its printing.
    if not dropped and settings.debug and backend_for(plan.config).makes_device_images:
        dropped = _first_of(calls.ASSERTING, made)
    if dropped:
        message = f"'{plan.target.name}' calls {dropped}, which does nothing under profile={plan.config.profile}"
        plan.warn(message, made[dropped], "Build with profile=print, or set 'dump: true'.", severity="note")


def _warn_of_waiting_alone(kernel: ResolvedKernel, made: _Calls, groups: Sequence[EntryGroup]) -> None:
    plan = kernel.plan
    wait = _first_of(calls.HARDWARE_WAITS, made)
    if not wait or any(group.type.cross_core for group in groups):
        return
    own_type = groups[0].type
    for other in plan.toolchain.types.values():
        if other.cross_core and other.cores == own_type.cores:
            message = f"'{plan.target.name}' calls {wait}, but cores of type {own_type.name} cannot wait for each other"
            plan.warn(message, made[wait], f"It may hang. Give it the type {other.name}, which runs on the same cores.")
            return


def _warn_of_matmul_without_workspace(
    kernel: ResolvedKernel, source: str, made: _Calls, groups: Sequence[EntryGroup]
) -> None:
    plan = kernel.plan
    if calls.MATMUL_START not in made or "clear_workspace" not in plan.toolchain.wrapper:
        return
    if calls.WORKSPACE_CLEARING in made or "HAVE_WORKSPACE" in kernel.macros(source):
        return
    if any(len(group.type.cores) > 1 for group in groups):
        message = f"'{plan.target.name}' has {calls.MATMUL_START} without HAVE_WORKSPACE, so its vector cores may hang"
        fix = "They wait until the workspace has been cleared. Add HAVE_WORKSPACE to its 'defines'."
        plan.warn(message, made[calls.MATMUL_START], fix)
