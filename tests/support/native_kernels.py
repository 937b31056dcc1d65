"""Kernels that are compiled by hand over the machine model, and launched in the tests' own process."""

import ctypes
import re
import subprocess

import numpy as np
import pytest
import yaml

from harness import CHECKOUT, HOST

NATIVE = CHECKOUT / "site_scons/scons_ascend/native"
INCLUDE = NATIVE / "cpu/include"
_DEFINES = yaml.safe_load((CHECKOUT / "toolchains/host.yaml").read_text())["defines"]
_MACHINE = yaml.safe_load((CHECKOUT / "toolchains/base.yaml").read_text())["options"]["machine"]
COMMON = [
    *("-x", "c++", "-Wall", "-Wextra", "-Werror"),
    *("-I", INCLUDE, "-I", NATIVE / "machine/include", "-include", INCLUDE / "scons_ascend/keywords.h"),
    *(f"-D{name}={value}" for name, value in _DEFINES.items()),
]
# Between them, the compilers cover both language versions, and builds with and without optimisation.
COMPILERS = {
    "g++": ["-std=c++20", "-O2", "-fno-gnu-unique", "-fno-crossjumping", "-fno-tree-tail-merge"],
    "clang++": ["-std=c++17", "-O0"],
}
_CODE = [
    *("-fPIC", "-fvisibility=hidden", "-fno-strict-aliasing"),
    *("-gdwarf-4", "-g1", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"),
    f"-ffile-prefix-map={NATIVE}=scons-ascend",
]
_CORE_MACROS = {"cube": ["-D__DAV_CUBE__", "-D__DAV_C220_CUBE__"], "vec": ["-D__DAV_VEC__", "-D__DAV_C220_VEC__"]}


class LaunchError(Exception):
    pass


class Job(ctypes.Structure):
    _fields_ = (
        ("cube", ctypes.c_void_p),
        ("vec", ctypes.c_void_p),
        ("cube_per_block", ctypes.c_uint32),
        ("vec_per_block", ctypes.c_uint32),
        ("blocks", ctypes.c_uint32),
        ("timeout_ms", ctypes.c_uint32),
        ("args", ctypes.c_char_p),
        ("ranges", ctypes.c_void_p),
        ("range_count", ctypes.c_uint64),
    )


class Kernel:
    """Launches in this process, so a failed check that did not return would end the test run."""

    def __init__(self, path, ratio, halves):
        self.library = ctypes.CDLL(str(path))
        self.ratio = ratio
        self.halves = halves

    def launch(self, entry, blocks, *arguments, timeout=10, ratio=None, ranges=True):
        packed = b""
        address_ranges = []
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                if ranges:
                    address_ranges.append((argument.ctypes.data, argument.nbytes))
                argument = np.uint64(argument.ctypes.data)
            padding = -len(packed) % max(4, argument.dtype.alignment)
            packed += bytes(padding) + argument.tobytes()
        table = np.array(address_ranges, np.uint64)
        cube_half, vec_half = self.halves
        cube_per_block, vec_per_block = ratio or self.ratio
        job = Job(
            cube=self._function(entry, cube_half),
            vec=self._function(entry, vec_half),
            cube_per_block=cube_per_block,
            vec_per_block=vec_per_block,
            blocks=blocks,
            timeout_ms=int(timeout * 1000),
            args=packed,
            ranges=table.ctypes.data,
            range_count=len(address_ranges),
        )
        error = ctypes.create_string_buffer(16384)
        if self.library.scons_ascend_launch(ctypes.byref(job), error, ctypes.c_size_t(len(error))):
            raise LaunchError(error.value.decode())

    def _function(self, entry, half):
        if half is None:
            return None
        return ctypes.cast(self.library[f"scons_ascend_entry_{entry}_{half}"], ctypes.c_void_p)


def halves_for(ratio):
    """Name the code that cube cores run and the code that vector cores run. None stands for no code."""
    cubes, vecs = ratio
    if cubes == 0 and vecs == 0:
        return "any", "any"
    cube_half = "cube" if cubes else None
    vec_half = "vec" if vecs else None
    return cube_half, vec_half


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def failure(kernel, *arguments, **options):
    with pytest.raises(LaunchError) as caught:
        kernel.launch(*arguments, **options)
    return str(caught.value)


def build_machine_model(project):
    """Return the model's object, as a build makes it or finds it in the cache."""
    project.write("k.cpp", 'extern "C" __global__ __aicore__ void k() {}\n')
    project.manifest("{socs: [host], kernels: {k: {sources: k.cpp, type: aiv_only}}}")
    project.scons()
    return project / HOST / "obj/k/machine-model.o"


def build_kernel(folder, model, compiler, source, ratio, flags, hazards):
    """A ratio of (0, 0) compiles once, with no core macro."""
    entries = re.findall(r"^(?:KERNEL|extern .* void) (\w+)\(", source.read_text(), re.MULTILINE)
    halves = halves_for(ratio)
    objects = {half: f"{half}.o" for half in halves if half}
    for half, merged in objects.items():
        exports = "".join(f"SCONS_ASCEND_ENTRY({entry}_{half}, {entry})\n" for entry in entries)
        (folder / "wrapper.cpp").write_text(f'#include "scons_ascend/entry.h"\nnamespace inner {{\n{exports}}}\n')
        options = [*COMMON, *COMPILERS[compiler], *_CORE_MACROS.get(half, []), *flags, "-include", source]
        options += [flag.format(hazards=hazards) for flag in _MACHINE]
        options.append(f"-ffile-prefix-map={source.parent}=.")
        run(compiler, "-c", *options, *_CODE, f"-fdebug-prefix-map={folder}=.", "wrapper.cpp", cwd=folder)
        run("ld", "-r", "--force-group-allocation", "wrapper.o", "-o", merged, cwd=folder)
        run("objcopy", "--wildcard", "--keep-global-symbol=scons_ascend_*", merged, cwd=folder)
    run(compiler, "-shared", "-pthread", *objects.values(), model, "-o", "kernel.so", cwd=folder)
    assert str(NATIVE).encode() not in (folder / "kernel.so").read_bytes()
    return Kernel(folder / "kernel.so", ratio, halves)


def to_bfloat16(values):
    bits = values.astype(np.float32).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def from_bfloat16(bits):
    return (bits.astype(np.uint32) << 16).view(np.float32)
