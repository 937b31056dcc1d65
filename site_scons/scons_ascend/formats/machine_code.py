"""Looking for certain instructions in the machine code of an AI Core, whose instructions all have 32 bits."""

from __future__ import annotations

import struct
from collections.abc import Iterable
from typing import NamedTuple

from scons_ascend.formats.elf_tables import ElfFile

_BITS = 32
_INSTRUCTION = struct.Struct("<I")


class _BitPattern(NamedTuple):
    #: The bits that matter, and the values that they must have.
    mask: int
    value: int

    def matches(self, instruction: int) -> bool:
        return instruction & self.mask == self.value


def instructions_in(data: bytes) -> set[int]:
    """Return the distinct instructions of an ELF file. A damaged file raises ValueError."""
    instructions: set[int] = set()
    for name, sections in ElfFile(memoryview(data)).sections.items():
        if name != ".text" and not name.startswith(".text."):
            continue
        for code in sections:
            whole_size = len(code) - len(code) % _INSTRUCTION.size
            instructions.update(word for (word,) in _INSTRUCTION.iter_unpack(code[:whole_size]))
    return instructions


def has_any(instructions: Iterable[int], patterns: Iterable[str]) -> bool:
    """Tell whether an instruction fits a pattern such as '0110*1x0', and none of those that start with '!'."""
    wanted = []
    excepted = []
    for text in patterns:
        if text.startswith("!"):
            excepted.append(_parse(text.removeprefix("!")))
        else:
            wanted.append(_parse(text))
    for instruction in instructions:
        is_wanted = any(pattern.matches(instruction) for pattern in wanted)
        if is_wanted and not any(pattern.matches(instruction) for pattern in excepted):
            return True
    return False


def _parse(text: str) -> _BitPattern:
    high, _, low = text.partition("*")
    bits = high.ljust(_BITS - len(low), "x") + low
    mask = bits.replace("0", "1").replace("x", "0")
    return _BitPattern(mask=int(mask, 2), value=int(bits.replace("x", "0"), 2))
