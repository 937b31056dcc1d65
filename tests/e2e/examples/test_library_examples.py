"""The manual's libraries and programs build with the stand-in toolkit, and their host code runs."""

import sysconfig

import pytest

import standin
from frameworks import install_library, install_torch, install_torch_npu, python_module
from harness import A2, kernel_source, need
from manual import assert_shows, runs, shell

pytestmark = pytest.mark.slow

MODULE_SUFFIX = sysconfig.get_config_var("EXT_SUFFIX")
ADD = """
    #include "kernel_operator.h"
    extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length) { z[0] = length; }
"""
CALLER = """\
#include "acl/acl.h"
{include}
{declaration}
int main() {{
    aclInit(nullptr);
    aclrtSetDevice(0);
    uint32_t blocks = 8, length = 64;
    aclrtStream stream = nullptr;
    void *x = nullptr, *y = nullptr, *z = nullptr;
    {statement}
    return status;
}}
"""


@pytest.fixture
def with_torch_npu(npu, tmp_path):
    install_torch(tmp_path / "site")
    install_torch_npu(tmp_path / "site")
    npu.environment["PYTHONPATH"] += f":{tmp_path / 'site'}"
    return npu


@runs("README.md", sconstruct="# SConstruct", manifest="# ascend.yaml")
def test_the_readmes_project_gives_a_module_with_both_variants(with_torch_npu, sconstruct, manifest):
    project = with_torch_npu
    project.write("SConstruct", sconstruct.text)
    project.manifest(manifest.text)
    project.write("matmul_relu.cpp", kernel_source("matmul_relu", "x[0] = TILE;"))
    project.write("binding.cpp", '#include "aclrtlaunch_matmul_relu_64.h"\n' + python_module("ops"))
    project.scons(SOC_VERSION=None)
    listing = project.cli("inspect", f"{A2}/lib/ops{MODULE_SUFFIX}").out
    assert "matmul_relu.64" in listing and "matmul_relu.128" in listing
    assert listing.count("cube+vec, ratio 1:2") == 2


@runs("libraries.md", manifest="kind: [shared, static]", launch="ACLRT_LAUNCH_KERNEL", cmake="find_package")
@runs("runtime.md", declaration="uint32_t aclrtlaunch_add(")
def test_a_cmake_project_launches_the_embedded_kernel(with_torch_npu, toolkit, manifest, launch, cmake, declaration):
    project = with_torch_npu
    project.manifest(manifest.text)
    project.write("add.cpp", ADD)
    project.write("direct/fill.cpp", kernel_source("fill"))
    project.write("binding.cpp", python_module("_ops"))
    project.write("demo.asc", "int main() {}")
    project.scons("install", "prefix=dist")
    for path in (f"lib/_ops{MODULE_SUFFIX}", "lib/libops.a", "lib/libops.so", "bin/demo"):
        assert (project / "dist" / path).is_file()

    # The compiler rejects the page's declaration if its types differ from the generated one's.
    include, statement = launch.text.split("\n\n")
    project.write("app/main.cpp", CALLER.format(include=include, declaration=declaration.text, statement=statement))
    start = "cmake_minimum_required(VERSION 3.16)\nproject(app CXX)\nadd_executable(app main.cpp)\n"
    project.write("app/CMakeLists.txt", start + cmake.text)
    recorder = standin.Recorder(toolkit.root)
    project.environment["LD_LIBRARY_PATH"] = f"{toolkit.root}/lib64:{toolkit.root}/devlib"
    project.command(need("cmake"), "-S", "app", "-B", "app/out", f"-DCMAKE_PREFIX_PATH={project / 'dist'}")
    project.command("cmake", "--build", "app/out")
    project.command("app/out/app")
    (launched,) = [call for call in recorder.calls() if "task" in call]
    assert (launched["task"], launched["blocks"]) == ("vector 0:1", 8)


@runs("libraries.md", uses="HCCL_HOME")
def test_a_package_of_the_projects_own_is_compiled_and_linked_against(project, uses):
    project.write("hccl/include/hccl.h", 'extern "C" int ranks();')
    install_library(project / "hccl/lib", "hccl", "int ranks(void) { return 8; }")
    project.write("main.cpp", "#include <hccl.h>\nint main() { return ranks(); }")
    project.manifest(uses.text + "programs: {demo: {host_sources: main.cpp, uses: [hccl]}}")
    project.scons("soc=host", HCCL_HOME=project / "hccl")
    assert project.command("build/host/release/bin/demo", LD_LIBRARY_PATH="hccl/lib", fails=True).status == 8


@runs("options.md", manifest="each:")
def test_each_file_but_the_draft_becomes_an_installed_program(npu, toolkit, manifest):
    npu.manifest(manifest.text)
    npu.write("examples/add.asc", "void check(const char*);\nint main() { check(DATA); }")
    npu.write("examples/draft.asc", "#error unfinished")
    npu.write("common/check.cpp", "#include <stdio.h>\nvoid check(const char* folder) { puts(folder); }")
    npu.write("data/input.bin", "numbers")
    assert npu.scons("install", "prefix=dist").linked == ["add"]
    assert (npu / "dist/share/examples/data/input.bin").read_text() == "numbers"
    printed = npu.command("dist/share/examples/add", LD_LIBRARY_PATH=f"{toolkit.root}/lib64:{toolkit.root}/devlib").out
    assert (npu / printed.strip()).samefile(npu / "data")


@runs("moving-from-cmake.md", manifest="ops: {kernels: [add, fused]}")
def test_the_manifest_for_ascendc_library_embeds_both_kernels(npu, manifest):
    npu.manifest(manifest.text)
    npu.write("common/shared.h", "#if !defined(HAVE_WORKSPACE) || !defined(HAVE_TILING)\n#error\n#endif\n")
    for name in ("add", "fused"):
        source = kernel_source(name, "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);", '#include "shared.h"')
        npu.write(f"{name}.cpp", source.replace("GM_ADDR x", "GM_ADDR x, GM_ADDR workspace, GM_ADDR tiling"))
    npu.scons()
    listing = npu.cli("inspect", f"{A2}/lib/libops.so").out
    assert "  add: vec" in listing and "  fused: vec" in listing


@runs("moving-from-cmake.md", manifest="host_sources: util.cpp")
def test_the_manifest_for_the_asc_language_passes_the_same_architecture(npu, toolkit, manifest):
    npu.manifest(manifest.text)
    npu.write("demo.asc", "int answer();\nint main() { return answer(); }")
    npu.write("util.cpp", "int answer() { return 42; }")
    npu.scons(SOC_VERSION=None)
    (command,) = [call["argv"] for call in toolkit.calls() if "demo.asc" in call["argv"]]
    assert "--npu-arch=dav-2201" in command
    libraries = f"{toolkit.root}/lib64:{toolkit.root}/devlib"
    assert npu.command(f"{A2}/bin/demo", LD_LIBRARY_PATH=libraries, fails=True).status == 42


@runs("runtime.md", transcript="$ scons-ascend inspect")
def test_inspect_lists_an_embedded_mixed_kernel(npu, transcript):
    npu.write("k.cpp", kernel_source("f"))
    npu.manifest("kernels: {k: {sources: k.cpp, type: mix_aic_1_1}}\nlibraries: {ops: {kernels: [k]}}")
    npu.scons()
    assert_shows(transcript, shell(npu, transcript.commands).out)
