"""The compiles that each type of kernel needs."""

from typing import NamedTuple

from .request import CompileError


class KernelType(NamedTuple):
    #: The number in an entry's metadata.
    number: int
    cube_cores: int
    vector_cores: int
    is_mixed: bool

    @property
    def ratio(self):
        return f"{self.cube_cores}:{self.vector_cores}"


TYPES = {
    "KERNEL_TYPE_AICORE": KernelType(1, 1, 0, False),
    "KERNEL_TYPE_AIC_ONLY": KernelType(2, 1, 0, False),
    "KERNEL_TYPE_AIV_ONLY": KernelType(3, 0, 1, False),
    "KERNEL_TYPE_MIX_AIC_1_0": KernelType(4, 1, 0, True),
    "KERNEL_TYPE_MIX_AIC_1_1": KernelType(4, 1, 1, True),
    "KERNEL_TYPE_MIX_AIC_1_2": KernelType(4, 1, 2, True),
    "KERNEL_TYPE_MIX_AIV_1_0": KernelType(5, 0, 1, True),
}


class Part(NamedTuple):
    """One key on one core."""

    key: str
    type_name: str
    arch: str
    symbol: str
    object: str
    macros: list

    @property
    def type(self):
        return TYPES[self.type_name]


def groups_of(request, parts, is_inferred):
    """Return the parts that are compiled together, by the object that they are joined into first, if there is one."""
    if not (is_inferred and parts[0].type.is_mixed):
        return {None: parts}
    groups = {}
    for part in parts:
        half = "aic" if part.arch == request.cube_arch else "aiv"
        groups.setdefault(request.path(f"_mix_{half}.o"), []).append(part)
    return groups


def parts_of(request, types_by_key):
    parts = []
    for key, type_name in types_by_key.items():
        if type_name not in TYPES:
            raise CompileError(f"the stand-in does not know {type_name}")
        parts += parts_of_key(request, key, type_name)
    return parts


def parts_of_key(request, key, type_name):
    kernel_type = TYPES[type_name]
    macros = []
    if kernel_type.cube_cores and kernel_type.vector_cores:
        macros.append("-D__MIX_CORE_MACRO__=1")
    if kernel_type.ratio == "1:1":
        macros.append("-D__MIX_CORE_AIC_RATION__=1")
    halves = []
    if kernel_type.cube_cores:
        halves.append((request.cube_arch, "_mix_aic"))
    if kernel_type.vector_cores:
        halves.append((request.vector_arch, "_mix_aiv"))
    parts = []
    for arch, mixed_suffix in halves:
        suffix = mixed_suffix if kernel_type.is_mixed else ""
        symbol = f"{request.name}_{key}{suffix}"
        parts.append(Part(key, type_name, arch, symbol, request.path(f"{suffix}_{key}.o"), macros))
    return parts
