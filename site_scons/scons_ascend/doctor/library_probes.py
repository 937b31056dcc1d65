"""What the build assumes of the toolkit for libraries and programs: the single-source flows, and launchers."""

from __future__ import annotations

from scons_ascend.doctor.probe_builder import ProbeBuilder
from scons_ascend.doctor.probe_project import ProbeProject
from scons_ascend.doctor.probe_sources import VENDOR_HEADER, entry, type_with_most_cores
from scons_ascend.doctor.probes import Observation
from scons_ascend.rules.library.flows import asc_spelling

_LAUNCH = "int main(int count, char**) {\nif (count > 1) probe<<<1, nullptr, nullptr>>>(nullptr);\n}\n"
_CALL_LAUNCHER = """\
#include "aclrtlaunch_probe.h"
int main(int count, char**) { return count > 1 ? ACLRT_LAUNCH_KERNEL(probe)(1, nullptr, nullptr) : 0; }
"""


def single_source(builder: ProbeBuilder, flow: str) -> Observation:
    """A program with a <<<>>> launch builds, and its depfile has the headers that only one core's pass reads."""
    if flow == "asc" and not asc_spelling(builder.empty_plan()):
        return Observation(holds=True, text="this toolkit has none for this chip, so builds take the cce flow")
    project = ProbeProject(builder.config)
    toolchain = builder.toolchain
    cores = [core for core in type_with_most_cores(toolchain).cores if toolchain.cores[core].macros]
    if "cube" not in cores:
        # A chip with one kind of core has one device pass.
        cores = cores[:1]
    text = VENDOR_HEADER
    for core in cores:
        project.write(f"{core}.h", "\n")
        text += f'#ifdef {toolchain.cores[core].macros[0]}\n#include "{core}.h"\n#endif\n'
    project.write(f"{flow}.cpp", text + entry(linkage="") + _LAUNCH)
    targets = {"programs": {flow: {"sources": f"{flow}.cpp", "flow": flow}}}
    project.build(targets)
    if "compile" in project.build(targets, "-n"):
        return Observation(holds=False, text="builds, but compiles again with no change, so it has no usable depfile")

    unseen = []
    for core in cores:
        project.write(f"{core}.h", "// changed\n")
        if "compile" not in project.build(targets, "-n"):
            unseen.append(core)
        project.write(f"{core}.h", "\n")
    if unseen:
        return Observation(holds=False, text=f"builds, but its depfile lacks the headers of: {', '.join(unseen)}")
    return Observation(holds=True, text="a program builds, and its depfile covers each core")


def launcher(builder: ProbeBuilder) -> Observation:
    """A generated launcher compiles against the toolkit's ACL headers, and links against its libraries."""
    project = ProbeProject(builder.config)
    project.write("kernel.cpp", VENDOR_HEADER + entry())
    project.write("main.cpp", _CALL_LAUNCHER)
    type_name = type_with_most_cores(project.config.toolchain).name
    kernels = {"embedded": {"sources": "kernel.cpp", "type": type_name}}
    programs = {"launcher": {"host_sources": "main.cpp", "kernels": "embedded"}}
    project.build({"kernels": kernels, "programs": programs})
    return Observation(holds=True, text=f"a program with an embedded {type_name} kernel compiles and links")
