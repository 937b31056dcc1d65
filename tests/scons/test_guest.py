"""The tool inside a project that has stock builders, environments and variables of its own."""

import sys

import pytest

from harness import A2, HEADER, HOST, kernel_source

pytestmark = pytest.mark.slow

STOCK = """
import os
env = Environment(tools=["default", "ascend"], toolpath=[scons_ascend.TOOLPATH], ENV={"PATH": os.environ["PATH"]})
"""
WRITE_NUMBER = 'import sys; open(sys.argv[1] + "/n.h", "w").write("#define N " + open("n.txt").read())'


@pytest.fixture(params=["stale", "all"])
def host(project, request):
    project.environment.update(SOC_VERSION="host", SCONS_ASCEND_NODES=request.param)
    return project


@pytest.mark.parametrize("outputs", ["n.h", "*.h"])
@pytest.mark.parametrize("link", ['Depends("m.o", numbers)', ""])
def test_a_stock_object_gets_the_header_of_a_generator(host, link, outputs):
    host.write("gen.py", WRITE_NUMBER)
    host.write("n.txt", "3")
    host.write("m.c", '#include "n.h"\nint main(void) { return N; }\n')
    host.sconstruct(f"""{STOCK}
numbers = env.AscendGenerator("numbers", command="{{python}} gen.py {{out}}", inputs="n.txt", outputs="{outputs}")
assert len(numbers) == 1
env.Program("m", env.Object("m.c", CPPPATH="{HOST}/gen/numbers"))
{link}
""")
    assert host.scons("m").ran("generate") == ["numbers"]
    assert host.command("./m", fails=True).status == 3
    assert "gcc" not in host.scons("m").out
    host.write("n.txt", "4")
    host.scons("m")
    assert host.command("./m", fails=True).status == 4
    assert "gcc" not in host.scons("m").out


def test_a_generated_source_is_a_source_of_a_stock_builder(host):
    host.write("gen.py", 'import sys; open(sys.argv[1] + "/m.c", "w").write("int main(void) { return 5; }")')
    host.sconstruct(f"""{STOCK}
made = env.AscendGenerator("made", command="{{python}} gen.py {{out}}", outputs="m.c")
env.Program("m", env.Object("m.o", made))
""")
    assert "gcc" in host.scons("-n", "m").out
    host.scons("m")
    assert host.command("./m", fails=True).status == 5
    assert "gcc" not in host.scons("m").out


