"""The keys that give a target its check."""

from __future__ import annotations

from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.manifest.schema import NUMBER, PATTERN, ValueType
from scons_ascend.manifest.yaml_tree import YamlNode
from scons_ascend.model import Pattern

_MAX_SECONDS = 1_000_000


class CheckKeys(NamedTuple):
    check: Pattern | None = None
    check_timeout: int = 600


def check_keys(kind: str) -> dict[str, ValueType]:
    """``kind`` is that of the target which takes the keys."""
    return {
        "check": PATTERN.about(f"A Python file that defines check({kind}), which 'scons check' calls."),
        "check_timeout": NUMBER.then(_checked_seconds).about("The seconds after which the check is stopped."),
    }


def _checked_seconds(seconds: int, node: YamlNode) -> int:
    if not 1 <= seconds <= _MAX_SECONDS:
        raise AscendError(f"a check cannot have {seconds} seconds", node.at, f"Give it from 1 to {_MAX_SECONDS}.")
    return seconds
