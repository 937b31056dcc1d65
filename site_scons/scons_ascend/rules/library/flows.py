"""Choosing the flow, which is the way in which files with both host and device code are built.

The vendor has two flows for an NPU: "asc", and the older "cce". The CPU's flow is "host".
"""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import Located
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.workspace.settings import TargetKeys

#: The spellings of the ASC flow, in the order that they are tried. Each has a _probe and a _compile command.
_ASC_SPELLINGS = ("asc", "asc_x")


def flow_of(plan: Plan, keys: TargetKeys) -> str:
    """Return the flow for the 'sources' of a target that has these keys."""
    if fixed_flow := backend_for(plan.config).fixed_flow:
        return fixed_flow
    wanted = keys.flow or Located("auto", plan.target.at)
    asc_feature = _feature_that_needs_asc(plan, keys)
    if wanted.text == "cce":
        if asc_feature:
            raise AscendError(f"{asc_feature} needs the ASC flow", wanted.at, "Remove 'flow: cce'.")
        return "cce"
    if asc_spelling(plan):
        return "asc"
    if wanted.text == "auto" and not asc_feature:
        return "cce"
    soc = plan.config.soc.spelling
    reason = asc_feature or "flow: asc"
    message = f"this toolkit has no ASC language for {soc}, and {reason} needs it"
    raise AscendError(message, wanted.at, "Use a newer CANN, or do without it.")


def compile_template(plan: Plan, flow: str) -> str:
    """Name the toolchain's command that compiles in one of the vendor's flows."""
    if flow == "asc":
        return f"{asc_spelling(plan)}_compile"
    return f"{flow}_compile"


def warn_if_flow_fell_back(plan: Plan, keys: TargetKeys, source: str, flow: str) -> None:
    was_chosen = keys.flow is not None and keys.flow.text == flow
    if flow == "cce" and not was_chosen and source.endswith(".asc"):
        shown = plan.config.roots.shown(source)
        soc = plan.config.soc.spelling
        message = f"{shown} is compiled by the CCE flow, as this toolkit has no ASC language for {soc}"
        fix = "A mixed kernel gets no sync address and no workspace there. Use a newer CANN, or state 'flow: cce'."
        plan.warn(message, plan.target.at, fix)


def asc_spelling(plan: Plan) -> str:
    """Return the first spelling that the compiler accepts, or nothing."""
    if "npu_arch" not in plan.toolchain.values:
        return ""
    for spelling in _ASC_SPELLINGS:
        probe = f"{spelling}_probe"
        if probe in plan.toolchain.commands and plan.compiler_accepts(probe):
            return spelling
    return ""


def _feature_that_needs_asc(plan: Plan, keys: TargetKeys) -> str | None:
    if backend_for(plan.config).uses_cpu_debugger():
        return "run_mode=cpu"
    if keys.separable:
        return "'separable'"
    return None
