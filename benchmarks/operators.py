"""Timing an operator package beside the vendor's CMake, if the toolkit has that."""

import itertools
import json
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import projects
from measuring import SCONS, SCONS_ASCEND, ToolProject, WorkFolder, measure, print_table

TESTS = projects.HERE.parent / "tests"
VENDOR_CMAKE = "the vendor's CMake"
COMPILE_SECONDS = 0.5
JOBS = 4
#: The number of tiling keys of each operator. As in real projects, a few operators have most of them.
KEY_COUNTS = [4, 64, 24, 12, *[4] * 6, *[2] * 10, *[1] * 20]
#: The first operator is the one that is edited.
_EDITED_KERNEL = "ops/op_a/op_kernel/op_a_loop.h"
_EDITED_TILING = "ops/op_a/op_host/op_a_tiling.cpp"
_CMAKE_PACKAGE = "lib64/cmake"

MANIFEST = 'socs: [a2]\npackages:\n  ops: {operators: ["ops/*"]}\n'
CMAKE_START = """\
cmake_minimum_required(VERSION 3.16)
project(ops)
find_package(ASC REQUIRED)
set(ASCEND_COMPUTE_UNIT ascend910b)
npu_op_package(ops TYPE RUN CONFIG INSTALL_PATH ${CMAKE_BINARY_DIR})
file(GLOB definitions ops/*/op_host/*_def.cpp)
file(GLOB tiling ops/*/op_host/*_tiling.cpp)
file(GLOB inference ops/*/op_host/*_infershape.cpp)
npu_op_code_gen(SRC ${definitions} PACKAGE ops OUT_DIR ${ASCEND_AUTOGEN_PATH} JOBS 4)
npu_op_library(cust_optiling TILING ${tiling})
file(GLOB api_sources ${ASCEND_AUTOGEN_PATH}/aclnn_*.cpp)
npu_op_library(cust_opapi ACLNN ${api_sources})
npu_op_library(cust_op_proto GRAPH ${inference} ${ASCEND_AUTOGEN_PATH}/op_proto.cc)
"""
CMAKE_END = """\
npu_op_kernel_library(kernels SRC_BASE ${CMAKE_SOURCE_DIR}/ops TILING_LIBRARY cust_optiling)
npu_op_package_add(ops LIBRARY cust_optiling cust_opapi cust_op_proto kernels)
"""
_edit_numbers = itertools.count(100)


def operators(work: WorkFolder, toolkit: Path | None, key_counts: Sequence[int]) -> None:
    """Each case runs once, as a clean build takes minutes. Without a toolkit, the tests' stand-in serves."""
    sys.path += [str(TESTS), str(TESTS / "support")]
    toolkit = toolkit or _slow_stand_in(work.path / "operator-cann")
    environment = {**work.environment, "ASCEND_HOME_PATH": str(toolkit)}
    work.empty_cache()

    ours = ToolProject(work.path / "operators", [*SCONS, f"-j{JOBS}"], environment)
    _write_project(ours.root, key_counts)
    seconds = {SCONS_ASCEND: {"Clean": ours.build().wall_seconds}}
    bound = _seconds_of_all_steps(ours.root) / JOBS
    seconds[SCONS_ASCEND].update(_later_cases(ours.root, lambda: ours.build().wall_seconds))
    if (toolkit / _CMAKE_PACKAGE / "asc-config.cmake").exists():
        vendors_root = work.path / "operators-cmake"
        _write_project(vendors_root, key_counts)
        seconds[VENDOR_CMAKE] = _vendors_cases(vendors_root, toolkit, environment)

    rows = []
    for case, our_seconds in seconds[SCONS_ASCEND].items():
        row = [case, f"{our_seconds:.2f}"]
        if VENDOR_CMAKE in seconds:
            row += [f"{seconds[VENDOR_CMAKE][case]:.2f}", f"{our_seconds / seconds[VENDOR_CMAKE][case]:.3f}"]
        rows.append(row)
    columns = ["Case", *seconds]
    if VENDOR_CMAKE in seconds:
        columns.append("Ratio")
    print_table(f"{len(key_counts)} operators with {sum(key_counts)} keys, -j{JOBS}: wall seconds", columns, rows)
    print(
        f"\nWork ÷ jobs is {bound:.2f} s, and the clean build took {seconds[SCONS_ASCEND]['Clean'] / bound:.3f} of it."
    )


def _slow_stand_in(root: Path) -> Path:
    import standin

    shutil.rmtree(root, ignore_errors=True)
    standin.install(root, operators=True).faults({"match": ["-Dauto_gen_"], "sleep": COMPILE_SECONDS})
    return root


def _write_project(root: Path, key_counts: Sequence[int]) -> None:
    from operator_sources import Operator

    shutil.rmtree(root, ignore_errors=True)
    cmake = CMAKE_START
    for number, key_count in enumerate(key_counts):
        # The names go OpA to OpZ, and then OpAa and so on.
        letters = chr(ord("A") + number % 26) + "a" * (number // 26)
        operator = Operator(f"Op{letters}", keys=tuple(range(1, key_count + 1)), split_host=True)
        operator.write(root / "ops")
        place = f"KERNEL_DIR {operator.name}/op_kernel KERNEL_FILE {operator.name}.cpp"
        cmake += f"npu_op_kernel_sources(kernels OP_TYPE {operator.type} {place})\n"
    projects.write(root / "CMakeLists.txt", cmake + CMAKE_END)
    projects.write(root / "ascend.yaml", MANIFEST)
    projects.write(root / "SConstruct", projects.SCONSTRUCT)


def _seconds_of_all_steps(root: Path) -> float:
    result = json.loads((root / "build/.state/result.json").read_bytes())
    return sum(step["end"] - step["start"] for step in result["steps"])


def _later_cases(root: Path, build: Callable[[], float]) -> dict[str, float]:
    seconds = {"No-op": build()}
    _edit(root / _EDITED_KERNEL, "* factor", f"* factor + {next(_edit_numbers)}")
    seconds["Edit the first kernel"] = build()
    _edit(root / _EDITED_TILING, "count < 64", f"count < {next(_edit_numbers)}")
    seconds["Edit its tiling logic"] = build()
    shutil.rmtree(root / "build")
    seconds["No build folder, warm cache"] = build()
    return seconds


def _edit(path: Path, old: str, new: str) -> None:
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def _vendors_cases(root: Path, toolkit: Path, environment: dict[str, str]) -> dict[str, float]:
    """The vendor's build gets what its set_env.sh would set, and ccache, which is its way to a warm cache."""
    programs = [*toolkit.glob("*-linux/ccec_compiler/bin"), toolkit / "bin"]
    environment = {
        **environment,
        "PATH": os.pathsep.join([*map(str, programs), environment["PATH"]]),
        "LD_LIBRARY_PATH": str(toolkit / "lib64"),
        "ASCEND_OPP_PATH": str(toolkit / "opp"),
    }
    configure = ["cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={toolkit / _CMAKE_PACKAGE}"]
    # Both builds then optimise the host libraries with -O2.
    configure.append("-DCMAKE_BUILD_TYPE=Release")
    configure.append(f"-DCMAKE_CXX_COMPILER_LAUNCHER={shutil.which('ccache')}")

    def build() -> float:
        seconds = 0.0
        if not (root / "build").exists():
            seconds += measure(configure, root, environment).wall_seconds
        command = ["cmake", "--build", "build", f"-j{JOBS}", "--target", "binary", "all"]
        return seconds + measure(command, root, environment).wall_seconds

    return {"Clean": build(), **_later_cases(root, build)}