def test_a_stock_object_that_includes_a_launch_header_waits_for_it(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.write("other.cpp", kernel_source("other"))
    npu.write("calls.h", '#include "aclrtlaunch_k.h"\n')
    npu.write("m.cpp", '#include "calls.h"\nauto launcher = &aclrtlaunch_k;\n')
    npu.sconstruct(f"""{STOCK}
env.AscendKernel("other", "other.cpp", type="aiv_only")
env.AscendLibrary("ops", kernels=env.AscendKernel("k", "k.cpp", type="aiv_only"))
env.Object("m.cpp", CPPPATH=["{A2}/include", {str(toolkit.root / "include")!r}])
""")
    assert npu.scons("m.o").compiled == ["k (vec)"]
    assert "g++" not in npu.scons("m.o").out
    npu.replace("k.cpp", "x[0] = 1", "x[0] = 2")
    run = npu.scons("m.o")
    assert (run.compiled, "g++" in run.out) == (["k (vec)"], False)
    npu.replace("k.cpp", "GM_ADDR x", "GM_ADDR x, int count")
    assert "g++" in npu.scons("m.o").out
    assert "g++" not in npu.scons("m.o").out


def test_a_stock_program_links_a_library_whose_plan_has_to_wait(host):
    host.write("k.cpp", kernel_source("k"))
    host.write("answer.cpp", 'extern "C" int answer() { return 7; }')
    host.write("m.c", "int answer(void);\nint main(void) { return answer(); }\n")
    host.sconstruct(f"""{STOCK}
env.AscendLibrary("ops", kernels=env.AscendKernel("k", "k.cpp", type="aiv_only"), host_sources="answer.cpp")
env.Program("m.c", LIBS=["ops"], LIBPATH="{HOST}/lib", RPATH="{HOST}/lib")
""")
    host.scons("m")
    assert host.command("./m", fails=True).status == 7
    assert "gcc" not in host.scons("m").out


def test_the_image_of_an_embedded_kernel_can_be_installed(npu):
    """The kernel's plan waits for its own image, which the Install has reached before it had a builder."""
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        env.Tool("install")
        kernel = env.AscendKernel("k", "k.cpp", type="aiv_only")
        env.AscendLibrary("ops", kernels=kernel)
        env.Alias("ship", env.Install("dist", kernel))
    """)
    npu.scons("-j4", "ship")
    assert (npu / "dist/k.o").read_bytes() == (npu / A2 / "kernels/k.o").read_bytes()


def test_each_environment_keeps_its_own_variables(host):
    host.write("gen.py", 'import os, sys; open(sys.argv[1] + "/e.txt", "w").write(os.environ["SOURCE_DATE_EPOCH"])')
    host.write("k.cpp", kernel_source("k"))
    host.sconstruct("""
        for name in ("first", "second"):
            own = env.Clone()
            own["ENV"]["SOURCE_DATE_EPOCH"] = ARGUMENTS[name]
            command = "{python} gen.py {out}"
            own.AscendGenerator(name, command=command, outputs="e.txt", environment="SOURCE_DATE_EPOCH")
            own.AscendKernel(f"{name}_kernel", "k.cpp", type="aiv_only")
    """)
    host.scons("first=1", "second=2")
    assert [(host / HOST / f"gen/{name}/e.txt").read_text() for name in ("first", "second")] == ["1", "2"]
    run = host.scons("first=1", "second=3")
    assert (run.ran("generate"), run.compiled) == (["second"], ["second_kernel (vec)"])
    assert (host / HOST / "gen/second/e.txt").read_text() == "3"


def test_interactive_builds_read_an_edited_manifest(npu):
    npu.kernels(k="aiv_only")
    kernel = "{sources: k.cpp, type: aiv_only, defines: {N: 2}}"
    npu.write("changed.yaml", f"kernels: {{k: {kernel}}}")
    npu.write("grown.yaml", f"kernels: {{k: {kernel}, late: {{sources: k.cpp, tiling_keys: 1, type: aiv_only}}}}")
    npu.write("broken.yaml", "kernels: {k: {typ: aiv_only}}")
    commands = [
        *("build k", "shell cp changed.yaml ascend.yaml", "build k", "build k"),
        *("shell cp broken.yaml ascend.yaml", "build k"),
        *("shell cp grown.yaml ascend.yaml", "build late", "build late", "exit"),
    ]
    run = npu.scons("--interactive", stdin="\n".join(commands) + "\n", fails=None)
    counts = [line.partition("ascend: ")[2][0] for line in run.out.splitlines() if "compiled" in line]
    assert counts == ["1", "1", "0", "1", "0"]
    assert "unknown key 'typ'" in run.err


def test_with_a_prefix_the_plain_names_are_the_projects_own(npu):
    npu.kernels(k="aiv_only")
    assert "variable_prefix" in npu.scons("cache=/x", fails=True).err
    prefixed = HEADER.replace('["ascend"]', '[("ascend", {"variable_prefix": "npu_"})]')
    npu.write("SConstruct", prefixed + 'env.AscendProject("ascend.yaml")\nprint("own:", ARGUMENTS.get("cache"))')
    run = npu.scons("cache=/x", "memory=low", "core=x86", "soc=none", "npu_profile=debug", "ascend.explain=1")
    assert (run.err, "own: /x" in run.out, "because" in run.out) == ("", True, True)
    assert run.result["configurations"] == [{"soc": "ascend910b1", "profile": "debug"}]
    assert "Did you mean npu_profile=?" in npu.scons("npu_profil=debug").err
    assert "npu_soc=a2,a5" in npu.scons("-h").out


def test_a_planning_error_that_comes_late_is_a_build_failure(npu):
    npu.write("k.cpp", kernel_source("k") + "__global__ __cube__ void typed(GM_ADDR x) {}")
    npu.sconstruct("""
        import atexit
        env.AscendKernel("k", "k.cpp")
        atexit.register(lambda: print("failures:", len(GetBuildFailures())))
    """)
    run = npu.command(sys.executable, "-m", "SCons", "-Q", fails=True)
    assert "has no kernel type" in run.err
    assert "failures: 1" in run.out


def test_a_stock_program_can_be_the_generator_whose_folder_it_searches(host):
    host.write("tool.c", '#include <stdio.h>\nint main(int n, char **words) { fputs("1", fopen(words[1], "w")); }\n')
    host.sconstruct(f"""{STOCK}
tool = env.Program("tool", "tool.c", CPPPATH="{HOST}/gen/g")
env.AscendGenerator("g", command=["env", "./tool", "{{out}}/s.h"], inputs=tool, outputs="*.h")
""")
    host.scons()
    assert (host / HOST / "gen/g/s.h").read_text() == "1"


@pytest.mark.parametrize("outputs", ["n.h", "*.h"])
@pytest.mark.parametrize("link", ['Depends(numbers, "n.txt")', "AlwaysBuild(numbers)"])
def test_what_a_script_adds_to_a_generator_reaches_its_users_in_the_same_build(npu, link, outputs):
    npu.write("gen.py", WRITE_NUMBER)
    npu.write("source.txt", "3")
    npu.write("k.cpp", '#include "n.h"\n' + kernel_source("k", "x[0] = N;"))
    npu.sconstruct(f"""
numbers = env.AscendGenerator("numbers", command="{{python}} gen.py {{out}}", outputs="{outputs}")
Requires(numbers, env.Command("n.txt", "source.txt", Copy("$TARGET", "$SOURCE")))
env.AscendKernel("k", "k.cpp", type="aiv_only", needs="numbers")
{link}
""")
    npu.scons("k")
    assert npu.scons("k").ran("compile") == []
    npu.write("source.txt", "4")
    assert npu.scons("k").ran("compile") == ["k (vec) k.cpp"]
    assert npu.scons("k").ran("compile") == []


def test_a_failed_post_action_is_tried_again(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        image = env.AscendKernel("k", "k.cpp", type="aiv_only")[0]
        AddPostAction(image, "test -e key && touch signed")
    """)
    npu.scons(fails=True)
    npu.scons(fails=True)
    npu.write("key", "")
    assert npu.scons().compiled == []
    assert (npu / "signed").exists()
    assert npu.scons().steps == []


