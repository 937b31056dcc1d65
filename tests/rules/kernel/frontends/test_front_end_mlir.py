"""MLIR kernels, through the real bishengir-compile. Only hivmc, its closed code generator, is a stand-in."""

import json
import os
import re
import shutil

import pytest

import published
from front_end_tools import HIVMC
from harness import A2, CHECKOUT
from scripts import script

pytestmark = [pytest.mark.slow, pytest.mark.installs]

A5 = "build/ascend950dt_9582/release"


@pytest.fixture
def package():
    return published.package("ascendnpu-ir==1.2.0")


@pytest.fixture
def mlir(npu, package, toolkit):
    npu.environment["PYTHONPATH"] += os.pathsep + str(package)
    for name in ("hivmc", "hivmc-a5"):
        script(toolkit.root / "tools/bishengir/bin" / name, HIVMC)
    for file in (CHECKOUT / "tests/data/front_ends").glob("*.mlir"):
        shutil.copy(file, npu.root)
    npu.manifest("kernels:\n  k: {sources: square.mlir}")
    return npu


def links(toolkit):
    return sum(call["tool"] == "ld.lld" for call in toolkit.calls())


def test_hivm_is_lowered_for_a2_and_a5_and_a_linked_output_is_only_described(mlir, toolkit):
    run = mlir.scons()
    assert (run.ran("lower"), run.linked, run.err) == (["k square.mlir"], ["k.o"], "")
    assert "call @vmul_1d_float" in (mlir / "lowered.mlir").read_text()
    assert links(toolkit) == 1
    (entry,) = mlir.description("k")["scons_ascend"]["entries"]
    assert (entry["name"], entry["type"], entry["type_from"]) == ("square", "aiv_only", "compiler")
    assert [parameter["kind"] for parameter in entry["parameters"]] == ["pointer", "pointer"]
    assert mlir.scons().steps == []

    mlir.scons("soc=A5")
    assert re.search(r"^hivmc-a5 .* --target=Ascend950DT_9582 ", (mlir / "hivmc.log").read_text(), re.MULTILINE)
    assert mlir.description("k", A5)["coreType"] == "VectorCore"

    script(toolkit.root / "tools/bishengir/bin/hivmc", HIVMC + "# a later release")
    assert mlir.scons("soc=a2,a5").ran("lower") == ["k square.mlir for ascend910b1"]


def test_linalg_and_triton_modules_take_their_pipelines(mlir):
    mlir.manifest("""
        defaults: {flags: [-Wall]}
        kernels:
          linalg: {sources: linalg.mlir, debug: true}
          triton: {sources: triton.mlir, type: aiv_only, mlir: {flags: [--enable-bin-relocation=false]}}
    """)
    mlir.scons()
    calls = (mlir / "hivmc.log").read_text().splitlines()
    flags = {("-debug-info=true" in call, "-bin-relocation=false" in call) for call in calls}
    assert flags == {(True, False), (False, True)}
    assert [entry["kernelName"] for entry in mlir.description("linalg")["kernelList"]] == ["twice"]
    (entry,) = mlir.description("triton")["scons_ascend"]["entries"]
    assert [p.get("supplied", p["kind"]) for p in entry["parameters"]] == ["ffts", *["pointer"] * 4, *["int"] * 3]
    # This hivmc leaves no mark of a mixed type in its image.
    mlir.replace("ascend.yaml", "aiv_only", "mix_aiv_1_0")
    assert "would start it as a plain vector task" in mlir.scons(fails=True).err


def test_each_way_in_which_hivmc_may_leave_its_output(mlir, toolkit):
    assert "exited with status 0, but hivmc wrote no code" in mlir.scons(fails=True, MODE="idle").err
    assert not (mlir / A2 / "kernels/k.o").exists()
    for mode, tool in (("old", "hivmc"), ("object", "build")):
        shutil.rmtree(mlir / A2 / "obj/k")
        mlir.scons("cache=disable", MODE=mode)
        (call,) = [call for call in toolkit.calls() if call["tool"] == "ld.lld"]
        assert any(word.endswith("_reloc.o") for word in call["argv"]) == (tool == "hivmc")
        assert json.loads((mlir / A2 / "kernels/k.json").read_text())["kernelList"] == [{"kernelName": "square"}]


def test_faults_are_explained(mlir, toolkit):
    mlir.write("bad.mlir", "\nmodule {\nfunc.func @k( {\n")
    mlir.manifest("kernels:\n  bad: {sources: bad.mlir}\n  cube: {sources: square.mlir, type: aic_only}")
    run = mlir.scons("-k", fails=True)
    assert re.search(r"^bad.mlir:2:\d+: error: ", run.err, re.MULTILINE)
    assert "'cube' has type aic_only here, but square.mlir compiles to aiv_only" in run.err
    assert "does not know Ascend910_9363" in mlir.scons("soc=ascend910_9363", fails=True).err
    (toolkit.root / "tools/bishengir/bin/hivmc").unlink()
    run = mlir.scons(fails=True)
    assert "needs hivmc for Ascend910B1, and it was not found\n  hivmc generates the code." in run.err
    assert run.steps == []


def test_the_search_order_and_one_probe_for_each_program(mlir, package, toolkit, tmp_path):
    def recorder(path):
        real = package / "ascendnpuir/bin/bishengir-compile"
        return script(path, f'echo "{path.parent.name} $1" >> "{tmp_path}/calls"; exec "{real}" "$@"').parent

    def calls(**variables):
        (tmp_path / "calls").write_text("")
        mlir.scons(**variables)
        return (tmp_path / "calls").read_text().splitlines()

    recorder(toolkit.root / "bin/bishengir-compile")
    assert calls() == ["bin --help", "bin square.mlir"]
    mlir.replace("square.mlir", "vmul", "vadd")
    assert calls() == ["bin square.mlir"]
    mlir.environment["TRITON_NPU_COMPILER_PATH"] = recorder(tmp_path / "triton/npuc")
    assert calls() == ["triton --help", "triton square.mlir"]
    first = recorder(tmp_path / "path/bishengir-compile")
    assert calls(PATH=f"{first}:{os.environ['PATH']}") == ["path --help", "path square.mlir"]
