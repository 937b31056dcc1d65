"""Deciding the tiling keys that a source is compiled for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from scons_ascend.engine.plan import Plan
from scons_ascend.errors import AscendError, Position
from scons_ascend.formats.cxx.declarations import KernelDeclarations
from scons_ascend.model import Located
from scons_ascend.workspace.settings import TargetKeys

#: The keys that a source tests, each with the place of its first test. A key that is no number is its text.
_TestedKeys = Mapping[int | str, Position]


def choose_tiling_keys(plan: Plan, keys: TargetKeys, source: KernelDeclarations) -> Sequence[int | None]:
    """A kernel without tiling keys has the one key None."""
    for entry in source.entries:
        if entry.instances:
            return [key for key, _ in entry.instances]

    # Reading backwards lets the first test of a key replace the later ones.
    tested = dict(reversed(source.keys))
    listed = keys.tiling_keys
    if isinstance(listed, Located):
        # The manifest says 'auto'.
        return _numbers_of(tested) or [0]

    if set(listed) <= {0}:
        _warn_of_lost_branches(plan, tested)
    else:
        _warn_of_untested_keys(plan, listed, tested)
    return listed or [None]


def _numbers_of(tested: _TestedKeys) -> list[int]:
    numbers = []
    for key, at in tested.items():
        if not isinstance(key, int) or not 0 <= key < 2**64:
            fix = "Make it a macro for a 64-bit number, or list the keys: 'tiling_keys: [1, 2]'."
            raise AscendError(f"the tiling key '{key}' is not a number after preprocessing", at, fix)
        numbers.append(key)
    return sorted(numbers)


def _warn_of_lost_branches(plan: Plan, tested: _TestedKeys) -> None:
    # The keys were read backwards, so this loop starts near the top of the source.
    for key, at in reversed(list(tested.items())):
        if key != 0:
            message = f"'{plan.target.name}' is built for tiling key 0 alone, so its branches for other keys vanish"
            plan.warn(message, at, "Add 'tiling_keys: auto' to the kernel, or list its keys.")
            return


def _warn_of_untested_keys(plan: Plan, listed: Sequence[int], tested: _TestedKeys) -> None:
    # A test whose key is no number could be for any key.
    if not tested or any(isinstance(key, str) for key in tested):
        return
    for key in sorted(listed):
        if key != 0 and key not in tested:
            message = f"'{plan.target.name}' lists the tiling key {key}, which its source never tests"
            plan.warn(message, plan.target.at)
