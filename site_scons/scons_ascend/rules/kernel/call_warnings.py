"""Warnings about calls that do nothing, or never return, in the way that a kernel is built."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence

from scons_ascend.errors import Position
from scons_ascend.formats.cxx import calls
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.rules.common import printing
from scons_ascend.rules.common.prescan import Prescan
from scons_ascend.rules.kernel.kernel_pass import EntryGroup
from scons_ascend.rules.kernel.resolved import ResolvedKernel
from scons_ascend.rules.kernel.wrapper_policy import Wrapping

#: The place of the first call of each name.
_Calls = Mapping[str, Position]


def warn_of_calls(
    kernel: ResolvedKernel, source: str, prescan: Prescan, groups: Sequence[EntryGroup], wrapping: Wrapping
) -> None:
    """``groups`` are those of the whole kernel."""
    made = _own_calls(kernel, source, prescan)
    _warn_of_printing(kernel, source, made, wrapping)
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


def _warn_of_printing(kernel: ResolvedKernel, source: str, made: _Calls, wrapping: Wrapping) -> None:
    plan = kernel.plan
    settings = kernel.settings(source)
    is_on_device = backend_for(plan.config).makes_device_images
    call = _first_of(calls.PRINTING, made)
    # Nobody expects asserts in a release build. In a debug build people do, but a device's go with its printing.
    if not call and is_on_device and (settings.debug or settings.dump):
        call = _first_of(calls.ASSERTING, made)
    if not call:
        return
    printing.note_if_dropped(plan, settings, call, made[call])
    if is_on_device and calls.BUFFER_START not in made:
        how_to_get_buffer = None if wrapping is Wrapping.FULL else "Remove 'wrapper: false'."
        printing.warn_if_unprepared(plan, settings, call, made[call], how_to_get_buffer)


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