def test_a_stock_header_that_is_made_from_a_kernel_brings_the_kernel_into_the_build(npu):
    npu.write("k.cpp", kernel_source("k", "x[0] = 1;"))
    npu.write("m.c", '#include "sum.h"\nint main(void) { return 0; }\n')
    npu.sconstruct(f"""{STOCK}
image = env.AscendKernel("k", "k.cpp", type="aiv_only")[0]
env.Command("sum.h", image, "echo // `cksum < $SOURCE` > $TARGET")
env.Program("m", "m.c")
""")
    assert npu.scons("m").linked == ["k.o"]
    first_header = (npu / "sum.h").read_text()
    npu.write("k.cpp", kernel_source("k", "x[0] = 2;"))
    assert "gcc" in npu.scons("m").out
    assert (npu / "sum.h").read_text() != first_header


def test_a_library_that_a_variable_in_libs_names_is_built_first(host):
    host.write("k.cpp", kernel_source("k"))
    host.write("m.c", "int main(void) { return 0; }\n")
    host.sconstruct(f"""{STOCK}
library = env.AscendLibrary("ops", kernels=[env.AscendKernel("k", "k.cpp", type="aiv_only")])
env.Program("m", "m.c", OURS=["ops"], LIBS=["$OURS"], LIBPATH=[library[0].dir])
""")
    assert "libops.so" in host.scons("m").linked


def test_a_script_may_order_two_equal_objects_either_way(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        first = env.CceObject("a.o", "k.cpp", core="vec")
        Depends(first, env.CceObject("b.o", "k.cpp", core="vec"))
    """)
    assert [step.split()[1] for step in npu.scons().steps] == ["b.o", "a.o"]
