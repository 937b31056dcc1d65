"""The source text and the kernel types that probes are made from."""

from __future__ import annotations

from scons_ascend.model import KernelType, Toolchain
from scons_ascend.workspace.configuration import Configuration

VENDOR_HEADER = '#include "kernel_operator.h"\n'
#: Most probes have this in place of the vendor's header, which takes seconds to compile.
KEYWORDS = "#ifndef __aicore__\n#define __aicore__ [aicore]\n#endif\n"


def entry(
    body: str = "x[0] = 1;",
    name: str = "probe",
    attribute: str = "",
    linkage: str = 'extern "C"',
) -> str:
    head = f"{linkage} __global__ {attribute} __aicore__ void {name}(__gm__ unsigned char* x)"
    return head + " {\n" + body + "\n}\n"


def has_vendor_header(config: Configuration) -> bool:
    """The CPU has no toolkit, and uses this package's version of the header."""
    return config.toolkit is None or config.toolkit.has_headers


def simplest_type(toolchain: Toolchain) -> KernelType:
    return min(toolchain.types.values(), key=lambda each: (len(each.cores), len(each.suffixes)))


def type_with_most_cores(toolchain: Toolchain) -> KernelType:
    return max(toolchain.types.values(), key=lambda each: len(each.cores))


def own_types(toolchain: Toolchain) -> dict[str, KernelType]:
    """Return the types by name, without those that the family builds as another type."""
    return {name: each for name, each in toolchain.types.items() if each.name == name}


def mixed_types(toolchain: Toolchain) -> list[KernelType]:
    return [each for each in own_types(toolchain).values() if len(each.cores) > 1]
