"""Choosing the flow, which is the way in which files with both host and device code are built.

The vendor has two flows for an NPU: "asc", and the older "cce". The CPU's flow is "host".
"""

from __future__ import annotations

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError
from scons_ascend.model import Located
from scons_ascend.rules.backends.choice import backend_for
from scons_ascend.workspace.settings import TargetKeys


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
    if "npu_arch" in plan.toolchain.values and plan.compiler_accepts("asc_probe"):
        return "asc"
    if wanted.text == "auto" and not asc_feature:
        return "cce"
    soc = plan.config.soc.spelling
    reason = asc_feature or "flow: asc"
    message = f"this toolkit has no ASC language for {soc}, and {reason} needs it"
    raise AscendError(message, wanted.at, "Use a newer CANN, or do without it.")


def _feature_that_needs_asc(plan: Plan, keys: TargetKeys) -> str | None:
    if backend_for(plan.config).uses_cpu_debugger():
        return "run_mode=cpu"
    if keys.separable:
        return "'separable'"
    return None
