"""How the compiler driver is told about the linker's options and library folders."""

from __future__ import annotations

from collections.abc import Iterable

from scons_ascend.engine.plan import Plan


def to_linker(option: str, value: str) -> list[str]:
    """Return the flags that pass an option and its value on to the linker."""
    if "," in value:
        # -Wl would split the value at its commas.
        return ["-Xlinker", option, "-Xlinker", value]
    return [f"-Wl,{option},{value}"]


def search_flags(folder: str) -> list[str]:
    """Make the linker search a folder for our libraries, and for those that they need in turn."""
    return [f"-L{folder}", *to_linker("-rpath-link", folder)]


def has_library(plan: Plan, folders: Iterable[str], name: str) -> bool:
    """Tell whether -lNAME would find a file in one of the folders."""
    for folder in folders:
        stem = f"{folder}/lib{name}"
        if plan.tracker.is_file(f"{stem}.so") or plan.tracker.is_file(f"{stem}.a"):
            return True
    return False
