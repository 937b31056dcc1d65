"""Running a kernel of each type, to see that the right cores start, that they can wait for each other, and write."""

from __future__ import annotations

import json
import subprocess
import sys

from scons_ascend.doctor.launch_child import BLOCKS, FIRST_VECTOR_SLOT, SLOT_SIZE
from scons_ascend.doctor.probe_project import ProbeProject
from scons_ascend.doctor.probe_sources import VENDOR_HEADER, entry, own_types
from scons_ascend.doctor.probes import Observation
from scons_ascend.errors import AscendError
from scons_ascend.model import KernelType, Toolchain

TIME_LIMIT_SECONDS = 60

_MARK_OWN_SLOT = f"""\
const int64_t first = g_coreType == AscendC::AIV ? {FIRST_VECTOR_SLOT} : 0;
x[(first + AscendC::GetBlockIdx()) * {SLOT_SIZE}] = 1;
"""
#: For the cores of a type, the code in which they meet. Mode 0 is among all cores of a kind, and mode 2 within a block.
_MEETINGS = {
    ("vec",): "AscendC::CrossCoreSetFlag<0, PIPE_MTE3>(8);\nAscendC::CrossCoreWaitFlag(8);\n",
    ("cube",): "AscendC::CrossCoreSetFlag<0, PIPE_FIX>(8);\nAscendC::CrossCoreWaitFlag(8);\n",
    ("cube", "vec"): (
        "if ASCEND_IS_AIV { AscendC::CrossCoreSetFlag<2, PIPE_MTE3>(8); }\n"
        "if ASCEND_IS_AIC { AscendC::CrossCoreWaitFlag(8); }\n"
    ),
}


def types_to_launch(toolchain: Toolchain) -> list[KernelType]:
    """Return one of each set of types that build alike. Two kinds of core that cannot meet share out their blocks."""
    types: list[KernelType] = []
    for each in own_types(toolchain).values():
        is_new = all(each._replace(name=other.name) != other for other in types)
        if is_new and (each.cross_core or len(each.cores) == 1):
            types.append(each)
    return types


def launch(project: ProbeProject, kernel_type: KernelType) -> Observation:
    name = kernel_type.name
    meeting = _MEETINGS.get(tuple(kernel_type.cores), "") if kernel_type.cross_core else ""
    project.write(f"{name}.cpp", VENDOR_HEADER + entry(body=meeting + _MARK_OWN_SLOT))
    project.build({"kernels": {name: {"sources": f"{name}.cpp", "type": name}}})
    marked = _run(project, f"kernels/{name}.json")

    cubes, vectors = (BLOCKS * count for count in kernel_type.ratio)
    expected = [*range(cubes), *range(FIRST_VECTOR_SLOT, FIRST_VECTOR_SLOT + vectors)]
    if marked == expected:
        return Observation(holds=True, text=f"{BLOCKS} blocks ran on {_cores_text(marked)}")
    return Observation(holds=False, text=f"results came from {_cores_text(marked)}, not {_cores_text(expected)}")


def _run(project: ProbeProject, kernel_json: str) -> list[int]:
    """Launch in a process of its own, because a kernel may hang and a driver may crash."""
    try:
        done = subprocess.run(
            [sys.executable, "-m", "scons_ascend.doctor.launch_child", str(project.output(kernel_json)), "marked.json"],
            cwd=project.folder,
            env=project.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=TIME_LIMIT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise AscendError(f"the kernel did not end within {TIME_LIMIT_SECONDS} s") from None
    if done.returncode != 0:
        raise AscendError(done.stdout.strip() or f"the launch ended with status {done.returncode}")
    marked: list[int] = json.loads((project.folder / "marked.json").read_bytes())
    return marked


def _cores_text(slots: list[int]) -> str:
    cubes = [slot for slot in slots if slot < FIRST_VECTOR_SLOT]
    vectors = [slot - FIRST_VECTOR_SLOT for slot in slots if slot >= FIRST_VECTOR_SLOT]
    parts = []
    if cubes:
        parts.append(f"cube or AI cores {cubes}")
    if vectors:
        parts.append(f"vector cores {vectors}")
    return " and ".join(parts) or "no core"
