"""Libraries of separate projects share a process, and their kernels share a name."""

import pytest

from harness import HOST, Project, kernel_source

pytestmark = pytest.mark.slow

CALLER = """
#include "acl/acl.h"
{declaration}
extern "C" int run_{name}() {{
    void* memory = nullptr;
    unsigned char seen = 0;
    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(&memory, 64, ACL_MEM_MALLOC_HUGE_FIRST);
    {launch};
    aclrtSynchronizeStream(nullptr);
    aclrtMemcpy(&seen, 1, memory, 1, ACL_MEMCPY_DEVICE_TO_HOST);
    return seen;
}}
"""
MAIN = """
#include <cstdio>
extern "C" int run_first(), run_second();
int main() { std::printf("%d %d", run_first(), run_second()); }
"""
LIBRARIES = {
    "embedded": "NAME: {kernels: [scale], host_sources: run.cpp}",
    "in a library below": "NAME: {libraries: [NAME_ops], host_sources: run.cpp}, NAME_ops: {kernels: [scale]}",
    "single source": "NAME: {sources: run.cpp}",
}


@pytest.mark.parametrize("place", LIBRARIES)
def test_each_library_runs_its_own_kernel(project, tmp_path, place):
    link_flags = []
    for name, value in (("first", 11), ("second", 22)):
        each = Project(tmp_path / name, project.environment)
        kernel = kernel_source("scale", f"x[0] = {value};")
        manifest = f"libraries: {{{LIBRARIES[place].replace('NAME', name)}}}\n"
        if place == "single source":
            declaration, launch = kernel, "scale<<<1, nullptr, nullptr>>>((GM_ADDR)memory)"
        else:
            declaration, launch = '#include "aclrtlaunch_scale.h"', "aclrtlaunch_scale(1, nullptr, memory)"
            each.write("scale.cpp", kernel)
            manifest += "kernels: {scale: {sources: scale.cpp, type: aiv_only}}\n"
        each.write("run.cpp", CALLER.format(name=name, declaration=declaration, launch=launch))
        each.manifest(manifest)
        each.scons("soc=host", "profile=debug")
        lib = each / HOST.replace("release", "debug") / "lib"
        link_flags += [f"-L{lib}", f"-l{name}", f"-Wl,-rpath,{lib}"]

    project.write("main.cpp", MAIN)
    project.command("g++", "main.cpp", "-o", "main", *link_flags)
    assert project.command(project / "main").out == "11 22"


@pytest.mark.parametrize("version", ["", "OPS_1"])
def test_a_users_version_script_still_decides_what_is_exported(project, version):
    project.write("scale.cpp", kernel_source("scale"))
    project.write("ops.cpp", 'extern "C" int shown() { return 7; }')
    project.write("ops.map", f"{version} {{ global: shown; local: *; }};")
    project.manifest("""
        kernels: {scale: {sources: scale.cpp, type: aiv_only}}
        libraries: {ops: {kernels: [scale], host_sources: ops.cpp, link_flags: ["-Wl,--version-script=ops.map"]}}
    """)
    project.scons("soc=host")
    symbols = project.command("nm", "-D", "--defined-only", f"{HOST}/lib/libops.so").out
    assert f"shown@@{version}" in symbols
    assert "aclrtlaunch" not in symbols
