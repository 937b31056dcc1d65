"""The way in to planning: one function for any kind of target."""

from __future__ import annotations

from collections.abc import Callable

from scons_ascend.engine.plan import Plan, PlanContext
from scons_ascend.errors import AscendError
from scons_ascend.model import Target
from scons_ascend.rules.generator.planner import plan_generator
from scons_ascend.rules.kernel.planner import plan_image, plan_kernel, plan_object
from scons_ascend.rules.library.planner import plan_library

_PLANNERS: dict[str, Callable[[Plan], object]] = {
    "generator": plan_generator,
    "kernel": plan_kernel,
    "library": plan_library,
    "program": plan_library,
    "object": plan_object,
    "image": plan_image,
}


def plan_target(target: Target, context: PlanContext) -> Plan:
    plan = Plan(target, context)
    try:
        if plan.config.builds(target):
            _PLANNERS[target.kind](plan)
    except AscendError:
        # A forecast rests on files that are old or missing. A real fault is met again once they are made.
        if not plan.waiting:
            raise
    return plan
