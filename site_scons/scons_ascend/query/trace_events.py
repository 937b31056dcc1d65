"""A build in the Trace Event format, which Perfetto and Chrome read."""

from __future__ import annotations

from typing import Any

from scons_ascend.query.last_build import LastBuild, TimedStep

# These are the format's codes for two types of event.
_METADATA = "M"
_WITH_DURATION = "X"
#: The build is shown as one process, with a thread for each slot.
_PROCESS_ID = 1


def trace_of(build: LastBuild) -> dict[str, Any]:
    slots = build.slots()
    events = [_process_name_event()]
    for slot in sorted(set(slots)):
        events.append(_slot_name_event(slot))
    for step, slot in zip(build.steps, slots, strict=True):
        events.append(_step_event(step, slot, build.start))
    return {"traceEvents": events, "displayTimeUnit": "ms"}


def _process_name_event() -> dict[str, Any]:
    return {"ph": _METADATA, "name": "process_name", "pid": _PROCESS_ID, "args": {"name": "scons"}}


def _slot_name_event(slot: int) -> dict[str, Any]:
    return {
        "ph": _METADATA,
        "name": "thread_name",
        "pid": _PROCESS_ID,
        "tid": slot,
        "args": {"name": f"slot {slot}"},
    }


def _step_event(step: TimedStep, slot: int, build_start: float) -> dict[str, Any]:
    start = _microseconds(step.start - build_start)
    end = _microseconds(step.end - build_start)
    return {
        "ph": _WITH_DURATION,
        "name": f"{step.kind} {step.label}",
        "cat": step.kind,
        "pid": _PROCESS_ID,
        "tid": slot,
        "ts": start,
        "dur": end - start,
        "args": {
            "soc": step.soc,
            "target": step.target,
            "output": step.output,
            "outcome": step.outcome,
            "memory": step.memory,
        },
    }


def _microseconds(seconds: float) -> int:
    return round(seconds * 1_000_000)
