"""Operator packages in the editor, in a SConscript, in a dry run, on a worker and in a wheel."""

import importlib.util
import json
import os
from contextlib import ExitStack

import pytest

from harness import need
from lsp import Clangd, leave_built_ins_to_the_compiler
from operator_builds import KERNELS, TREE, declare, key_compiles, toolkit, tree_files  # noqa: F401
from operator_sources import Operator
from remote_fixtures import Farm, clone
from scons_ascend.packaging.delivery import Destination
from scons_ascend.packaging.wheel_files import package_files

pytestmark = pytest.mark.slow

# ruff: noqa: F811

SCALE = Operator("Scale", dtypes=("int32",), split_host=True)
KERNEL = "ops/scale/op_kernel/scale.cpp"
TILING = "ops/scale/op_host/scale_tiling.cpp"


def editor_command(project, path):
    entries = json.loads((project / "compile_commands.json").read_text())
    (entry,) = [entry for entry in entries if entry["file"] == str(project / path)]
    return entry["arguments"]


def test_an_editor_reads_kernel_and_host_files_before_and_after_a_build(npu, toolkit):
    need("clangd")
    (header,) = toolkit.root.glob("*/asc/include/kernel_operator.h")
    whole_header = header.read_text()
    leave_built_ins_to_the_compiler(toolkit)
    declare(npu, SCALE)
    assert npu.scons("ide").compiled == []
    typo = (npu / KERNEL).read_text().replace("data.count", "data.cuont")
    guessed = editor_command(npu, KERNEL)
    assert "-DDTYPE_X=int32_t" in guessed and "-DHIGH_PERFORMANCE=1" not in guessed
    assert str(toolkit.root / "include") in guessed
    with Clangd(npu.root) as clangd:
        assert clangd.errors(KERNEL) == [] and clangd.errors(TILING) == []
        assert "cuont" in clangd.errors(KERNEL, typo)[0]

    # The stand-in compiler has no built-ins of its own.
    header.write_text(whole_header)
    npu.scons()
    leave_built_ins_to_the_compiler(toolkit)
    assert {"-DDTYPE_X=int32_t", "-DHIGH_PERFORMANCE=1"} <= set(editor_command(npu, KERNEL))
    with Clangd(npu.root) as clangd:
        assert clangd.errors(KERNEL) == []
        assert "cuont" in clangd.errors(KERNEL, typo)[0]


def test_a_script_declares_a_package_with_shared_code_and_a_wheel_lets_cann_find_it(npu, tmp_path, monkeypatch):
    SCALE.write(npu / "ops")
    npu.write("common/blocks.cpp", "int blocks() { return 1; }\n")
    npu.replace(TILING, "context->SetBlockDim(1);", "context->SetBlockDim(::blocks());")
    npu.replace(TILING, "namespace optiling {", "int blocks();\nnamespace optiling {")
    npu.sconstruct("""
        env.AscendPackage("ops", operators=[Dir("ops/scale")], host_sources="common/*.cpp", host_flags=["-O0"])
    """)
    dry = npu.scons("-n")
    assert "op_build ops.scale" in dry.out and not (npu / "build").exists()
    one = npu.scons("ops.scale")
    assert len(one.ran("opc")) == 1 and "is up to date" not in one.out and not (npu / TREE).exists()
    rest = npu.scons("install", "prefix=out")
    assert rest.ran("opc") == [] and rest.ran("package") == [TREE]
    npu.scons("plan")
    assert "opc" in {step["kind"] for step in json.loads((npu / "build/plan.json").read_text())["steps"]}
    npu.cli("report")
    assert "ops.scale" in (npu / "build/report.html").read_text()

    package = tmp_path / "fast"
    Destination(str(package), ".files").update(package_files(npu / "out"), earlier_names=[])
    specification = importlib.util.spec_from_file_location("fast._ascend", package / "_ascend.py")
    loader = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(loader)
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", "/theirs")
    for _ in range(2):
        assert loader.operator_packages("a2") == {"ops": str(package / "vendors/ops")}
    assert os.environ["ASCEND_CUSTOM_OPP_PATH"] == f"{package}/vendors/ops:/theirs"
    assert tree_files(package / "vendors/ops") == tree_files(npu / TREE)


@pytest.fixture
def farm(tmp_path):
    with ExitStack() as stack:
        yield Farm(tmp_path, stack, operators=True)


@pytest.mark.installs
def test_workers_compile_the_keys_and_a_second_checkout_starts_no_opc(npu, toolkit, farm):
    declare(npu, SCALE)
    npu.scons(*farm.words)
    assert key_compiles(toolkit) == [] and len(key_compiles(farm.toolkit)) == 2

    second = clone(npu, "second")
    run = second.scons(*farm.words)
    assert run.ran("opc") == [] and run.ran("compile") == []
    assert tree_files(second / TREE / KERNELS) == tree_files(npu / TREE / KERNELS)
