"""Infer a kernel's type from the objects of its trial compiles. programs/instructions.py writes their code."""

import struct

from programs import objects, system

#: By the top byte of an instruction.
KINDS = {0x41: "sync", 0xF0: "cube", 0x90: "vector", 0x15: "vector"}
EXECUTABLE = 0x4


def inferred_type(paths):
    kinds = set()
    for path in paths:
        built = objects.Object(system.read(path))
        for section in built.sections:
            if section.flags & EXECUTABLE:
                kinds.update(KINDS.get(word >> 24) for (word,) in struct.iter_unpack("<I", built.contents(section)))
    if {"cube", "vector"} <= kinds:
        return "KERNEL_TYPE_MIX_AIC_1_2"
    if "cube" in kinds:
        return "KERNEL_TYPE_MIX_AIC_1_0" if "sync" in kinds else "KERNEL_TYPE_AIC_ONLY"
    return "KERNEL_TYPE_MIX_AIV_1_0" if "sync" in kinds else "KERNEL_TYPE_AIV_ONLY"
