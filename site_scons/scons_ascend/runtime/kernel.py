"""A built kernel, ready to launch."""

from __future__ import annotations

import numbers
import os
from pathlib import Path
from typing import SupportsIndex

from ..errors import AscendError, suggest
from . import host, npu
from .arguments import pack
from .description import Description, Entry, read

MAX_BLOCKS = 65535


def load(json_path: str | os.PathLike[str]) -> Kernel:
    """Load the kernel that a JSON file describes. Building it again later does not change the result."""
    return Kernel(read(Path(json_path)))


class Kernel:
    """`entries` lists the names that `launch` takes, and `launches` counts those that have succeeded."""

    def __init__(self, description: Description) -> None:
        self._description = description
        self.name = description.name
        self.soc = description.soc
        self.defines = description.defines
        self.entries = list(dict.fromkeys(entry.name for entry in description.entries))
        self.launches = 0

    def __repr__(self) -> str:
        return f"<Kernel {self.name} for {self.soc}>"

    def launch(
        self,
        entry: str,
        blocks: SupportsIndex,
        *arguments: object,
        tiling_key: int | None = None,
        timeout: float = host.TIMEOUT,
    ) -> None:
        """Run an entry to its end, and update the writable arrays among the arguments.

        On `host`, a core that waits for another gives up after `timeout` seconds.
        """
        chosen = self._find(entry, tiling_key)
        if isinstance(blocks, bool) or not isinstance(blocks, numbers.Integral) or not 1 <= int(blocks) <= MAX_BLOCKS:
            shown = repr(blocks) if isinstance(blocks, numbers.Number) else f"a value of type {type(blocks).__name__}"
            message = f"the block count of '{entry}' must be an integer from 1 to {MAX_BLOCKS}, not {shown}"
            raise AscendError(message, fix="The call is launch(entry, blocks, *arguments).")
        if not isinstance(timeout, numbers.Real) or not 0.001 <= float(timeout) <= 1e6:
            raise AscendError(f"the timeout must be from 0.001 to 1000000 seconds, not {timeout!r}")
        packed = pack(chosen, arguments)
        if self._description.device:
            npu.launch(self._description, chosen, int(blocks), packed)
        else:
            host.launch(self._description, chosen, int(blocks), packed, timeout)
        self.launches += 1

    def _find(self, name: str, tiling_key: int | None) -> Entry:
        named = [entry for entry in self._description.entries if entry.name == name]
        named = named or [entry for entry in self._description.entries if entry.function == name]
        if not named:
            raise AscendError(f"kernel '{self.name}' has no entry {name!r}", fix=suggest(str(name), self.entries))
        found = [entry for entry in named if tiling_key in (None, entry.tiling_key)]
        if len(found) == 1:
            return found[0]
        keys = ", ".join(str(entry.tiling_key) for entry in named if entry.tiling_key is not None)
        if not keys and found:
            raise AscendError(f"kernel '{self.name}' has {len(found)} entries named '{name}'")
        problem = "needs a tiling key" if tiling_key is None else f"was not built for tiling key {tiling_key!r}"
        fix = f"Pass tiling_key= one of: {keys}." if keys else "It has no tiling keys; leave tiling_key out."
        raise AscendError(f"'{name}' {problem}", fix=fix)
