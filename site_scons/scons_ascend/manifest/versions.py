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
_STAGES = {"t": -4, "alpha": -3, "beta": -2, "rc": -1}


def _parts(version: str) -> list[tuple[int, int]]:
    """Split a name into parts that sort in release order: a test build, alpha, beta and RC precede a number."""
    pairs = re.findall(r"([a-z]*)[.-]?(\d+)", version.lower())
    return [(_STAGES.get(stage, 0), int(number)) for stage, number in pairs]


def satisfies(version: str, wanted: Located) -> bool:
    """Compare only as many parts as each bound has, so that 8.2.RC1 meets '>=8.2' and 9.0.0-beta.2 fails '<9'."""
    results = []
    for clause in wanted.text.split(","):
        match = re.fullmatch(r"\s*(==|!=|>=|<=|>|<|)\s*(\d{1,9}(?:[.-][A-Za-z]*\.?\d{1,9})*)(?:\.[*x])?\s*", clause)
        if not match:
            raise AscendError(f"'{wanted.text}' is not a version range", wanted.at, 'Write it like ">=8.2, <9".')
        bound = _parts(match[2])
        padded = _parts(version) + [(0, 0)] * len(bound)
        results.append(_OPERATORS[match[1]](padded[: len(bound)], bound))
    return all(results)
