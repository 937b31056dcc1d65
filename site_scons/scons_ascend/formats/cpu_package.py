"""What the tree of an operator package has when it is built for the CPU. No vendor's tool reads these files."""

import json
from pathlib import Path
from typing import NamedTuple

from scons_ascend.formats import package_json

#: The host code of all operators, with the C interface of native/operator.
LIBRARY_FILE = "op_impl/ai_core/tbe/op_tiling/liboptiling.so"
SETTINGS_FILE = "op_impl/ai_core/tbe/op_tiling/cpu.json"
#: The members of scons_ascend_platform in that interface, in their order.
PLATFORM_FACTS = (
    *("soc_version", "npu_arch", "cube_cores", "vector_cores"),
    *("ub_size", "l1_size", "l0a_size", "l0b_size", "l0c_size", "l2_size", "system_workspace_size"),
)


class CpuSettings(NamedTuple):
    #: What tiling code learns of the chip.
    platform: dict[str, int]
    is_sanitized: bool


def settings_text(settings: CpuSettings) -> str:
    return json.dumps({"platform": settings.platform, "sanitize": settings.is_sanitized}, indent=2) + "\n"


def read_settings(package_folder: Path) -> CpuSettings:
    top = package_json.read(package_folder / SETTINGS_FILE)
    platform = {name: top.member("platform").member(name).required(int) for name in PLATFORM_FACTS}
    return CpuSettings(platform, top.member("sanitize").required(bool))
