"""Warnings about printing in a file with both host and device code."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import Position
from scons_ascend.formats.cxx import calls
from scons_ascend.formats.cxx.lexer import Source
from scons_ascend.rules.common import printing
from scons_ascend.rules.common.prescan import text_of
from scons_ascend.workspace.settings import Settings


def warn_of_printing(plan: Plan, source: str, settings: Settings, flow: str = "") -> None:
    """``flow`` is empty on the CPU."""
    text = Source.from_file(text_of(source, plan.tracker))
    lines = calls.notable_calls(text, (*calls.PRINTING_ON_DEVICE, calls.BUFFER_START))
    call = next((name for name in calls.PRINTING_ON_DEVICE if name in lines), None)
    if call is None:
        return
    at = Position(plan.config.roots.shown(source), lines[call])
    printing.note_if_dropped(plan, settings, call, at)
    # In the ASC flow the compiler prepares each kernel.
    if flow == "cce" and calls.BUFFER_START not in lines:
        printing.warn_if_unprepared(plan, settings, call, at, "Use 'flow: asc', or list the file as a kernel.")
