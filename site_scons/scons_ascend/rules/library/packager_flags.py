"""The flags that packagers put into the environment, for host compiles and links."""

from __future__ import annotations

import shlex

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError

_VARIABLE_OF_LANGUAGE = {"c": "CFLAGS", "c++": "CXXFLAGS"}


def packager_compile_flags(plan: Plan, language: str) -> list[str]:
    return _flags_in(plan, "CPPFLAGS") + _flags_in(plan, _VARIABLE_OF_LANGUAGE[language])


def packager_link_flags(plan: Plan) -> list[str]:
    flags = _flags_in(plan, "LDFLAGS")
    if any("--as-needed" in flag for flag in flags):
        # A library that the project names may do all its work as it loads, so it must stay linked.
        flags.append("-Wl,--no-as-needed")
    return flags


def _flags_in(plan: Plan, variable: str) -> list[str]:
    try:
        return shlex.split(plan.variable(variable) or "")
    except ValueError as error:
        message = f"the environment variable {variable} cannot be split into arguments: {error}"
        raise AscendError(message, fix="Correct its quotes, or unset it.") from None
