"""The kinds of target. A new kind is a folder beside this file with a kind.py in it, and a line here."""

from __future__ import annotations

from importlib import import_module

from scons_ascend.engine.target_kind import TargetKind

#: A manifest's targets are declared in this order.
_FOLDERS = (
    "generator",
    "kernel",
    "library",
    "operator",
)

KINDS: dict[str, TargetKind] = {}


def load_kinds(*folders: str) -> None:
    """A goal calls this for the kinds that only it builds, so that other builds need not import them."""
    for folder in folders:
        for kind in import_module(f"scons_ascend.rules.{folder}.kind").KINDS:
            KINDS[kind.name] = kind


load_kinds(*_FOLDERS)
