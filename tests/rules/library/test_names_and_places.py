"""each, output_name, globs of kernels, folders in defines, install_dir and data."""

import shutil
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

from harness import A2, HOST, Project, kernel_source

pytestmark = pytest.mark.slow

PRINT = 'extern "C" int puts(const char*);\nint main() { return puts(TEXT) < 0; }\n'


def files_below(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_each_follows_the_files(npu):
    for name in ("add", "mul", "old"):
        npu.write(f"src/{name}.cpp", kernel_source(name))
    npu.manifest("""
        kernels: {all: {each: ["src/*.cpp", "!src/old.cpp"], type: aiv_only}}
        libraries: {ops: {kernels: all}}
    """)
    assert npu.scons("all").compiled == ["all.add (vec)", "all.mul (vec)"]
    assert files_below(npu / A2 / "include") == ["aclrtlaunch_add.h", "aclrtlaunch_mul.h"]
    npu.write("src/a [b].v2.cpp", kernel_source("odd"))
    (npu / "src/mul.cpp").unlink()
    assert npu.scons("all").compiled == ["all.a__b__v2 (vec)"]
    assert sorted(path.stem for path in (npu / A2).glob("kernels/*.o")) == ["all.a__b__v2", "all.add"]
    assert npu.cli("affected", "src/add.cpp").out.split() == ["all.add", "ops"]

    npu.write("src/more/add.cpp", "")
    npu.replace("ascend.yaml", "src/*.cpp", "src/**/*.cpp")
    assert "src/add.cpp and src/more/add.cpp would both give a target the name 'add'" in npu.scons(fails=True).err


def test_each_works_in_a_script_and_with_variants(npu):
    npu.write("add.cpp", kernel_source("add"))
    npu.sconstruct('env.AscendKernel("k", each=Glob("*.cpp"), type="aiv_only", variants={"N": ["1", "2"]})')
    assert npu.scons().compiled == ["k.add.1 (vec)", "k.add.2 (vec)"]


def test_a_glob_embeds_the_kernels_that_match_now(npu):
    npu.kernels(gemm_a="aiv_only", gemm_b="aiv_only", other="aiv_only")
    with (npu / "ascend.yaml").open("a") as manifest:
        manifest.write('libraries: {gemm_library: {kernels: ["gemm_*"]}}\n')
    npu.scons("gemm_library")
    assert files_below(npu / A2 / "include") == ["aclrtlaunch_gemm_a.h", "aclrtlaunch_gemm_b.h"]
    assert npu.cli("affected", "gemm_b.cpp").out.split() == ["gemm_b", "gemm_library"]
    npu.replace("ascend.yaml", "  other:", "  gemm_c:")
    assert npu.scons().ran("embed") == ["gemm_library gemm_c"]
    npu.replace("ascend.yaml", '"gemm_*"', '"conv_*"')
    assert "there is no kernel named 'conv_*'" in npu.scons(fails=True).err


def test_two_modules_may_share_a_name_if_options_keep_them_apart(project):
    project.manifest("""
        socs: [host]
        options: {backend: {choices: [first, second]}}
        libraries:
          first: {output_name: ops, host_sources: first.c, if: {options: {backend: first}}}
          second: {output_name: ops, host_sources: second.c, if: {options: {backend: second}}}
    """)
    for name in ("first", "second"):
        project.write(f"{name}.c", f"int from_{name};")
    for name, *targets in (["first"], ["second"], ["first"], ["second", "second"], ["first", "first"]):
        assert project.scons(f"backend={name}", *targets).err == ""
        assert f"from_{name}".encode() in (project / HOST / "lib/libops.so").read_bytes()
    assert not (project / HOST / "set-aside").exists()
    project.replace("ascend.yaml", "backend: second}", "backend: first}")
    assert "both write build/host/release/lib/libops.so" in project.scons(fails=True).err


def test_defines_name_folders_and_never_those_of_another_checkout(tmp_path, environment):
    for folder in ("one", 'the "other\\ one'):
        project = Project(tmp_path / folder, environment)
        project.write("sub/tools/show.cpp", PRINT)
        project.manifest("socs: [host]\nmanifests: sub/ascend.yaml")
        project.write(
            "sub/ascend.yaml",
            """
            generated: {data: {command: [touch, "{out}/x.bin"], outputs: [x.bin]}}
            programs:
              demo:
                each: "tools/*.cpp"
                needs: data
                output_name: "{this.stem}"
                defines: {TEXT: '"{this.name}|{this.dir}|{this.source_dir}|{data}|{0}"'}
            """,
        )
        project.scons()
        expected = ["demo.show", project / "sub", project / "sub/tools", project / HOST / "gen/data", "{0}"]
        assert project.command(project / HOST / "bin/show").out.strip().split("|") == list(map(str, expected))


def test_a_define_may_name_the_toolkit_or_a_header(npu, toolkit):
    npu.write("k.cpp", kernel_source("k", before="#include HEADER"))
    npu.write("chosen.h", "")
    npu.manifest("""
        generated: {data: {command: [touch, "{out}/x"], outputs: [x]}}
        kernels:
          k:
            sources: k.cpp
            type: aiv_only
            defines: {HEADER: '"{this.dir}/chosen.h"', DATA: '"{data}"', LIST: "{cann}"}
            vec: {defines: {TOOLKIT: '"{cann}"'}}
    """)
    run = npu.scons("k", "verbose=1")
    assert f'-DTOOLKIT="{toolkit.root}"' in run.out and '-DDATA="{data}"' in run.out and "-DLIST={cann}" in run.out
    assert "Add 'needs: [data]'" in run.err and "put it inside a string" in run.err
    assert npu.cli("affected", "chosen.h").out == "k\n"
    npu.replace("ascend.yaml", "this.dir", "this.folder")
    assert "ascend.yaml:4:5: error: there is no placeholder {this.folder} here" in npu.scons(fails=True).err


def test_install_dir_and_data_make_a_tree_that_can_be_moved(project, tmp_path):
    project.write("text.c", 'const char* text(void) { return "moved"; }')
    project.write("main.cpp", 'extern "C" const char* text();\n#define TEXT text()\n' + PRINT)
    for name in ("data/a.bin", "data/b.bin", "data/deep/c.bin"):
        project.write(name, name)
    project.manifest("""
        socs: [host]
        generated: {made: {command: [touch, "{out}/x.bin"], outputs: [x.bin]}}
        libraries:
          text: {host_sources: text.c, install_dir: lib/private}
          module: {kind: python, output_name: _m, host_sources: text.c, install_dir: python}
        programs:
          demo:
            host_sources: main.cpp
            libraries: text
            install_dir: share/{this.name}
            data: ["data/**/*.bin", "!data/b.bin", "{made}/x.bin"]
    """)
    project.scons("install", "prefix=out")
    assert files_below(project / "out/share/demo") == ["data/a.bin", "data/deep/c.bin", "demo", "x.bin"]
    assert files_below(project / "out/python") == [f"_m{EXTENSION_SUFFIXES[0]}"]
    assert "/lib/private/libtext.so" in (project / "out/lib/cmake/text/textConfig.cmake").read_text()
    assert project.command(project / HOST / "bin/demo").out == "moved\n"

    (project / "data/a.bin").unlink()
    assert project.scons("install", "prefix=out").steps == []
    assert not (project / "out/share/demo/data/a.bin").exists()
    shutil.rmtree(project / "build")
    moved = shutil.move(project / "out", tmp_path / "moved")
    assert project.command(moved / "share/demo/demo").out == "moved\n"


@pytest.mark.parametrize(
    ("key", "told"),
    [
        ("install_dir: ../private", "is not below the prefix"),
        ("install_dir: 'a:b'", "cannot stand in an rpath"),
        ("output_name: 'a{b'", "expected a file name"),
        ("output_name: '{this.dir}'", "there is no placeholder {this.dir} here"),
    ],
)
def test_a_name_or_place_that_cannot_work_is_refused(project, key, told):
    project.manifest(f"socs: [host]\nlibraries: {{ops: {{{key}}}}}")
    error = project.scons(fails=True).err
    assert error.startswith("ascend.yaml:2:") and told in error
