"""scons install, and the CMake package."""

import shutil

import pytest

from harness import kernel_source, need

pytestmark = pytest.mark.slow

MAIN = """
    #include <cstdio>
    #include "acl/acl.h"
    #include "aclrtlaunch_fill.h"
    #include "extra.h"
    int main() {
        void* x = nullptr;
        unsigned char first = 0;
        if (aclInit(nullptr) || aclrtSetDevice(0) || aclrtMalloc(&x, 32, ACL_MEM_MALLOC_HUGE_FIRST)) return 1;
        if (ACLRT_LAUNCH_KERNEL(fill)(1, nullptr, x) || aclrtSynchronizeStream(nullptr)) return 2;
        if (aclrtMemcpy(&first, 1, x, 1, ACL_MEMCPY_DEVICE_TO_HOST)) return 3;
        std::printf("%d", first + extra());
    }
"""


def write_library(project, kind="shared"):
    project.write("fill.cpp", kernel_source("fill", "x[0] = 40;"))
    project.write("extra.cpp", "int extra() { return 2; }")
    project.write("extra.h", "int extra();")
    project.write("main.cpp", MAIN)
    project.manifest(f"""
        kernels: {{fill: {{sources: fill.cpp, type: aiv_only}}}}
        libraries:
          extra: {{kind: {kind}, host_sources: extra.cpp, headers: extra.h}}
          ops: {{kind: {kind}, kernels: fill, libraries: extra}}
        programs: {{demo: {{host_sources: main.cpp, libraries: ops}}}}
    """)


def build_with_cmake(project, prefix):
    project.write("app/main.cpp", MAIN)
    project.write(
        "app/CMakeLists.txt",
        """
        cmake_minimum_required(VERSION 3.18)
        project(app CXX)
        find_package(ops CONFIG REQUIRED)
        add_executable(app main.cpp)
        target_link_libraries(app PRIVATE ops::ops)
    """,
    )
    project.command(need("cmake"), "-S", "app", "-B", "app/out", f"-DCMAKE_PREFIX_PATH={prefix}")
    project.command("cmake", "--build", "app/out")


@pytest.mark.parametrize("kind", ["shared", "static"])
def test_an_install_can_be_moved_and_used_from_cmake(project, tmp_path, kind):
    write_library(project, kind)
    project.scons("soc=host", "install", "prefix=out")
    assert "0 of them new" in project.scons("soc=host", "install", "prefix=out").out
    shutil.rmtree(project / "build")
    moved = shutil.move(project / "out", tmp_path / "moved here")
    assert project.command(moved / "bin/demo").out == "42"
    build_with_cmake(project, moved)
    assert project.command("app/out/app").out == "42"


def test_several_socs_install_side_by_side_and_link_from_cmake(npu):
    write_library(npu)
    npu.scons("soc=a2,310p", "install", "prefix=out")
    for soc in ("ascend910b1", "ascend310p1"):
        names = ("lib/libops.so", "bin/demo", "include/aclrtlaunch_fill.h", "kernels/fill.o", "kernels/fill.json")
        assert [name for name in names if not (npu / "out" / soc / name).exists()] == []
    build_with_cmake(npu, npu / "out/ascend310p1")
    assert "libascendcl.so" in npu.command(need("readelf"), "-d", "app/out/app").out
