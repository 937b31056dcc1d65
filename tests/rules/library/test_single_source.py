"""Files with both host and device code, in the vendor's two flows."""

from typing import NamedTuple

import pytest

import standin
from harness import A2, need

pytestmark = pytest.mark.slow

DEMO = """
    #include "kernel_operator.h"
    #ifdef __DAV_CUBE__
    #include "cube_only.h"
    #endif
    extern "C" __global__ __aicore__ void fill(GM_ADDR x) { x[0] = 1; }
    int main() { fill<<<1, nullptr, nullptr>>>(nullptr); }
"""


@pytest.fixture
def demo(npu):
    npu.write("demo.asc", DEMO)
    npu.write("cube_only.h", "")
    npu.manifest("programs: {demo: {sources: demo.asc}}")
    return npu


class Commands(NamedTuple):
    #: The compile of demo.asc, or None if there was none.
    compile: list | None
    link: list


def commands(toolkit):
    calls = [call["argv"] for call in toolkit.calls()]
    compiles = (argv for argv in calls if "demo.asc" in argv)
    return Commands(compile=next(compiles, None), link=calls[-1])


def launch(project, toolkit):
    return project.command(f"{A2}/bin/demo", LD_LIBRARY_PATH=f"{toolkit.root}/lib64:{toolkit.root}/devlib").text


def test_the_asc_flow_is_taken_where_the_toolkit_has_it(demo, toolkit):
    demo.scons()
    compile_, link = commands(toolkit)
    assert compile_.index("--asc-aicore-lang") < compile_.index("demo.asc")
    assert ["--npu-arch=dav-2201" in argv for argv in (compile_, link)] == [True, True]
    assert "libruntime.so launches fill" in launch(demo, toolkit)
    assert demo.scons().steps == []
    demo.write("cube_only.h", "inline int changed() { return 1; }")
    assert demo.scons().compiled == ["demo (asc)"]


def test_the_cce_flow_is_taken_otherwise_or_on_request(demo, toolkit, tmp_path):
    old = standin.install(tmp_path / "old", layout="8")
    assert demo.scons(f"cann={old.root}").compiled == ["demo (cce)"]
    compile_, link = commands(old)
    assert {"-xcce", "--cce-aicore-arch=dav-c220"} <= set(compile_)
    assert "--cce-fatobj-link" in link
    assert "launches fill" in launch(demo, old)

    demo.manifest("programs: {demo: {sources: demo.asc, flow: cce, type: aiv_only}}")
    demo.scons("soc=a5")
    assert "--cce-aicore-arch=dav-c310-vec" in commands(toolkit).compile
    demo.manifest("programs:\n  demo: {sources: demo.asc, flow: asc}")
    assert demo.scons(f"cann={old.root}", fails=True).err.startswith("ascend.yaml:2:")


def test_one_sided_flags_settings_of_one_file_and_calls_across_files(npu, toolkit):
    checks = "#if defined(__NPU_ARCH__) != defined(DEVICE) || defined(HOST) == defined(DEVICE)\n#error sides\n#endif\n"
    npu.write("demo.asc", checks + '#include "kernel_operator.h"\nstatic_assert(N == 1);\nint main() {}')
    npu.write("other.cpp", "static_assert(N == 2);")
    npu.manifest("""
        programs:
          demo:
            sources: [demo.asc, other.cpp]
            separable: true
            auto_sync: false
            defines: {N: 1}
            host_flags: -DHOST
            device_flags: -DDEVICE
            when: {files: "*.cpp", defines: {N: 2}}
    """)
    npu.scons()
    compiles = [call["argv"] for call in toolkit.calls() if "-MD" in call["argv"]]
    assert len(compiles) == 2
    for argv in compiles:
        assert ("-dc" in argv, "-c" in argv, "--cce-auto-sync=off" in argv) == (True, False, True)


def test_a_program_links_a_static_library_of_device_code_with_its_compiler(npu, toolkit):
    npu.write("demo.asc", DEMO.replace("int main()", "void run()"))
    npu.write("cube_only.h", "")
    npu.write("main.cpp", "void run();\nint main() { run(); }")
    npu.manifest("""
        libraries: {ops: {kind: static, sources: demo.asc}}
        programs: {demo: {host_sources: main.cpp, libraries: ops}}
    """)
    npu.scons()
    assert "launches fill" in launch(npu, toolkit)


def test_run_modes_and_devlib(demo, toolkit):
    def search_paths():
        lines = demo.command(need("readelf"), "-d", f"{A2}/bin/demo").out.splitlines()
        return "".join(line for line in lines if "PATH" in line)

    demo.scons()
    assert f"-L{toolkit.root}/devlib" in commands(toolkit).link
    assert str(toolkit.root) not in search_paths()

    run = demo.scons("run_mode=sim")
    assert (run.compiled, run.linked) == ([], ["demo"])
    assert "-lruntime" not in commands(toolkit).link
    assert "simulator/dav_2201/lib" in search_paths()
    assert "libruntime_camodel.so launches fill" in launch(demo, toolkit)

    assert demo.scons("run_mode=cpu").compiled == ["demo (asc)"]
    assert ["--run-mode=cpu" in argv for argv in commands(toolkit)] == [True, True]
    assert "libcpudebug.so launches fill" in launch(demo, toolkit)
    assert f"{toolkit.root}/devlib" not in search_paths()


def test_a_core_macro_that_would_vanish_on_the_cpu_is_pointed_out(project):
    project.write("demo.asc", '#include "kernel_operator.h"\n#ifdef __DAV_VEC__\n#endif\nint main() {}')
    project.manifest("programs: {demo: {sources: demo.asc}}")
    assert project.scons("soc=host").err.startswith("demo.asc:2: warning: __DAV_VEC__ is not defined on the CPU")
    project.manifest("programs: {demo: {sources: demo.asc, type: aiv_only}}")
    assert project.scons("soc=host").err == ""
    project.manifest("programs: {demo: {sources: demo.asc, hazards: error}}")
    assert project.scons("soc=host", fails=True).err.startswith("demo.asc:2: error: __DAV_VEC__ is not defined")


def test_guarded_code_runs_on_the_cpu_if_all_kernels_have_its_core(project):
    source = """
        #include <stdio.h>
        __global__ __vector__ void f() {
        #ifdef __DAV_C220_VEC__
            puts("vec");  // not __cube__
        #endif
        }
        int main() { f<<<1>>>(); }
    """
    project.write("demo.asc", source)
    project.manifest("{socs: [host], programs: {demo: {sources: demo.asc, opt_level: 0, hazards: error}}}")
    assert project.scons().err == ""
    assert project.command("build/host/release/bin/demo").out == "vec\n"
    project.replace("demo.asc", "int main", "__global__ __cube__ void g() {}\nint main")
    assert project.scons(fails=True).err.startswith("demo.asc:3: error: __DAV_C220_VEC__ is not defined")
