"""The check as a kind of target. It is declared by two keys of its subject, which is the target that it checks."""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.engine.target_kind import CHECK_KEYS, TargetKind
from scons_ascend.model import Target

#: This follows the subject's name in that of the check. No manifest can have such a name.
_ENDING = ":check"


class Check(TargetKind):
    name = "check"
    takes_settings = False

    def plan(self, plan: Plan) -> None:
        from scons_ascend.rules.check.planner import plan_check

        plan_check(plan, plan.project.target(subject_name(plan.target.name)))


def check_of(subject: Target) -> Target | None:
    """The check has its subject's layers, so the same conditions hold for both."""
    for layer in subject.layers_with_conditions():
        if any(key in layer.values for key in CHECK_KEYS):
            return subject._replace(kind=Check.name, name=subject.name + _ENDING)
    return None


def subject_name(check_name: str) -> str:
    return check_name.removesuffix(_ENDING)


KINDS = [Check()]
