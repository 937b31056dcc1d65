"""CANN release names, which are not semantic versions: 8.0.0, 8.1.RC1, 8.2.RC1.alpha001, 9.0.0-beta.2."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from typing import Any

from scons_ascend.errors import AscendError
from scons_ascend.model import Located

_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
#: A test build, an alpha, a beta and a release candidate come before the release, in this order.
_STAGES = {"t": -4, "alpha": -3, "beta": -2, "rc": -1}
_RELEASE = 0
#: One condition of a range, such as '>=8.2' or '8.1.RC1'. A final '.*' or '.x' changes nothing.
_CONDITION = (
    r"(?P<operator>==|!=|>=|<=|>|<|)\s*"
    r"(?P<bound>\d{1,9}(?:[.-][A-Za-z]*\.?\d{1,9})*)"
    r"(?:\.[*x])?"
)


def satisfies(version: str, wanted: Located) -> bool:
    """Tell whether a version is in a range such as '>=8.2, <9'."""
    satisfied = True
    # The loop does not stop at the first failure, so that a typo in a later condition is reported.
    for condition in wanted.text.split(","):
        match = re.fullmatch(_CONDITION, condition.strip())
        if not match:
            fix = 'Write it like ">=8.2, <9".'
            raise AscendError(f"'{wanted.text}' is not a version range", wanted.at, fix)
        if not _compare(version, match["operator"], match["bound"]):
            satisfied = False
    return satisfied


def _compare(version: str, operator_text: str, bound: str) -> bool:
    """Compare only as many parts as the bound has: 8.2.RC1 is '>=8.2', and 9.0.0-beta.2 is not '<9'."""
    bound_parts = _parts(bound)
    version_parts = _parts(version)[: len(bound_parts)]
    while len(version_parts) < len(bound_parts):
        version_parts.append((_RELEASE, 0))
    return _OPERATORS[operator_text](version_parts, bound_parts)


def _parts(version: str) -> list[tuple[int, int]]:
    """Split a version into (stage, number) pairs, which sort in the order of release."""
    parts = []
    for stage, number in re.findall(r"([a-z]*)[.-]?(\d+)", version.lower()):
        parts.append((_STAGES.get(stage, _RELEASE), int(number)))
    return parts
