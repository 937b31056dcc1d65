"""Which launchers an embedded kernel gets, and what they are called."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from scons_ascend.errors import AscendError
from scons_ascend.formats.kernel_json import JsonEntry, JsonParameter
from scons_ascend.rules.kernel.launcher_parameters import host_type


class Launcher(NamedTuple):
    """One C function that host code calls."""

    #: The entry's name and the variant's suffix. Launchers with one stem share a header.
    stem: str
    #: The function's name, without the prefix aclrtlaunch_.
    name: str
    #: The entries that it can launch. There is just one, unless the caller chooses by tiling key.
    entries: tuple[JsonEntry, ...]
    takes_key: bool = False

    def caller_parameters(self) -> list[JsonParameter]:
        """All of its entries take the same types."""
        return self.entries[0].caller_parameters()


def list_launchers(kernel: str, entries: Sequence[JsonEntry], suffix: str) -> list[Launcher]:
    """Return a kernel's launchers, or raise an error if an entry can have none."""
    c_suffix = _as_c_name(kernel, suffix)
    entries_by_stem: dict[str, list[JsonEntry]] = {}
    for entry in entries:
        _require_sizes(kernel, entry)
        entries_by_stem.setdefault(entry.name + c_suffix, []).append(entry)

    launchers = []
    for stem, namesakes in entries_by_stem.items():
        _require_one_form(kernel, namesakes)
        launchers += _launchers_of(stem, namesakes)

    for name, count in Counter(launcher.name for launcher in launchers).items():
        if count > 1:
            message = f"two entries of '{kernel}' need the launcher aclrtlaunch_{name}"
            raise AscendError(message, fix="Rename one of them.")
    return launchers


def _as_c_name(kernel: str, suffix: str) -> str:
    if suffix and not re.search(r"[A-Za-z0-9]", suffix):
        message = f"'{suffix}' cannot be part of the C name of a launcher of '{kernel}'"
        raise AscendError(message, fix="Give its variants names with ASCII letters or digits.")
    return re.sub(r"[^A-Za-z0-9_]", "_", suffix)


def _launchers_of(stem: str, entries: Sequence[JsonEntry]) -> list[Launcher]:
    launchers = []
    keyed_entries = tuple(entry for entry in entries if entry.tiling_key is not None)
    for entry in keyed_entries:
        launchers.append(Launcher(stem, name=f"{stem}_{entry.tiling_key}", entries=(entry,)))
    if keyed_entries:
        launchers.append(Launcher(stem, name=f"{stem}_by_key", entries=keyed_entries, takes_key=True))
    if len(entries) == 1:
        launchers.append(Launcher(stem, name=stem, entries=tuple(entries)))
    return launchers


def _require_sizes(kernel: str, entry: JsonEntry) -> None:
    what = f"the entry '{entry.name}' of '{kernel}'"
    if entry.parameters is None:
        fix = "Call a template from a plain __global__ function, or launch it with <<<>>> from a library's 'sources'."
        raise AscendError(f"{what} gets no launcher, since its parameters are unknown", fix=fix)
    for parameter in entry.parameters:
        if parameter.size is None:
            message = f"the size of '{parameter.type} {parameter.name}' in {what} is unknown"
            fix = "Set 'wrapper: true' on the kernel, so that the compiler measures it."
            raise AscendError(message, fix=fix)


def _require_one_form(kernel: str, entries: Sequence[JsonEntry]) -> None:
    """Entries that share a name must take the same types, and each must have a tiling key."""
    if len(entries) == 1:
        return
    signatures = {tuple(map(host_type, entry.caller_parameters())) for entry in entries}
    if len(signatures) > 1 or any(entry.tiling_key is None for entry in entries):
        message = f"the entry '{entries[0].name}' of '{kernel}' has several forms"
        raise AscendError(message, fix="Give each signature an entry name of its own.")
