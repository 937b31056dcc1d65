"""What existing projects ask of a build, said with the manifest. docs/real-projects.md names where each comes from."""

import re

import pytest

from harness import A2, CHECKOUT, HOST, kernel_source, need

pytestmark = pytest.mark.slow

GUIDE = (CHECKOUT / "docs/moving-from-cmake.md").read_text()


def recipe(heading):
    """The first code block under a heading of the guide."""
    return re.search(r"```\w+\n(.*?)```", GUIDE.partition(f"### {heading}\n")[2], re.DOTALL)[1]


def printing(value, before=""):
    return f'#include <cstdio>\n{before}\nint main() {{ std::printf("%d", {value}); }}\n'


@pytest.mark.parametrize("section", ["kernels: {k: {sources: k.cpp, type: aiv_only", "libraries: {k: {sources: k.cpp"])
def test_an_include_folder_can_lie_inside_a_generators(npu, section):
    npu.write("k.cpp", kernel_source("k", "x[0] = tile;", '#include "tile.h"'))
    npu.write("tile.txt", "constexpr int tile = 1;\n")
    generator = "generated: {tiles: {command: [cp, tile.txt, '{out}/include/tile.h'], outputs: include/tile.h}}\n"
    npu.manifest(generator + section + ", needs: tiles, include_dirs: '{tiles}/include'}}")
    npu.scons()
    assert npu.scons().steps == []
    npu.replace("tile.txt", "1", "2")
    assert len(npu.scons().compiled) == 1
    assert npu.cli("affected", "tile.txt", "--json").json["targets"].count("k") == 1
    npu.replace("ascend.yaml", "needs: tiles, ", "")
    error = npu.scons(fails=True).err
    assert error.startswith("ascend.yaml:2:")
    assert "Add 'needs: [tiles]'" in error


def test_an_optional_package_counts_only_where_it_is_installed(project):
    project.write("main.cpp", printing("VALUE", "#ifdef HAVE_FAST\n#include <fast.h>\n#else\n#define VALUE 0\n#endif"))
    project.write("fast/include/fast.h", "#define VALUE 7\n")
    project.manifest("""
        socs: host
        uses:
          fast: {variable: FAST_HOME, optional: true, include_dirs: "{root}/include", defines: HAVE_FAST, uses: base}
          base: {variable: BASE_HOME}
        programs: {demo: {host_sources: main.cpp, uses: fast}}
    """)
    installed = {"FAST_HOME": project / "fast", "BASE_HOME": project / "fast"}
    for variables, printed in [({}, "0"), (installed, "7"), ({}, "0")]:
        project.scons(**variables)
        assert project.command(f"{HOST}/bin/demo").out == printed
        assert project.scons(**variables).steps == []
    assert "'base' is not installed" in project.scons(FAST_HOME=project / "fast", fails=True).err
    assert "FAST_HOME is 'fsat', which is no folder" in project.scons(FAST_HOME="fsat", fails=True).err


def test_a_library_that_works_as_it_loads_stays_linked(project):
    project.write("hook.cpp", '#include <cstdio>\nstatic int done = std::printf("loaded ");')
    project.write("main.cpp", printing(1))
    project.manifest("""
        socs: host
        libraries: {hook: {host_sources: hook.cpp}}
        programs: {demo: {host_sources: main.cpp, libraries: hook}}
    """)
    project.scons(CXX=f"{need('g++')} -Wl,--as-needed")
    assert project.command(f"{HOST}/bin/demo").out == "loaded 1"


@pytest.mark.parametrize("library", ["opapi", "ascendalog", "profapi", "mmpa", "acl_rt"])
def test_a_toolkit_library_is_linked_where_it_exists_and_is_used(npu, toolkit, library):
    path = toolkit.root / f"lib64/lib{library}.so"
    npu.command("gcc", "-shared", "-fPIC", "-xc", "-", "-o", path, stdin="int from_toolkit(void) { return 3; }")
    npu.write("uses.cpp", printing("from_toolkit()", 'extern "C" int from_toolkit();'))
    npu.write("plain.cpp", printing(0))
    npu.manifest("programs: {uses: {host_sources: uses.cpp}, plain: {host_sources: plain.cpp}}")
    npu.scons()
    assert npu.command(f"{A2}/bin/uses", LD_LIBRARY_PATH=path.parent).out == "3"
    assert npu.command(f"{A2}/bin/plain").out == "0"


