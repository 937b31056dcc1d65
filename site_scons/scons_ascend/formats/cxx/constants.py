"""The value of a small constant expression, as macros leave them: ``4``, ``true`` or ``(100 + (1))``."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable

from scons_ascend.formats.cxx.tokens import integer_value

_OPERATORS: dict[type[ast.operator], Callable[[int, int], int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.BitOr: operator.or_,
}
_TRUTH_VALUES = {"false": 0, "true": 1}


def constant_value(text: str) -> int | None:
    """Return None for anything but integers that are joined by +, -, * and |."""
    as_python = re.sub(r"[\w']+", _decimal, " ".join(text.split()))
    try:
        return _value(ast.parse(as_python, mode="eval").body)
    except (SyntaxError, ValueError):
        return None


def _decimal(word: re.Match[str]) -> str:
    return str(_TRUTH_VALUES.get(word[0], integer_value(word[0])))


def _value(node: ast.expr) -> int:
    if isinstance(node, ast.Constant) and isinstance(node.value, int):
        return node.value
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATORS:
        return _OPERATORS[type(node.op)](_value(node.left), _value(node.right))
    raise ValueError(node)
