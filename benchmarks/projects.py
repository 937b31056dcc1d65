"""Generating the toolkit and the projects that the benchmarks build."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLKIT_HEADERS = 800
FUNCTIONS_PER_HEADER = 60
PROJECT_HEADERS = [f"common/part{number}.h" for number in range(4)]
MANIFEST = """\
socs: [a2]
manifests: [kernels/*/kernel.yaml]
defaults: {include_dirs: [common]}
"""
SCONSTRUCT = """\
import scons_ascend
env = Environment(tools=["ascend"], toolpath=[scons_ascend.TOOLPATH])
env.AscendProject("ascend.yaml")
"""


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def make_toolkit(root: Path) -> None:
    """Write a toolkit with the layout of CANN 8. Its kernel_operator.h includes 2 MB of headers."""
    include_folder = root / "compiler/tikcpp/tikcfw"
    headers = []
    for number in range(TOOLKIT_HEADERS - 1):
        subfolder = "impl" if number % 2 == 0 else "interface"
        header = include_folder / subfolder / f"header{number}.h"
        write(header, _toolkit_header(number))
        headers.append(str(header))
    main_header = include_folder / "kernel_operator.h"
    write(main_header, _include_lines(headers))

    programs = root / "compiler/ccec_compiler/bin"
    # The stand-in compiler copies this list into each depfile.
    write(programs / "bisheng.headers", " \\\n ".join([str(main_header), *headers, *PROJECT_HEADERS]))
    for name in ("bisheng", "ld.lld"):
        subprocess.run(["gcc", "-O1", "-static", HERE / "tool.c", "-o", programs / name], check=True)


def _toolkit_header(number: int) -> str:
    text = "#pragma once\n"
    for index in range(FUNCTIONS_PER_HEADER):
        text += f"inline int f{number}_{index}(int x) {{ return x + {index}; }}\n"
    return text


def _include_lines(headers: Sequence[str]) -> str:
    return "".join(f'#include "{os.path.basename(header)}"\n' for header in headers)


def source_of(name: str, milliseconds: int = 0, edit: int = 0) -> str:
    """Return a kernel's source. The stand-in compiler sleeps for as long as its first line says."""
    includes = _include_lines(["kernel_operator.h", *PROJECT_HEADERS])
    entry = f'extern "C" __global__ __aicore__ void {name}(GM_ADDR x) {{ x[0] = {edit}; }}\n'
    return f"// sleep {milliseconds}\n{includes}{entry}"


def is_mixed(number: int) -> bool:
    """Every second kernel uses both kinds of core."""
    return number % 2 == 1


def compile_durations(durations: Sequence[int]) -> list[int]:
    """Return the duration of each compile, given that of each kernel. A mixed kernel is compiled twice."""
    compiles = []
    for number, milliseconds in enumerate(durations):
        compiles.append(milliseconds)
        if is_mixed(number):
            compiles.append(milliseconds)
    return compiles


def make_project(root: Path, durations: Sequence[int]) -> None:
    """Write one kernel for each duration, in milliseconds. Each has its own folder and manifest."""
    for header in PROJECT_HEADERS:
        write(root / header, f"// {header}\n")
    for number, milliseconds in enumerate(durations):
        name = f"k{number}"
        folder = root / "kernels" / name
        kernel_type = "mix_aic_1_2" if is_mixed(number) else "aiv_only"
        write(folder / f"{name}.cpp", source_of(name, milliseconds))
        write(folder / "kernel.yaml", f"kernels:\n  {name}:\n    sources: {name}.cpp\n    type: {kernel_type}\n")
    write(root / "ascend.yaml", MANIFEST)
    write(root / "SConstruct", SCONSTRUCT)
