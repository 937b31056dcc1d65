"""The kinds of target. A new kind is a folder beside this file with a kind.py in it, and a line here."""

from __future__ import annotations

from importlib import import_module

from scons_ascend.engine.target_kind import Kinds

#: A manifest's targets are declared in this order.
_FOLDERS = (
    "generator",
    "kernel",
    "library",
    "operator",
)


def _load_kinds() -> Kinds:
    kinds = {}
    for folder in _FOLDERS:
        for kind in import_module(f"scons_ascend.rules.{folder}.kind").KINDS:
            kinds[kind.name] = kind
    return kinds


KINDS = _load_kinds()
