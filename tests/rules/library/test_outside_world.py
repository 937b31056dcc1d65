"""What reaches a library from outside the manifest: frameworks, a packager's flags, and symbols that nothing has."""

import pytest

from frameworks import install_atb, install_torch
from harness import A2, kernel_source

pytestmark = pytest.mark.slow


def with_site(project, site):
    project.environment["PYTHONPATH"] += f":{site}"


@pytest.mark.parametrize("abi", [0, 1])
def test_the_copy_of_atb_is_the_one_that_matches_torch(npu, tmp_path, abi):
    install_torch(tmp_path / "site", abi=abi)
    with_site(npu, tmp_path / "site")
    copies = install_atb(tmp_path / "nnal")
    npu.write("a.cpp", f"#include <atb.h>\nstatic_assert(ATB_ABI == {abi} && _GLIBCXX_USE_CXX11_ABI == {abi});")
    npu.manifest("""
        libraries:
          base: {uses: torch}
          middle: {host_sources: a.cpp, uses: atb, libraries: base}
          top: {host_sources: a.cpp, uses: atb, libraries: middle}
    """)
    npu.scons(ATB_HOME_PATH=copies / f"cxx_abi_{1 - abi}")
    assert npu.scons(ATB_HOME_PATH=copies / f"cxx_abi_{abi}").compiled == []


def test_torch_raises_the_standard_of_cxx_alone_and_flags_still_win(npu, tmp_path):
    torch = install_torch(tmp_path / "site", standard=20)
    with_site(npu, tmp_path / "site")
    npu.write("a.cpp", "static_assert(__cplusplus / 100 == YEAR);")
    npu.write("b.c", "int class;")
    npu.manifest("""
        libraries:
          needs: {host_sources: [a.cpp, b.c], uses: torch, defines: {YEAR: 2020}}
          chosen: {host_sources: a.cpp, uses: torch, defines: {YEAR: 2017}, flags: -std=c++17}
    """)
    assert npu.scons().err == ""
    (torch / "share/cmake/Torch/TorchConfig.cmake").write_text("CXX_STANDARD 17")
    assert "static assertion failed" in npu.scons("needs", fails=True).text


def test_the_toolkits_headers_beat_a_frameworks_but_not_a_librarys(npu, toolkit, tmp_path):
    torch = install_torch(tmp_path / "site")
    with_site(npu, tmp_path / "site")
    for folder, number in ((toolkit.root / "include", 1), (torch / "include", 2), (npu / "newer", 3)):
        folder.mkdir(exist_ok=True)
        (folder / "bundled.h").write_text(f"#define COPY {number}")
    npu.write("a.cpp", "#include <bundled.h>\nstatic_assert(COPY == WANTED);")
    npu.manifest("""
        uses: {newer: {include_dirs: newer}}
        libraries:
          framework: {host_sources: a.cpp, uses: torch, defines: {WANTED: 1}}
          library: {host_sources: a.cpp, uses: [torch, newer], defines: {WANTED: 3}}
    """)
    assert npu.scons().linked == ["libframework.so", "liblibrary.so"]


def test_each_of_a_packagers_variables_rebuilds_what_it_reaches(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.write("a.cpp", "int a;")
    npu.write("b.c", "#ifdef SEEN\nconst char* text = SEEN;\n#endif")
    npu.manifest("""
        kernels: {k: {sources: k.cpp, type: aiv_only}}
        libraries: {ops: {kernels: k, host_sources: [a.cpp, b.c]}}
    """)
    npu.scons()
    variables = {}
    for name, value, compiled in (
        ("CFLAGS", """-DSEEN='"two words"'""", ["b.c"]),
        ("CXXFLAGS", "-g", ["a.cpp", "k launcher"]),
        ("CPPFLAGS", "-DX", ["a.cpp", "b.c", "k launcher"]),
        ("LDFLAGS", "-Wl,-z,now", []),
    ):
        variables[name] = value
        run = npu.scons(**variables)
        assert run.ran("compile") == [f"ops (host) {source}" for source in compiled]
    assert run.linked == ["libops.so"]
    assert b"two words" in (npu / A2 / "lib/libops.so").read_bytes()
    assert npu.scons(**variables).steps == []
    assert "LDFLAGS cannot be split" in npu.scons(LDFLAGS="'", fails=True).err


def test_a_packagers_as_needed_keeps_the_libraries_that_the_project_names(project):
    project.write("plugin.c", '#include <stdio.h>\n__attribute__((constructor)) void start(void) { puts("here"); }')
    project.write("main.c", "int main(void) { return 0; }")
    project.manifest("""
        socs: [host]
        libraries: {plugin: {host_sources: plugin.c}}
        programs: {demo: {host_sources: main.c, link_flags: [-Lbuild/host/release/lib, -lplugin]}}
    """)
    project.scons("plugin")
    assert project.cli("run", "demo", LDFLAGS="-Wl,-O1,--as-needed").out == "here\n"


def test_a_missing_symbol_is_reported_with_what_was_left_out(npu, tmp_path):
    install_torch(tmp_path / "site")
    with_site(npu, tmp_path / "site")
    npu.write(
        "m.cpp",
        """
        #include <Python.h>
        #include <torch.h>
        namespace ops { int pack(int); int fuse(); }
        int maybe() __attribute__((weak));
        PyObject* call() { return PyLong_FromLong(ops::pack(torch_value()) + ops::fuse() + maybe() + getpid()); }
        """,
    )
    npu.write("pack.cpp", "namespace ops { int pack(int n) { return n; } }")
    npu.write("fuse.cpp", "namespace ops { int fuse() { return 1; } }")
    npu.manifest("""
        libraries:
          packing: {host_sources: pack.cpp, socs: a2}
          m:
            kind: python
            host_sources: m.cpp
            uses: torch
            libraries: packing
            when: [{socs: a2, host_sources: fuse.cpp}]
    """)
    assert "warning" not in npu.scons().text
    text = npu.scons("soc=310p").text
    assert "no library of its link provides ops::fuse(), ops::pack(int)\n" in text
    assert "pack is in pack.cpp, which belongs to 'packing'. Its 'socs' leaves that out" in text
    assert "fuse is in fuse.cpp, which is under a 'when' of 'm' that does not hold" in text
    again = npu.scons("soc=310p", "install")
    assert again.steps == [] and "provides ops::fuse(), ops::pack(int)" in again.err

    npu.replace("ascend.yaml", "uses: torch", "uses: torch\n    link_flags: -Wl,-z,undefs")
    assert "warning" not in npu.scons("soc=310p").text
