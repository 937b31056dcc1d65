"""Files with host and device code, built by the stand-in toolkit in the vendor's two flows."""

import pytest

import standin
from harness import A2

pytestmark = pytest.mark.slow

SOURCE = """
    #include <cstdio>
    #include "acl/acl.h"
    #include "kernel_operator.h"
    #ifdef __DAV_CUBE__
    #include "cube.h"
    #endif
    #if defined(__CCE_AICORE__) != defined(ON_DEVICE) || defined(ON_HOST) == defined(ON_DEVICE)
    #error a one-sided flag reached the wrong pass
    #endif
    template <int n> __global__ __aicore__ void fill(GM_ADDR x) { x[0] = n; }
    int main() {
        aclInit(nullptr);
        fill<3><<<8, nullptr,
                  nullptr>>>(nullptr);
        std::puts("<<<done>>>()");
    }
"""
MANIFEST = "programs: {demo: {sources: demo.cpp, host_flags: [-DON_HOST], device_flags: [-DON_DEVICE], flow: FLOW}}"


def prepare(project, tmp_path, layout="9", flow="auto"):
    toolkit = standin.install(tmp_path / "cann", layout)
    project.environment.update(ASCEND_HOME_PATH=str(toolkit.root), SOC_VERSION="Ascend910B1")
    project.environment["LD_LIBRARY_PATH"] = f"{toolkit.root}/lib64:{toolkit.root}/devlib"
    project.write("demo.cpp", SOURCE)
    project.write("cube.h", "constexpr int tile = 1;\n")
    project.manifest(MANIFEST.replace("FLOW", flow))
    return toolkit


@pytest.mark.parametrize(
    ("layout", "flow", "flag"), [("9", "auto", "--asc-aicore-lang"), ("9", "cce", "-xcce"), ("8", "auto", "-xcce")]
)
def test_a_program_builds_runs_and_follows_a_header_of_one_pass(project, tmp_path, layout, flow, flag):
    toolkit = prepare(project, tmp_path, layout, flow)
    project.scons()
    assert [flag in call["argv"] for call in toolkit.calls() if "demo.cpp" in call["argv"]] == [True]
    assert project.command(f"{A2}/bin/demo").out == "libruntime.so launches fill\n<<<done>>>()\n"
    project.write("cube.h", "constexpr int tile = 2;\n")
    run = project.scons()
    assert (len(run.compiled), run.linked) == (1, ["demo"])


@pytest.mark.parametrize(
    ("flow", "mode", "library"),
    [
        ("asc", "sim", "libruntime_camodel.so"),
        ("cce", "sim", "libruntime_camodel.so"),
        ("asc", "cpu", "libcpudebug.so"),
    ],
)
def test_a_run_mode_picks_the_library_that_launches(project, tmp_path, flow, mode, library):
    prepare(project, tmp_path, flow=flow)
    project.scons(f"run_mode={mode}")
    (program,) = project.root.glob("build/*/*/bin/demo")
    assert project.command(program).out.startswith(f"{library} launches fill\n")


def test_a_device_call_across_files_needs_separable(npu):
    npu.write("a.asc", "__aicore__ int twice(int);\n__global__ __aicore__ void f(int* x) { *x = twice(*x); }")
    npu.write("b.asc", "__aicore__ int twice(int x) { return 2 * x; }")
    npu.manifest("libraries: {ops: {sources: '*.asc'}}")
    assert "undefined device symbol: _Z5twicei" in npu.scons(fails=True).err
    npu.manifest("libraries: {ops: {sources: '*.asc', separable: true, kind: [shared, static]}}")
    assert npu.scons().linked == ["libops.so"]


def test_the_stand_in_refuses_what_the_vendors_driver_does(project, tmp_path):
    new, old = (standin.install(tmp_path / layout, layout).compiler for layout in ("9", "8"))
    project.write("k.cpp", "__global__ __aicore__ void f() {}\nint main() { f<<<1, nullptr, nullptr>>>(); }")
    asc, cce = ["--npu-arch=dav-2201", "--asc-aicore-lang", "k.cpp"], ["--cce-aicore-arch=dav-c220", "-xcce", "k.cpp"]
    project.command(new, "-c", *cce, "-fPIC", "-o", "cce.o")
    project.command(new, "-c", *asc, "--run-mode=cpu", "--cce-enable-sanitizer", "-o", "cpu.o")
    for argv, message in [
        ([old, "-c", *asc], "language not recognized"),
        ([old, "-c", asc[0], *cce[1:]], "unknown argument: '--npu-arch"),
        ([new, "-c", *asc[1:]], "needs --npu-arch"),
        ([new, "-c", "--npu-arch=dav-c220", *asc[1:]], "unsupported NPU architecture"),
        ([new, "-c", asc[0], asc[2], asc[1]], "__global__"),
        ([new, "-dc", *cce], "need the ASC language"),
        ([new, "-c", *asc, "-Xhost-start", "-DX"], "has no -Xhost-end"),
        ([new, "-c", *asc, "-O0", "--cce-enable-sanitizer"], "at -O0"),
        ([new, "cce.o", "-shared"], "--cce-fatobj-link"),
        ([new, "cpu.o", "--cce-enable-sanitizer"], "--run-mode=cpu"),
        ([new, "cpu.o", "--run-mode=cpu"], "--cce-enable-sanitizer"),
        ([new, "--cce-fatobj-link", "cce.o", f"-L{tmp_path}/9/lib64", "-lruntime"], "libascend_hal.so"),
        (["c++", "cce.o", "-shared"], "standin_launch"),
    ]:
        assert message in project.command(*argv, "-o", "out", fails=True).err
    project.command(new, "-shared", "-fPIC", *asc, "-o", "libk.so")


def test_the_asc_flow_is_found_in_either_spelling_and_its_absence_is_said(npu, toolkit):
    npu.write("k.asc", '#include "kernel_operator.h"\n__global__ __aicore__ void f(GM_ADDR x) { x[0] = 1; }\n')
    npu.manifest("libraries: {ops: {sources: k.asc}}")
    refusals = [{"match": [flag], "fail": "error: unknown"} for flag in ("--asc-aicore-lang", "-x asc")]
    toolkit.faults(refusals[0])
    run = npu.scons("verbose=1")
    assert (" -x asc k.asc " in run.out, run.err, run.linked) == (True, "", ["libops.so"])
    toolkit.faults(*refusals)
    assert "warning: k.asc is compiled by the CCE flow" in npu.scons("-n", "cache=force").err
