"""The file in which launches on the CPU note their use of on-chip memory.

native/machine/src/memory_use.cpp writes it.
"""

import re
from typing import NamedTuple

#: The environment variable that names the file.
VARIABLE = "SCONS_ASCEND_MEMORY_LOG"
_LINE = re.compile(r"^(?P<memory>\w+) (?P<used>\d+) (?P<capacity>\d+)$", re.MULTILINE)


class MemoryUse(NamedTuple):
    #: Such as UB or L0C.
    memory: str
    #: The bytes up to the highest address that any core touched.
    used: int
    capacity: int


def highest_uses(text: str) -> list[MemoryUse]:
    """Return the most that any launch used of each memory."""
    highest: dict[str, MemoryUse] = {}
    for line in _LINE.finditer(text):
        use = MemoryUse(line["memory"], int(line["used"]), int(line["capacity"]))
        highest[use.memory] = max(use, highest.get(use.memory, use))
    return list(highest.values())
