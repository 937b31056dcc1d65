"""The manual's checks, tests and launches run on the CPU, and fail with the reports that it shows."""

import runpy
import shutil

import numpy
import pytest

import standin
from harness import CHECKOUT, HOST, kernel_source, need
from manual import assert_shows, runs, shell
from scons_ascend import AscendError, runtime
from scripts import script

pytestmark = pytest.mark.slow

# The #line directives give the calls the places that they have in the manual's reports.
MISTAKES = """
    #include "kernel_operator.h"
    using namespace AscendC;
    extern "C" __global__ __aicore__ void add(GM_ADDR x, uint32_t overruns) {
        GlobalTensor<float> global;
        global.SetGlobalBuffer((__gm__ float*)x, 64);
        TPipe pipe;
        TBuf<TPosition::VECCALC> buffer;
        pipe.InitBuffer(buffer, overruns ? 64 : 256);
        LocalTensor<float> local = buffer.Get<float>();
        if (overruns) {
    #line 46
            DataCopy(local, global, 24);
        }
    #line 21
        DataCopy(local, global, 64);
        Add(local, local, local, 64);
    }
"""
DOUBLE = """
    #include <stdio.h>
    int main(int count, char** words) {
        if (count < 3) return puts("no files") < 0;
        FILE* input = fopen(words[1], "rb");
        FILE* output = fopen(words[2], "wb");
        float value;
        while (fread(&value, sizeof value, 1, input)) {
            value *= 2;
            fwrite(&value, sizeof value, 1, output);
        }
    }
"""
FILLS = """
    import numpy

    def check(kernel):
        x = numpy.zeros(32, numpy.uint8)
        kernel.launch("fill", 1, x)
        assert x[0] == 1
"""


@runs("host.md", check="$ scons soc=host check")
@runs("runtime.md", launch="runtime.load(")
@runs("testing.md", test="def test_add", command="pytest --ascend")
def test_the_sample_kernel_is_checked_launched_and_tested(project, monkeypatch, check, launch, test, command):
    shutil.copytree(CHECKOUT / "kernels/add", project / "add")
    project.manifest("manifests: [add/kernel.yaml]")
    assert "checks: 1 passed" in shell(project, check.commands).out

    monkeypatch.chdir(project.root)
    names = runpy.run_path(project.write("launch.py", launch.text))
    numpy.testing.assert_array_equal(names["z"], 2)

    project.write("test_add.py", test.text)
    assert "2 passed" in shell(project, command.commands).out
    assert (project / "build/host/debug/kernels/add.json").exists()


@runs("hazards.md", race="race between pipes")
@runs("host.md", overrun="dst needs bytes")
def test_mistakes_in_a_kernel_get_the_reports_of_the_manual(project, race, overrun):
    project.write("add.cpp", MISTAKES)
    project.manifest("kernels: {add: {sources: add.cpp, type: aiv_only, hazards: error, opt_level: 0}}")
    project.scons("soc=host")
    kernel = runtime.load(project / HOST / "kernels/add.json")
    for overruns, report in enumerate([race, overrun]):
        with pytest.raises(AscendError) as error:
            kernel.launch("add", 1, numpy.ones(64, numpy.float32), numpy.uint32(overruns))
        assert report.text.strip() in str(error.value)


@runs("testing.md", manifest="check_timeout", check="def check(program)", results="not run  matmul")
def test_a_programs_check_passes_and_then_fails_in_the_list_of_results(project, manifest, check, results):
    project.manifest(manifest.text)
    project.write("check.py", check.text)
    project.write("demo.cpp", DOUBLE)
    assert "checks: 1 passed" in project.scons("soc=host", "check").out

    project.replace("demo.cpp", "*= 2", "*= 3")
    project.write("empty.cpp", "int main() {}")
    project.write("starts.py", "def check(program):\n    program.run()\n")
    project.write("broken.cpp", "#error")
    add = "  add: {host_sources: empty.cpp, check: starts.py}\n"
    matmul = "  matmul: {host_sources: broken.cpp, check: starts.py}\n"
    project.manifest(manifest.text + add + matmul)
    assert_shows(results, project.scons("soc=host", "check", "-k", fails=True).out)


@runs("testing.md", commands="scons-ascend run demo")
def test_run_starts_a_program_alone_under_gdb_and_under_the_profiler(npu, toolkit, commands):
    need("gdb")
    npu.write("demo.cpp", DOUBLE)
    npu.manifest("programs: {demo: {host_sources: demo.cpp}}")
    numpy.float32([1, 2]).tofile(npu / "input.bin")
    script(toolkit.root / "tools/profiler/bin/msprof", 'echo "msprof $1 $2"\nexec "${@:3}"')
    alone, under_gdb, under_profiler = commands.text.splitlines()
    for command in (alone, under_gdb):
        shell(npu, command, stdin="run\n")
        assert list(numpy.fromfile(npu / "output.bin", numpy.float32)) == [2, 4]
        (npu / "output.bin").unlink()
    assert shell(npu, under_profiler).out == "msprof op simulator\nno files\n"


@runs("emu.md", check="$ scons soc=a2 run_mode=emu check")
def test_a_check_runs_over_the_toolkits_headers(project, tmp_path, check):
    toolkit = standin.install_for_emulation(tmp_path / "cann")
    project.write("fill.cpp", kernel_source("fill"))
    project.write("check.py", FILLS)
    project.manifest("kernels: {fill: {sources: fill.cpp, type: aiv_only, check: check.py}}")
    assert "checks: 1 passed" in shell(project, check.commands, ASCEND_HOME_PATH=toolkit.root).out
