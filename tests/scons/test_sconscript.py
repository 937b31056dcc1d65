"""Declaring in Python, and living beside other SCons builders. Skipping nodes must not change any of it."""

import shutil

import numpy
import pytest

from harness import A2, kernel_source
from scons_ascend import runtime

pytestmark = pytest.mark.slow


@pytest.fixture(params=["stale", "all"])
def npu(npu, request):
    npu.environment["SCONS_ASCEND_NODES"] = request.param
    return npu


def test_returned_nodes_feed_other_builders(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        nodes = env.AscendKernel("k", "k.cpp", type="aiv_only", defines={"N": 4, "ON": None}, debug=True)
        env.Tool("install")
        env.Alias("ship", env.Install("dist", nodes))
        print("nodes:", *nodes, len(nodes), nodes[0].name, len([] + nodes), len(nodes[:1]))
    """)
    run = npu.scons("ship")
    assert f"nodes: {A2}/kernels/k.o {A2}/kernels/k.json 2 k.o 2 1" in run.out
    assert npu.description("k")["scons_ascend"]["defines"] == {"N": "4", "ON": None}
    assert "Install" not in npu.scons("ship").out
    npu.write("k.cpp", kernel_source("k", "x[0] = 2;"))
    npu.scons("ship")
    assert (npu / "dist/k.o").read_bytes() == (npu / f"{A2}/kernels/k.o").read_bytes()
    assert "Install" not in npu.scons("ship").out


def test_an_output_named_by_path_or_glob_is_built_first(npu):
    npu.kernels(a="aiv_only", b="aiv_only")
    npu.sconstruct(f"""
        env.AscendProject("ascend.yaml")
        env.Command("a.bin", "{A2}/kernels/a.o", Copy("$TARGET", "$SOURCE"))
        if ARGUMENTS.get("glob"):
            print("glob:", *Glob("{A2}/kernels/*.o", ondisk=False))
        Default("a.bin")
    """)
    assert npu.scons().compiled == ["a (vec)"]
    assert f"glob: {A2}/kernels/a.o {A2}/kernels/b.o" in npu.scons("glob=1").out


def test_a_subsidiary_sconscript_has_its_own_folder(npu):
    npu.write("ops/k.cpp", kernel_source("k", before='#include "n.h"'))
    npu.write("ops/inc/n.h", "")
    npu.write(
        "ops/SConscript", 'Import("env")\nenv.AscendKernel("k", Glob("*.cpp"), type="aiv_only", include_dirs="inc")'
    )
    npu.sconstruct('SConscript("ops/SConscript", exports="env", variant_dir="out", duplicate=False)')
    assert npu.scons().ran("compile") == ["k (vec) ops/k.cpp"]
    npu.replace("ops/SConscript", "type=", "typ=")
    assert npu.scons(fails=True).err.startswith("ops/SConscript:2: error: unknown key 'typ'\n  Did you mean 'type'?")


def test_the_primitives_build_a_mixed_kernel(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct("""
        halves = [env.CceObject(f"out/k_{c}.o", "k.cpp", core=c, defines={"CORE": c}) for c in ("cube", "vec")]
        env.AicoreLink("out/k.o", halves)
        env.CceObject("out/alone", "k.cpp", core="vec")
    """)
    npu.scons("out/k.o")
    assert ["-cce-enable-mix" in call["argv"] for call in toolkit.calls() if "-c" in call["argv"]] == [True, True]
    assert '"taskRation": "1:2"' in (npu / "out/k.json").read_text()
    assert len(npu.scons().ran("compile")) == 1
    assert sorted(path.name for path in (npu / "out").iterdir()) == ["alone.o", "k.json", "k.o", "k_cube.o", "k_vec.o"]
    assert npu.scons().steps == []
    assert "several SoCs" in npu.scons("soc=a2,a5", fails=True).err
    npu.scons("-c")
    assert list((npu / "out").iterdir()) == []


def test_the_primitives_run_on_the_cpu(project):
    body = "if ASCEND_IS_AIC { x[0] = 1; } else { x[1 + AscendC::GetSubBlockIdx()] = 2; }"
    project.write("k.cpp", kernel_source("k", body))
    project.sconstruct('env.AicoreLink("k.so", [env.CceObject(c, "k.cpp", core=c) for c in ("cube", "vec")])')
    project.scons("soc=host")
    x = numpy.zeros(4, numpy.uint8)
    runtime.load(project / "k.json").launch("k", 1, x)
    assert list(x) == [1, 2, 2, 0]


def test_a_header_from_another_builder_is_made_first_even_if_declared_later(npu):
    npu.write("k.cpp", kernel_source("k", "x[0] = N;", '#include "n.h"'))
    npu.write("n.in", "#define N 1\n")
    npu.sconstruct("""
        env.AscendKernel("k", "k.cpp", type="aiv_only", include_dirs=["made"])
        env.Command("made/n.h", "n.in", Copy("$TARGET", "$SOURCE"))
        env.Command("unrelated.h", "n.in", Copy("$TARGET", "$SOURCE"))
    """)
    assert npu.scons("k").compiled == ["k (vec)"]
    assert not (npu / "unrelated.h").exists()
    assert npu.scons("k").steps == []
    npu.scons("-q", "k")
    npu.write("n.in", "#define N 2\n")
    npu.scons("-q", "k", fails=True)
    assert npu.scons("-n", "k").compiled == ["k (vec)"]
    assert npu.scons("k").compiled == ["k (vec)"]
    assert npu.scons("k").steps == []


def test_a_source_may_be_made_from_another_kernel(npu):
    npu.write("a.cpp", kernel_source("a"))
    npu.sconstruct(f"""
        def emit(target, source, env):
            open(str(target[0]), "w").write({kernel_source("b")!r} + "// " + source[0].get_csig())
        first = env.AscendKernel("a", "a.cpp", type="aiv_only")
        env.AscendKernel("b", env.Command("b.cpp", first[0], emit), type="aiv_only")
    """)
    assert npu.scons("b").compiled == ["a (vec)", "b (vec)"]
    npu.write("a.cpp", kernel_source("a", "x[0] = 5;"))
    assert npu.scons("b").compiled == ["a (vec)", "b (vec)"]
    assert npu.scons("b").steps == []


def test_later_depends_always_build_and_post_actions_count(npu):
    npu.kernels(k="aiv_only")
    npu.write("stamp", "1")
    npu.scons()
    declare = f'env.AscendProject("ascend.yaml")\nimage = "{A2}/kernels/k.o"\n'
    npu.sconstruct(declare + 'Depends(image, "stamp")\nAddPostAction(image, Touch("after"))')
    assert npu.scons().linked == ["k.o"]
    (npu / "after").unlink()
    assert npu.scons().steps == []
    assert not (npu / "after").exists()
    npu.write("stamp", "2")
    run = npu.scons("explain=1")
    assert (run.compiled, run.linked, "because stamp changed" in run.out) == ([], ["k.o"], True)
    npu.sconstruct(declare + "AlwaysBuild(image)")
    assert [npu.scons().linked for _ in range(2)] == [["k.o"], ["k.o"]]


def test_dry_run_question_and_tree(npu, toolkit):
    npu.kernels(k="mix_aic_1_2")
    steps = sorted(npu.scons("-n").steps)
    npu.scons("-q", fails=True)
    assert not (npu / "build").exists()
    assert sorted(npu.scons().steps) == steps
    npu.scons("-q")
    npu.scons("-q", "k")
    assert npu.scons("-n").steps == []
    tree = npu.scons("--tree=all", "k").out
    assert [word in tree for word in ("kernels/k.o", ".cube.o", ".vec.o", "+-k.cpp")] == [True] * 4
    npu.write("k.cpp", kernel_source("k", "x[1] = 1;"))
    npu.scons("-q", "k", fails=True)
    assert sorted(npu.scons("-n").steps) == steps


def test_clean_removes_what_was_built_even_with_the_toolkit_gone(npu, toolkit):
    npu.kernels(a="mix_aic_1_2", b="aiv_only")
    npu.scons()
    npu.scons("-c", "-n")
    assert len(npu.outputs()) == 4
    npu.scons("-c", "a")
    assert sorted(npu.outputs()) == [f"ascend910b1/release/kernels/b.{end}" for end in ("json", "o")]
    assert len(npu.scons().steps) == 3
    shutil.rmtree(toolkit.root)
    npu.scons("-c")
    assert [path for path in (npu / A2).rglob("*") if path.is_file()] == []


def test_keep_going_builds_the_rest(npu):
    npu.kernels(a="aiv_only", b="aiv_only", c="aiv_only", d="aiv_only")
    npu.write("a.cpp", "syntax error")
    npu.write("b.cpp", kernel_source("b", "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);", '#include "absent.h"'))
    (npu / "c.cpp").unlink()
    run = npu.scons("-k", fails=True)
    assert run.linked == ["d.o"]
    assert "3 failed" in run.out


def test_from_a_subfolder_and_with_the_build_folder_elsewhere(npu, tmp_path):
    for name in "ab":
        npu.write(f"ops/{name}/k.cpp", kernel_source(name))
        npu.write(f"ops/{name}/kernel.yaml", f"kernels: {{{name}: {{sources: k.cpp, type: aiv_only}}}}")
    npu.manifest("manifests: ops/*/kernel.yaml")
    assert npu.scons("-u", cwd="ops/a").compiled == ["a (vec)"]
    assert npu.scons("-u", "b", cwd="ops/a").compiled == ["b (vec)"]
    npu.scons(f"build_dir={tmp_path}/else where")
    assert npu.outputs(tmp_path / "else where") == npu.outputs()


def test_interactive_builds_see_each_edit(npu):
    npu.kernels(k="aiv_only")
    npu.write("next.cpp", kernel_source("k", "x[0] = 9;"))
    run = npu.scons("--interactive", stdin="build k\nbuild k\nshell cp next.cpp k.cpp\nbuild k\nbuild k\nexit\n")
    assert [line.split(",")[0][-10:] for line in run.out.splitlines() if "ascend: " in line] == [
        f"{count} compiled" for count in (1, 0, 1, 0)
    ]


def test_tool_options_are_defaults_and_other_targets_need_no_soc(project, toolkit):
    project.write("k.cpp", kernel_source("k"))
    project.write(
        "SConstruct",
        f"""
        import scons_ascend
        options = dict(soc="a3", cann={str(toolkit.root)!r}) if ARGUMENTS.get("options") else dict()
        env = Environment(tools=[("ascend", options)], toolpath=[scons_ascend.TOOLPATH]).Clone()
        env.AscendKernel("k", "k.cpp", type="aiv_only")
        env.Command("copy.txt", "k.cpp", Copy("$TARGET", "$SOURCE"))
    """,
    )
    project.scons("copy.txt")
    project.scons("options=1")
    project.scons("options=1", "soc=a2")
    assert {path.split("/")[0] for path in project.outputs()} == {"ascend910_9391", "ascend910b1"}


def test_the_primitives_take_the_usual_keywords_and_name_a_wrong_call(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct('env.AicoreLink(target="k.o", source=env.CceObject(target="v.o", source="k.cpp", core="vec"))')
    assert npu.scons().steps == ["compile v.o (vec) k.cpp", "link k.o"]
    npu.sconstruct('env.CceObject("v.o")')
    assert npu.scons(fails=True).err.startswith("SConstruct:3: error: missing a required argument: 'source'")
    npu.sconstruct('env.AscendKernel("k", "k.cpp", type="aiv_only")')
    npu.scons()
    assert (npu / "k.o").exists()
