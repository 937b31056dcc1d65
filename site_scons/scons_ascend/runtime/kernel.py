"""A built kernel, ready to launch."""

from __future__ import annotations

import numbers
import os
from pathlib import Path
from typing import SupportsIndex

from scons_ascend.errors import AscendError, suggest
from scons_ascend.formats.kernel_json import JsonEntry
from scons_ascend.runtime import host, npu
from scons_ascend.runtime.arguments import pack
from scons_ascend.runtime.kernel_files import KernelFiles, read_kernel_files
from scons_ascend.runtime.runnable import Runnable

MAX_BLOCKS = 65535
DEFAULT_TIMEOUT = 10.0


def load(json_path: str | os.PathLike[str]) -> Kernel:
    """Load the kernel that a JSON file describes. Building it again later does not change the result."""
    return Kernel(read_kernel_files(Path(json_path)))


class Kernel(Runnable):
    """`entries` lists the names that `launch` takes, and `launches` counts those that have succeeded."""

    def __init__(self, files: KernelFiles) -> None:
        super().__init__(files.json.name)
        self._files = files
        self.soc = files.json.build.soc
        self.defines = dict(files.json.build.defines)
        # An entry with several tiling keys is listed once.
        self.entries = list(dict.fromkeys(entry.name for entry in files.json.entries))

    def __repr__(self) -> str:
        return f"<Kernel {self.name} for {self.soc}>"

    def launch(
        self,
        entry: str,
        blocks: SupportsIndex,
        *arguments: object,
        tiling_key: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> None:
        """Run an entry to its end, and update the writable arrays among the arguments.

        On `host`, a core that waits for another gives up after `timeout` seconds.
        """
        chosen = self._find_entry(entry, tiling_key)
        block_count = _checked_block_count(blocks, entry)
        _check_timeout(timeout)
        packed = pack(chosen, arguments)
        if self._files.json.build.device:
            npu.launch(self._files, chosen, block_count, packed)
        else:
            host.launch(self._files, chosen, block_count, packed, timeout, self.variables)
        self.launches += 1

    def _find_entry(self, name: str, tiling_key: int | None) -> JsonEntry:
        candidates = self._entries_named(name)
        if tiling_key is None:
            matches = candidates
        else:
            matches = [entry for entry in candidates if entry.tiling_key == tiling_key]
        if len(matches) == 1:
            return matches[0]

        built_keys = [str(entry.tiling_key) for entry in candidates if entry.tiling_key is not None]
        if built_keys:
            fix = f"Pass tiling_key= one of: {', '.join(built_keys)}."
        elif matches:
            raise AscendError(f"kernel '{self.name}' has {len(matches)} entries named '{name}'")
        else:
            fix = "It has no tiling keys; leave tiling_key out."
        if tiling_key is None:
            raise AscendError(f"'{name}' needs a tiling key", fix=fix)
        raise AscendError(f"'{name}' was not built for tiling key {tiling_key!r}", fix=fix)

    def _entries_named(self, name: str) -> list[JsonEntry]:
        """Look the name up as the source spells it, and then as the image does, or with its tiling key."""
        entries = self._files.json.entries
        found = [entry for entry in entries if entry.name == name]
        if not found:
            found = [entry for entry in entries if name in (entry.function, f"{entry.name}_{entry.tiling_key}")]
        if not found:
            fix = suggest(str(name), self.entries)
            raise AscendError(f"kernel '{self.name}' has no entry {name!r}", fix=fix)
        return found


def _checked_block_count(blocks: object, entry_name: str) -> int:
    is_bool = isinstance(blocks, bool)
    if isinstance(blocks, numbers.Integral) and not is_bool and 1 <= int(blocks) <= MAX_BLOCKS:
        return int(blocks)

    shown = f"a value of type {type(blocks).__name__}"
    if isinstance(blocks, numbers.Number):
        shown = repr(blocks)
    message = f"the block count of '{entry_name}' must be an integer from 1 to {MAX_BLOCKS}, not {shown}"
    raise AscendError(message, fix="The call is launch(entry, blocks, *arguments).")


def _check_timeout(timeout: object) -> None:
    if not isinstance(timeout, numbers.Real) or not 0.001 <= float(timeout) <= 1e6:
        raise AscendError(f"the timeout must be from 0.001 to 1000000 seconds, not {timeout!r}")
