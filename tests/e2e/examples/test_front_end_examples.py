"""The manual's kernels in Python, MLIR and LLVM IR go through the real front ends."""

import sys
from pathlib import Path

import numpy
import pytest

import published
from front_end_tools import HIVMC, IR_COMPILER
from harness import HOST, need
from manual import runs, shell, without_install
from scons_ascend import runtime
from scripts import script

pytestmark = pytest.mark.slow


@pytest.mark.installs
@runs("front-ends.md", source="# double.py", manifest="sources: double.py", commands="venv ~/pyasc")
def test_the_python_kernel_doubles_its_input(project, source, manifest, commands):
    project.write("double.py", source.text)
    project.manifest(manifest.text)
    # The first command would download pyasc in each run, so the tests' own copy takes the place of its result.
    folder = published.package("pyasc==1.1.1", "pybind11==2.13.1", "typing_extensions")
    script(Path(project.environment["HOME"], "pyasc/bin/python"), f'PYTHONPATH="{folder}" exec "{sys.executable}" "$@"')
    shell(project, without_install(commands.commands), SOC_VERSION="host")

    x = numpy.arange(2 * 64, dtype=numpy.float32)
    y = numpy.zeros_like(x)
    runtime.load(project / HOST / "kernels/double.json").launch("twice", 2, x, y)
    numpy.testing.assert_array_equal(y, 2 * x)


@pytest.mark.installs
@runs("front-ends.md", source="// square.mlir", manifest="sources: square.mlir")
def test_the_mlir_kernel_is_lowered_to_a_multiplication(npu, toolkit, source, manifest):
    npu.environment["PYTHONPATH"] += f":{published.package('ascendnpu-ir==1.2.0')}"
    script(toolkit.root / "tools/bishengir/bin/hivmc", HIVMC)
    npu.write("square.mlir", source.text)
    npu.manifest(manifest.text)
    assert npu.scons().linked == ["square.o"]
    assert "call @vmul_1d_float" in (npu / "lowered.mlir").read_text()


@runs("front-ends.md", source="; fill.ll", manifest="sources: fill.ll")
def test_llvm_15_compiles_the_ir_kernel(npu, toolkit, tmp_path, source, manifest):
    compiler = IR_COMPILER.format(compiler=toolkit.compiler, llc=need("llc-15"), python=sys.executable)
    npu.write("fill.ll", source.text)
    npu.manifest(manifest.text)
    npu.scons(PYASC_COMPILER=script(tmp_path / "ir/bisheng", compiler))
    (entry,) = npu.description("fill")["scons_ascend"]["entries"]
    assert [parameter["kind"] for parameter in entry["parameters"]] == ["pointer", "int"]
