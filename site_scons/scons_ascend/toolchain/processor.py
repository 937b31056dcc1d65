"""Telling one kind of host processor from another, as -march=native does."""

import os
from functools import cache

from scons_ascend.errors import AscendError
from scons_ascend.files.io import digest_of
from scons_ascend.toolchain.toolkit import system_folder

_CPU_INFO = "/proc/cpuinfo"
#: The fields of /proc/cpuinfo that name a design and its features, on x86 and on Arm.
_FIELDS = ("vendor_id", "cpu family", "model", "cache size", "flags", "CPU implementer", "CPU part", "Features")


@cache
def processor_digest() -> str:
    # A made-up system root may bring a processor of its own.
    path = system_folder(_CPU_INFO)
    if not os.path.exists(path):
        path = _CPU_INFO
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            lines = {line for line in file if line.partition(":")[0].strip() in _FIELDS}
    except OSError as error:
        message = f"cannot tell which processor 'native' stands for: {path}: {error.strerror}"
        raise AscendError(message, fix="Name the architecture in that flag.") from None
    return digest_of(sorted(lines))[:16]
