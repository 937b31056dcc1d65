"""The stand-in toolkit must refuse what the vendor's refuses, or the tests that build with it prove nothing."""

import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from elftools.elf.elffile import ELFFile

import standin
from harness import CHECKOUT, need

KERNEL = """
#include "kernel_operator.h"
__aicore__ int helper(int);
template <int n> struct Twice { __attribute__((noinline)) __aicore__ Twice() { AscendC::CrossCoreWaitFlag(n); } };
extern "C" __global__ __aicore__ void add(GM_ADDR x) { Twice<2> twice; __builtin_memset(x, helper(*x), x[1]); }
static const int meta __attribute__((used, section(".ascend.meta.add"))) = 7;
"""
VEC = ["--cce-aicore-only", "--cce-aicore-arch=dav-c220-vec"]
LINK = ["-m", "aicorelinux", "-Ttext=0", "-static"]


@pytest.fixture(params=["g++", "clang++"])
def toolkit(request, tmp_path, monkeypatch):
    monkeypatch.setenv("STANDIN_CXX", need(request.param))
    monkeypatch.chdir(tmp_path)
    Path("add.cpp").write_text(KERNEL)
    Path("helper.cpp").write_text("__aicore__ int helper(int x) { return x + 1; }\n")
    return standin.install(tmp_path / "cann")


def run(*argv):
    return subprocess.run(argv, capture_output=True, text=True)


def build(toolkit, source, output, *flags, arch="dav-c220-vec"):
    include = toolkit.root / "compiler/tikcpp/tikcfw"
    argv = ["-c", "-x", "cce", source, "--cce-aicore-only", f"--cce-aicore-arch={arch}", "-I", include, *flags]
    result = run(toolkit.compiler, *argv, "-o", output)
    assert (result.returncode, result.stderr) == (0, "")
    return Path(output).read_bytes()


def entries(path):
    with open(path, "rb") as file:
        return sorted(
            symbol.name
            for symbol in ELFFile(file).get_section_by_name(".symtab").iter_symbols()
            if (symbol["st_info"]["type"], symbol["st_info"]["bind"]) == ("STT_FUNC", "STB_GLOBAL")
            and symbol["st_other"]["visibility"] == "STV_DEFAULT"
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["helper.cpp", "-x", "cce", *VEC], "must come before"),
        (["-x", "cuda", "helper.cpp", *VEC], "language not recognized"),
        (["-x", "asc", "helper.cpp", *VEC], "--cce-aicore-only does not go with"),
        (["-x", "cce", "helper.cpp", VEC[0], "--cce-aicore-arch=dav-c220"], "unsupported CCE architecture"),
        (["-x", "cce", "helper.cpp", VEC[0], "--cce-aicore-arch=dav-c999"], "dav-c999"),
        (["-x", "cce", "helper.cpp", *VEC, "--cce-auto-synk"], "unknown argument"),
        (["-x", "cce", "helper.cpp", *VEC, "-cce-aicore-addr-transform"], "unknown argument"),
        (["-x", "cce", "helper.cpp", *VEC, "-mllvm"], "is missing"),
        (["-x", "cce", "helper.cpp", *VEC, "-mllvm", "-DX"], "LLVM option"),
        (["-x", "cce", "add.cpp", *VEC], "kernel_operator.h"),
    ],
)
def test_bad_compiles_are_refused(toolkit, arguments, message):
    result = run(toolkit.compiler, "-c", "-o", "out.o", *arguments)
    assert result.returncode == 1 and message in result.stderr
    assert not Path("out.o").exists()


def test_mixed_kernel_of_two_sources_links(toolkit):
    for core in ("cube", "vec"):
        for name in ("add", "helper"):
            build(toolkit, f"{name}.cpp", f"{name}.{core}.o", "-cce-enable-mix", arch=f"dav-c220-{core}")
    assert run(toolkit.linker, *LINK, "-r", "add.cube.o", "helper.cube.o", "-o", "cube.o").stderr == ""
    assert run(toolkit.compiler.with_name("llvm-ar"), "rcs", "libvec.a", "helper.vec.o").returncode == 0
    assert run(toolkit.linker, *LINK, "-x", "libvec.a", "cube.o", "add.vec.o", "-o", "add.o").stderr == ""
    assert entries("add.o") == ["_Z6helperi.cube", "_Z6helperi.vector", "add_mix_aic", "add_mix_aiv"]
    with open("add.o", "rb") as file:
        image = ELFFile(file)
        assert (image["e_machine"], image["e_type"]) == (0x1029, "ET_EXEC")
        assert image.get_section_by_name(".ascend.meta.add").data() == b"\7\0\0\0" * 2


