"""Reading the result of the last build that ran a step."""

from __future__ import annotations

import json
from typing import Any, NamedTuple, get_type_hints

from scons_ascend.engine.build_result import FORMAT
from scons_ascend.errors import AscendError
from scons_ascend.query.graph_nodes import STEP, GraphNode

_FIX = "Run scons first, with the same build_dir=. A build that has nothing to do leaves no trace."


class TimedStep(NamedTuple):
    """One of the result's 'steps'. Times are seconds since 1970."""

    soc: str
    target: str
    kind: str
    label: str
    output: str
    outcome: str
    memory: int
    start: float
    end: float

    @property
    def node(self) -> GraphNode:
        return GraphNode(STEP, self.output, self.soc)

    @property
    def seconds(self) -> float:
        return round(self.end - self.start, 4)


_FIELD_TYPES = get_type_hints(TimedStep)


class CheckResult(NamedTuple):
    """One of the result's 'checks'."""

    soc: str
    target: str
    passed: bool


class LastBuild(NamedTuple):
    socs: list[str]
    profile: str
    #: There is at least one. They are in the order of their start.
    steps: list[TimedStep]
    checks: list[CheckResult]

    @property
    def start(self) -> float:
        return self.steps[0].start

    def slots(self) -> list[int]:
        """Give each step the first slot that is free, so that no two steps in a slot overlap."""
        busy_until: dict[int, float] = {}
        slots = []
        for step in self.steps:
            slot = 1
            while slot in busy_until and busy_until[slot] > step.start:
                slot += 1
            busy_until[slot] = step.end
            slots.append(slot)
        return slots


def read_last_build(path: str) -> LastBuild:
    try:
        with open(path, "rb") as file:
            return _from_json(json.load(file))
    except FileNotFoundError:
        raise AscendError("there is no build to report on", fix=_FIX) from None
    except (ValueError, TypeError, LookupError, RecursionError):
        message = f"{path} is damaged, or another version of scons-ascend wrote it"
        raise AscendError(message, fix=_FIX) from None


def _from_json(result: Any) -> LastBuild:
    if result["format"] != FORMAT or not result["steps"]:
        raise ValueError("the format is unknown, or there are no steps")
    steps = [_step_from_json(step) for step in result["steps"]]
    configurations = result["configurations"]
    return LastBuild(
        socs=[_field(configuration, "soc", str) for configuration in configurations],
        # All the configurations of one build have the same profile.
        profile=_field(configurations[0], "profile", str),
        steps=sorted(steps, key=lambda step: step.start),
        checks=[_check_from_json(check) for check in result["checks"]],
    )


def _step_from_json(step: Any) -> TimedStep:
    fields = {name: _field(step, name, wanted) for name, wanted in _FIELD_TYPES.items()}
    return TimedStep(**fields)


def _check_from_json(check: Any) -> CheckResult:
    return CheckResult(
        soc=_field(check, "soc", str),
        target=_field(check, "target", str),
        passed=_field(check, "passed", bool),
    )


def _field(mapping: Any, name: str, wanted_type: type) -> Any:
    if not isinstance(mapping[name], wanted_type):
        raise TypeError(f"'{name}' has the wrong type")
    return mapping[name]
