"""Telling a user that a call which prints will not reach the terminal."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import Position
from scons_ascend.rules.common import command_lines
from scons_ascend.workspace.settings import Settings

#: The macro by which the vendor's headers turn printing on and off. The setting 'dump' gives it its value.
_SWITCH = "ASCENDC_DUMP"


def note_if_dropped(plan: Plan, settings: Settings, call: str, at: Position) -> None:
    if _SWITCH in command_lines.defined_macros(settings):
        return
    subject = f"'{plan.target.name}' calls {call}"
    if not plan.toolchain.prints:
        message = f"{subject}, but this toolkit has no way to print on {plan.config.soc.spelling}"
        plan.warn(message, at, "Build with soc=host profile=print to see the text.", severity="note")
    elif not settings.dump:
        message = f"{subject}, which does nothing under profile={plan.config.profile}"
        plan.warn(message, at, "Build with profile=print, or set 'dump: true'.", severity="note")


def warn_if_unprepared(plan: Plan, settings: Settings, call: str, at: Position, how_to_get_buffer: str | None) -> None:
    """A device that prints with nowhere to print to writes to a wild address.

    ``how_to_get_buffer`` is advice for code that the build cannot pass a buffer to, and None for other code.
    """
    is_switched_off = settings.defines.get(_SWITCH) == "0" or f"-D{_SWITCH}=0" in settings.flags
    if is_switched_off:
        return
    subject = f"'{plan.target.name}' calls {call}"
    if not settings.dump and _SWITCH in command_lines.defined_macros(settings):
        message = f"{subject} and defines {_SWITCH} itself. On some releases that alone makes the kernel crash"
        plan.warn(message, at, "Set 'dump: true' in place of the define.")
    elif settings.dump and how_to_get_buffer and "dump" in plan.toolchain.wrapper:
        message = f"{subject} with no buffer to print into, so the kernel may crash"
        plan.warn(message, at, f"{how_to_get_buffer} Or pass a buffer to AscendC::InitDump yourself.")