@pytest.mark.parametrize("level", ["-O0", "-O3"])
def test_device_code_cannot_call_a_host_function(toolkit, level):
    on_host = "inline int on_host() { return 1; }\n"
    between = "__aicore__ inline int between() { return on_host(); }\n"
    Path("unused.cpp").write_text(
        on_host + "int also_on_host() { return on_host(); }\n__global__ __vector__ void k() {}"
    )
    build(toolkit, "unused.cpp", "unused.o", level)
    Path("k.cpp").write_text(on_host + between + 'extern "C" __global__ __vector__ void k(int* x) { *x = between(); }')
    result = run(toolkit.compiler, "-c", "-x", "cce", "k.cpp", *VEC, level)
    assert "reference to a host function in the device function 'k'" in result.stderr
    assert result.returncode == 1 and not Path("k.o").exists()


def test_bad_links_are_refused(toolkit):
    build(toolkit, "add.cpp", "add.o")
    build(toolkit, "helper.cpp", "helper.o")
    toolkit.faults({"match": ["foreign.o"], "machine": 62})
    build(toolkit, "helper.cpp", "foreign.o")
    assert run(toolkit.linker, *LINK, "add.o", "helper.o", "-o", "linked.o").returncode == 0
    for arguments, message in [
        (["add.o", "helper.o"], "emulation"),
        ([*LINK, "add.o"], "undefined symbol: _Z6helperi"),
        ([*LINK, "add.o", "add.o", "helper.o"], "duplicate symbol: add"),
        ([*LINK, "linked.o"], "unknown file type"),
        ([*LINK, "add.o", "foreign.o"], "incompatible"),
    ]:
        result = run(toolkit.linker, *arguments, "-o", "out.o")
        assert result.returncode == 1 and message in result.stderr


@pytest.mark.parametrize("layout", ["8", "9"])
def test_output_follows_flags_and_not_paths(toolkit, tmp_path, layout):
    first = standin.install(tmp_path / "first", layout)
    standin.install(tmp_path / "second", layout)
    moved = standin.Toolkit(shutil.move(tmp_path / "second", tmp_path / "moved 目录"))
    assert first.compiler.read_bytes() == moved.compiler.read_bytes()
    plain = build(first, "add.cpp", "a.o")
    assert build(moved, tmp_path / "add.cpp", "b.o", "-MD", "-MF", "b.d") == plain
    assert "kernel_operator.h" in Path("b.d").read_text()
    assert build(first, "add.cpp", "a.o", "-mllvm", "-cce-aicore-addr-transform") != plain
    assert build(first, "add.cpp", "a.o", arch="dav-c310-vec") != plain


def test_preprocessing_shows_types_and_keys(toolkit):
    Path("k.cpp").write_text(
        '#include "kernel_operator.h"\n__global__ KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY); TILING_KEY_IS(3)'
    )
    flags = ["-E", "-D__CHECK_FEATURE_AT_PRECOMPILE", "-I", toolkit.root / "compiler/tikcpp/tikcfw"]
    text = run(toolkit.compiler, *flags, "--cce-aicore-lang", "k.cpp", *VEC).stdout
    for expected in ("cce_kernel", "__enable_feature_for_compile_default = KERNEL_TYPE_AIV_ONLY", "g_tilingKey == (3)"):
        assert expected in text


def test_faults_are_scripted_and_calls_logged(toolkit, monkeypatch):
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", "/nowhere")
    toolkit.faults(
        {"match": ["-DFAIL"], "unless": ["-DSPARE"], "fail": "stack overflow"},
        {"match": ["-DDIE"], "signal": "SIGSEGV", "run_before": ["touch", "before"]},
        {"match": ["-DQUIET"], "no_output": True, "warn": "careful"},
        {"match": ["dropped.o"], "drop_symbol": "add"},
        {"match": ["plain.o"], "no_suffix": True},
    )
    argv = [toolkit.compiler, "-c", "-x", "cce", "helper.cpp", *VEC]
    assert run(*argv, "-DFAIL").stderr == "stack overflow\n"
    assert run(*argv, "-DDIE").returncode == -signal.SIGSEGV and Path("before").exists()
    assert run(*argv, "-DQUIET").stderr == "careful\n" and not Path("helper.o").exists()
    build(toolkit, "add.cpp", "dropped.o", "-DFAIL", "-DSPARE")
    build(toolkit, "add.cpp", "plain.o", "-cce-enable-mix")
    assert (entries("dropped.o"), entries("plain.o")) == ([], ["add"])
    calls = toolkit.calls()
    assert [call["status"] for call in calls] == [1, -signal.SIGSEGV, 0, 0, 0]
    assert calls[0]["argv"][-1] == "-DFAIL" and calls[0]["env"]["CPLUS_INCLUDE_PATH"] == "/nowhere"
    assert toolkit.calls() == []


def test_a_sample_kernel_builds_over_the_subset(tmp_path):
    toolkit = standin.install(tmp_path / "cann", "8", headers="subset")
    build(toolkit, CHECKOUT / "kernels/add/add.cpp", tmp_path / "a.o", "-std=c++17", arch="dav-m200")
    assert run(toolkit.linker, *LINK, tmp_path / "a.o", "-o", tmp_path / "add.o").stderr == ""
    assert entries(tmp_path / "add.o") == ["add"]
