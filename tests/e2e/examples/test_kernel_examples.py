"""The manual's manifests and sources of kernels build as their pages say."""

import pytest

import standin
from harness import A2, kernel_source
from manual import runs

pytestmark = pytest.mark.slow


def compile_commands(toolkit):
    return [call["argv"] for call in toolkit.calls() if "-c" in call["argv"]]


def entries(project, kernel):
    return project.description(kernel)["scons_ascend"]["entries"]


@runs("kernels.md", manifest="fill: {sources", source="void fill(", profiles="profiles:")
def test_the_first_kernel_states_its_own_type_and_builds_with_a_profile(npu, toolkit, manifest, source, profiles):
    npu.manifest(manifest.text + profiles.text)
    npu.write("fill.cpp", source.text)
    assert npu.scons().linked == ["fill.o"]
    assert [(entry["name"], entry["type"]) for entry in entries(npu, "fill")] == [("fill", "aiv_only")]

    toolkit.calls()
    npu.scons("profile=trace")
    (command,) = compile_commands(toolkit)
    assert {"-DTRACE=1", "-O2", "-DASCENDC_DUMP=1"} <= set(command)


@runs("kernels.md", manifest="variants:")
def test_variants_are_the_combinations_that_are_not_excluded(npu, manifest):
    npu.manifest(manifest.text)
    npu.write("scale.cpp", kernel_source("scale", "x[0] = TILE / sizeof(DTYPE_X);"))
    assert npu.scons("scale").linked == ["scale.bf16.64.o", "scale.fp16.128.o", "scale.fp16.256.o", "scale.fp16.64.o"]


@runs("kernels.md", manifest="tiling_keys: auto", source="TILING_KEY_IS")
def test_each_tiling_key_is_found_with_its_type(npu, manifest, source):
    npu.manifest(manifest.text)
    npu.write("pick.cpp", source.text)
    npu.scons()
    types = {entry["tiling_key"]: entry["type"] for entry in entries(npu, "pick")}
    assert types == {1: "aiv_only", 2: "mix_aic_1_1"}


@runs("kernels.md", manifest="generated:")
def test_generators_give_a_kernel_its_header_and_its_source(npu, manifest):
    npu.manifest(manifest.text)
    npu.write("shapes.csv", "64")
    npu.write("gen.py", 'import sys\nopen(sys.argv[2], "w").write("#define ROWS " + open(sys.argv[1]).read())')
    npu.write("cases.sh", 'cp templates/gemm.in "$2/$1.cpp"')
    npu.write("templates/gemm.in", kernel_source("gemm", "x[0] = ROWS;", '#include "shapes.h"'))
    assert npu.scons().compiled == ["gemm (cube)"]
    assert (npu / A2 / "gen/cases/aic_only.cpp").exists()
    npu.write("shapes.csv", "32")
    run = npu.scons()
    assert (run.ran("generate"), run.compiled) == (["shapes"], ["gemm (cube)"])


@runs("options.md", manifest="options:\n")
def test_options_choose_kernels_and_defines(npu, toolkit, manifest):
    npu.manifest(manifest.text)
    npu.write("fused.cpp", kernel_source("fused", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);"))
    npu.write("plain.cpp", kernel_source("plain", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);"))
    assert npu.scons().linked == ["plain.o"]
    assert npu.scons("fast=1").linked == ["fused.o"]
    toolkit.calls()
    npu.scons("backend=mindspore")
    (command,) = compile_commands(toolkit)
    assert "-DFOR_MINDSPORE=1" in command


@runs("manifest.md", manifest="fallback: host")
def test_settings_reach_only_their_core_and_their_soc(npu, toolkit, manifest):
    npu.manifest(manifest.text)
    npu.write("kernels/common/tile.h", "static_assert(TILE_M == 128);")
    npu.write("matmul_relu.cpp", kernel_source("matmul_relu", before='#include "tile.h"'))
    assert npu.scons(SOC_VERSION=None).linked == ["matmul_relu.o", "libops.so"]
    commands = compile_commands(toolkit)
    (cube,) = [command for command in commands if "--cce-aicore-arch=dav-c220-cube" in command]
    (vector,) = [command for command in commands if "--cce-aicore-arch=dav-c220-vec" in command]
    flag = "-cce-aicore-addr-transform"
    assert cube.count(flag) == vector.count(flag) + 1
    assert "-DREGISTER_BASE" not in cube + vector

    npu.scons("soc=a5", "matmul_relu")
    assert ["-DREGISTER_BASE" in command for command in compile_commands(toolkit)] == [True, True]


@runs("manifest.md", sconstruct="env.AscendKernel")
def test_a_sconscript_declares_a_kernel_and_its_library(npu, sconstruct):
    npu.write("SConstruct", sconstruct.text)
    npu.write("add.cpp", kernel_source("add", before="static_assert(TILE == 256);"))
    assert npu.scons().linked == ["add.o", "libops.so"]
    assert "  add: vec" in npu.cli("inspect", f"{A2}/lib/libops.so").out


@runs("toolchains.md", chip="extends: m300", releases="releases:")
def test_toolchain_files_add_a_chip_and_follow_the_release(npu, toolkit, tmp_path, chip, releases):
    npu.write("chips/kirin.yaml", chip.text)
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("toolchains: [chips]\nkernels: {k: {sources: k.cpp}}")
    assert npu.scons("soc=KirinX90").linked == ["k.o"]
    (command,) = compile_commands(toolkit)
    assert "--cce-aicore-arch=dav-l300" in command

    npu.write("chips/mine.yaml", releases.text + "socs: [Mine1]\n")
    npu.manifest("toolchains: [chips]\nkernels: {k: {sources: k.cpp, type: aiv_only}}")
    older = standin.install(tmp_path / "older", version="8.5.0")
    npu.scons("soc=Mine1", "profile=debug")
    npu.scons("soc=Mine1", "profile=debug", f"cann={older.root}")
    (new_command,) = compile_commands(toolkit)
    (old_command,) = compile_commands(older)
    assert "-g" in old_command
    assert "--cce-aicore-jump-expand=true" in set(new_command) - set(old_command)
