"""scons install, the CMake package, and wheels."""

import json
import shutil
import sys
import zipfile

import pytest

from harness import CHECKOUT, Project, kernel_source, need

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


@pytest.fixture
def example(tmp_path, environment):
    """The example, built by the hook of this checkout."""
    shutil.copytree(CHECKOUT / "examples/wheel", tmp_path / "example")
    return Project(tmp_path / "example", environment)


def pip(project, *words, **options):
    common = ("--no-build-isolation", "--no-deps", "--no-index", "-v")
    return project.command(sys.executable, "-m", "pip", *words, *common, **options)


def use(project, site, code="print(fastadd.add(numpy.arange(300.), numpy.ones(300)).sum())", **options):
    """Import the package in a Python that has neither the checkout nor a library path."""
    start = f"import site, sys, numpy; site.addsitedir({str(site)!r}); sys.modules['scons_ascend'] = None\n"
    options = {"PYTHONPATH": None, "LD_LIBRARY_PATH": None, **options}
    return project.command(sys.executable, "-c", f"{start}import fastadd\n{code}", cwd="..", **options)


@pytest.mark.installs
def test_the_example_installs_both_ways_and_needs_no_build_folder(example, tmp_path):
    assert "ascend: 3 compiled" in pip(example, "install", "-e", ".", "--target", tmp_path / "editable").text
    again = pip(example, "install", "-e", ".", "--target", tmp_path / "editable", "--upgrade")
    assert "ascend: 0 compiled, 0 from cache, 3 up to date" in again.text
    shutil.rmtree(example / "build")
    assert use(example, tmp_path / "editable").out == "45150.0\n"

    assert "ascend: 0 compiled, 3 from cache" in pip(example, "wheel", ".", "-w", tmp_path / "dist").text
    (wheel,) = (tmp_path / "dist").glob("fastadd-1.0-cp*-linux_*.whl")
    pip(example, "install", wheel, "--target", tmp_path / "site")
    names = zipfile.ZipFile(wheel).namelist()
    assert len(names) == len(set(names))
    assert "fastadd/.ascend-files" not in names
    assert use(example, tmp_path / "editable").out == "45150.0\n"
    example.write("csrc/add.cpp", "syntax error")
    assert "csrc/add.cpp" in pip(example, "wheel", ".", "-w", tmp_path / "never", fails=True).text
    assert list((tmp_path / "never").glob("*.whl")) == []
    for name in ("build", "src"):
        shutil.rmtree(example / name)
    assert use(example, tmp_path / "site").out == "45150.0\n"


@pytest.mark.installs
def test_a_package_for_two_socs_names_both_when_asked_for_a_third(example, toolkit, tmp_path):
    example.write("k.cpp", kernel_source("k"))
    example.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}\nlibraries: {ops: {kernels: k}}")
    example.write("src/fastadd/__init__.py", "from . import _ascend")
    pip(example, "install", ".", "--target", tmp_path / "site", SOC_VERSION="a2,310p", ASCEND_HOME_PATH=toolkit.root)
    code = """
import os
print(*fastadd._ascend.SOCS, *os.listdir(fastadd._ascend.folder("Ascend310P3") + "/lib"))
try:
    fastadd._ascend.load("_ops", "a5")
except ImportError as error:
    print(error)
"""
    assert use(example, tmp_path / "site", code).out.splitlines() == [
        "ascend910b1 ascend310p1 libops.so",
        "fastadd was built for ascend910b1 and ascend310p1, not for a5",
    ]


@pytest.mark.installs
def test_a_project_with_its_own_prefix_variable_gives_a_whole_wheel(example, tmp_path):
    example.write("k.cpp", kernel_source("k"))
    example.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    example.write(
        "SConstruct",
        """
        import scons_ascend
        env = Environment(tools=[("ascend", {"variable_prefix": "npu_"})], toolpath=[scons_ascend.TOOLPATH])
        env.AscendProject("ascend.yaml")
        print("the project's prefix is", ARGUMENTS["prefix"])
        """,
    )
    arguments = 'arguments = ["npu_soc=host", "prefix=mine"]'
    example.replace("pyproject.toml", 'package = "fastadd"', f'package = "fastadd"\n{arguments}')
    run = pip(example, "wheel", ".", "-w", tmp_path / "dist")
    assert "the project's prefix is mine" in run.text

    (path,) = (tmp_path / "dist").glob("*.whl")
    wheel = zipfile.ZipFile(path)
    assert "fastadd/kernels/k.json" in wheel.namelist()
    (build,) = json.loads(wheel.read("fastadd/_ascend.json"))
    assert (build["soc"], build["folder"]) == ("host", "")


@pytest.mark.parametrize(
    ("line", "told"),
    [('package = "absent"', "Create absent/__init__.py"), ("", 'Add package = "name"')],
    ids=["no folder", "no key"],
)
def test_a_wheel_without_its_python_package_is_told_what_is_missing(example, tmp_path, line, told):
    example.replace("pyproject.toml", 'package = "fastadd"', line)
    run = pip(example, "wheel", ".", "-w", tmp_path / "dist", fails=True)
    assert told in run.text and "Traceback" not in run.text