def test_the_probe_recipe_follows_the_toolkits_headers(npu, toolkit):
    npu.write("probe.cpp", '#include "acl/acl.h"\nauto f = aclNewCall;\n')
    npu.write("demo.cpp", printing("VALUE", "#ifdef HAVE_NEW_CALL\n#define VALUE 1\n#else\n#define VALUE 0\n#endif"))
    npu.manifest(recipe("A compile probe"))
    npu.scons()
    assert npu.command(f"{A2}/bin/demo").out == "0"
    with open(toolkit.root / "include/acl/acl.h", "a") as header:
        header.write("int aclNewCall(void);\n")
    npu.scons()
    assert npu.command(f"{A2}/bin/demo").out == "1"


def test_the_stamp_recipe_compiles_one_file_after_a_commit(project):
    project.write("version.cpp", "const char* version() { return COMMIT; }")
    project.write("main.cpp", "#include <cstdio>\nconst char* version();\nint main() { std::puts(version()); }")
    project.sconstruct(
        (project / "SConstruct").read_text().rpartition("env.AscendProject")[0] + recipe("A version stamp")
    )
    git = [need("git"), "-c", "user.name=n", "-c", "user.email=n@example.com"]
    project.command(*git, "init")
    for files in (["main.cpp", "version.cpp"], ["version.cpp"]):
        project.command(*git, "commit", "--allow-empty", "-m", "more")
        assert [step.split()[-1] for step in project.scons("soc=host").ran("compile")] == files
        assert project.command(f"{HOST}/bin/demo").out == project.command(*git, "rev-parse", "HEAD").out


def test_the_each_recipe_compiles_each_source_once(npu):
    for name in ("abs", "scan"):
        npu.write(f"kernels/{name}.cpp", kernel_source(name + "_kernel"))
    npu.manifest(recipe("A library per source"))
    run = npu.scons()
    assert (len(run.compiled), run.linked) == (2, ["libabs.so", "libops.so", "libscan.so"])


@pytest.mark.parametrize(("setting", "flag"), [("true", "--cce-auto-sync"), ("false", "--cce-auto-sync=off")])
def test_the_cce_flow_states_auto_sync_either_way(npu, toolkit, setting, flag):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest(f"libraries: {{ops: {{sources: k.cpp, flow: cce, auto_sync: {setting}}}}}")
    npu.scons()
    (argv,) = [call["argv"] for call in toolkit.calls() if "k.cpp" in call["argv"]]
    assert [word for word in argv if "auto-sync" in word] == [flag]


def test_under_the_cpu_debugger_host_code_gets_its_acl_and_the_tiling_library(npu, toolkit):
    for name, body in [("ascendc_acl_stub", "int aclInit(char* c) { return 40; }"), ("tiling_api", "int tiles = 2;")]:
        npu.command("gcc", "-shared", "-fPIC", "-xc", "-", "-o", toolkit.root / f"lib64/lib{name}.so", stdin=body)
    npu.write("k.cpp", kernel_source("k"))
    npu.write("main.cpp", printing("aclInit(nullptr) + tiles", '#include "acl/acl.h"\nextern int tiles;'))
    npu.manifest("libraries: {ops: {sources: k.cpp}}\nprograms: {demo: {host_sources: main.cpp, libraries: ops}}")
    npu.scons("run_mode=cpu")
    (program,) = npu.root.glob("build/*/*/bin/demo")
    assert npu.command(program, LD_LIBRARY_PATH=toolkit.root / "devlib").out == "42"
