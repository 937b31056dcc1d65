"""scons plan, and what 'affected' and 'why' make of it, against what real builds do."""

import json

import pytest

from harness import A2, kernel_source, need
from scons_ascend.query.graph import Graph

pytestmark = pytest.mark.slow

MANIFEST = """
    toolchains: [chains]
    manifests: [ops/*.yaml]
    defaults: {include_dirs: [first, common], defines: {TOP: 1}}
    generated:
      shapes: {command: ["{python}", gen.py, "{out}/shapes.h"], inputs: shapes.csv, outputs: shapes.h}
    matrix: {soc: [a2]}
    kernels:
      shaped: {sources: shaped.cpp, type: aiv_only, needs: shapes}
      old: {sources: old.cpp, type: aicore, socs: [310p]}
"""
OPS = """
    kernels:
      mm:
        sources: ["mm/*.cpp", "!mm/draft*.cpp"]
        type: aiv_only
        defines: {OWN: 1}
        variants: {size: {small: {}, big: {defines: {BIG: null}}}}
"""
EVERYTHING = ["mm.big", "mm.small", "scripted", "shaped"]


@pytest.fixture
def ops(npu):
    npu.manifest(MANIFEST)
    npu.write("ops/mm.yaml", OPS)
    npu.write("chains/c220.yaml", "extends: c220\ndefines: {CHAIN: 1}\n")
    npu.write("chains/m200.yaml", "extends: m200\ndefines: {CHAIN: 1}\n")
    npu.write("gen.py", "import sys\nopen(sys.argv[1], 'w').write(open('shapes.csv').read() + '// 1')\n")
    npu.write("shapes.csv", "// 1\n")
    npu.write("shaped.cpp", kernel_source("shaped", before='#include "shapes.h"'))
    npu.write("old.cpp", kernel_source("old", before='#include "tile.h"'))
    npu.write("ops/mm/mm.cpp", kernel_source("mm", before='#include "tile.h"\n#ifdef BIG\n#include "big.h"\n#endif'))
    npu.write("ops/mm/draft.cpp", "")
    npu.write("common/tile.h", '#include "../deep/deep.h"\n')
    for header in ("deep/deep.h", "common/big.h", "common/unused.h", "first/other.h", "sub/made.in"):
        npu.write(header, "")
    npu.write("sub/scripted.cpp", kernel_source("scripted", before='#include "made.h"'))
    npu.write("sub/extra.txt", "")
    npu.write(
        "sub/SConscript",
        """
        Import("env")
        nodes = env.AscendKernel("scripted", Glob("*.cpp"), type="aiv_only", defines={"N": 1, "M": env["M"]})
        env.Depends(nodes, "extra.txt")
        env.Command("made.h", "made.in", Copy("$TARGET", "$SOURCE"))
        """,
    )
    npu.write("knobs.py", "M = 1\n")
    npu.sconstruct("""
        import sys
        sys.dont_write_bytecode = True
        import knobs
        print("chatter")
        env["M"] = knobs.M
        env.AscendProject("ascend.yaml")
        SConscript("sub/SConscript", exports="env")
    """)
    return npu


def read_plan(project, *words):
    run = project.scons("plan", *words)
    assert run.compiled == []
    return json.loads((project / "build/plan.json").read_text())


def asker(project, *words):
    """Ask one plan many questions, without a run of SCons for each."""
    graph = Graph(read_plan(project, *words))
    return lambda path: sorted(
        target["name"] for target in graph.affected([str(project / path)]).targets if target["kind"] != "generator"
    )


def rebuilt(project):
    steps = [step.split() for step in project.scons().steps]
    linked = {words[1].rpartition("/")[2].removesuffix(".o") for words in steps if words[0] == "link"}
    return sorted(linked | {words[1] for words in steps if words[0] == "compile"})


def test_for_every_file_affected_equals_what_an_edit_rebuilds(ops):
    files = sorted(str(path.relative_to(ops.root)) for path in ops.root.rglob("*") if path.is_file())
    edits = {
        "SConstruct": ("import knobs", "import knobs, os; os.environ['CPATH'] = 'deep'"),
        "ascend.yaml": ("generated:", "profiles: {release: {defines: {P: 1}}}\ngenerated:"),
        "ops/mm.yaml": ("OWN: 1", "OWN: 2"),
        "chains/c220.yaml": ("CHAIN: 1", "CHAIN: 2"),
        "chains/m200.yaml": ("CHAIN: 1", "CHAIN: 2"),
        "sub/SConscript": ('"N": 1', '"N": 2'),
        "gen.py": ("// 1", "// 2"),
        "knobs.py": ("M = 1", "M = 2; import os; os.environ['CPLUS_INCLUDE_PATH'] = 'deep'"),
    }
    on_paper = asker(ops, "paper=1")
    guesses = {path: on_paper(path) for path in files}
    ops.scons()
    ask = asker(ops)
    answers = {path: ask(path) for path in files}
    truth = {}
    for path in files:
        if path in edits:
            ops.replace(path, *edits[path])
        else:
            ops.write(path, (ops / path).read_text() + "// edited\n")
        truth[path] = rebuilt(ops)
    assert answers == truth
    assert len(truth) == 21
    assert guesses == {**truth, "common/big.h": ["mm.big", "mm.small"]}
    assert truth["common/big.h"] == ["mm.big"]


def test_files_that_come_and_go(ops, toolkit):
    ops.write("ops/mm/helper.cpp", "")
    ops.write("sub/helper.cpp", "")
    ops.scons()
    ask = asker(ops)
    both = ["mm.big", "mm.small"]
    expected = {
        "ops/mm/new.cpp": both,
        "ops/mm/draft2.cpp": [],
        "ops/mm/deeper/new.cpp": [],
        "first/tile.h": both,
        "ops/mm/big.h": ["mm.big"],
        "first/kernel_operator.h": ["mm.big", "mm.small", "shaped"],
        "deep/tile.h": [],
        "chains/cce.yaml": EVERYTHING,
        "deep": both,
        next(toolkit.root.glob("*/asc/include/kernel_operator.h")): EVERYTHING,
        toolkit.compiler: EVERYTHING,
    }
    assert {path: ask(path) for path in expected} == expected

    git = [need("git"), "-c", "user.name=n", "-c", "user.email=n@example.com"]
    for words in (["init", "-q"], ["add", "--", ".", ":!build"], ["commit", "-qm", "Start"]):
        ops.command(*git, *words)
    ops.write(".git/info/exclude", ".sconsign*\n")
    assert ops.cli("affected", "--since", "HEAD").out == ""
    (ops / "ops/mm/helper.cpp").unlink()
    (ops / "sub/helper.cpp").unlink()
    ops.write("common/shapes.h", "// hidden by the generated one")
    since = ops.cli("affected", "--since", "HEAD", cwd="deep").out.split()
    assert since == rebuilt(ops) == [*both, "scripted"]
    assert "git knows no revision '--output=x'" in ops.cli("affected", "--since=--output=x", fails=True).err

    (ops / "shaped.cpp").unlink()
    answer = ops.cli("affected", "shaped.cpp", "--json").json
    assert answer["targets"] == ["shaped"]
    assert "because no such file: 'shaped.cpp'" in answer["notes"][0]


def test_an_answer_says_whether_records_vouch_for_it(ops, toolkit):
    run = ops.cli("affected", "big.h", "--json", cwd="common")
    assert (run.json["targets"], run.json["exact"]) == (["mm.big", "mm.small"], False)
    assert "errs towards more" in run.err
    assert not [call for call in toolkit.calls() if any(word.endswith(".o") for word in call["argv"])]
    ops.scons()
    run = ops.cli("affected", "big.h", "../shapes.csv", "--json", cwd="common")
    assert (run.json["targets"], run.json["generators"]) == (["mm.big", "shaped"], ["shapes"])
    assert (run.json["exact"], run.err) == (True, "")

    assert ops.cli("why", "mm.big", "deep.h", cwd="deep").out.splitlines() == [
        "deep.h",
        "  is included by ../common/tile.h",
        "  is included by ../ops/mm/mm.cpp",
        "  is an input of compile mm.big (vec) ops/mm/mm.cpp",
        f"  writes ../{next((ops / A2).glob('obj/mm.big/*.o')).relative_to(ops.root)}",
        f"  is an input of link {A2}/kernels/mm.big.o",
        "  is a step of mm.big",
    ]
    assert "is included by ops/mm/mm.cpp" in ops.cli("why", "mm", "common/tile.h").out
    chain = ops.cli("why", "shaped", "shapes.csv", "--json").json["chain"]
    assert [link["name"] for link in chain[:3]] == ["shapes.csv", "generate shapes", f"{A2}/gen/shapes/shapes.h"]
    assert "does not depend on" in ops.cli("why", "mm.small", "common/big.h", fails=True).out

    # The record no longer tells what this source reads.
    ops.replace("shaped.cpp", "shapes.h", "unused.h")
    answer = ops.cli("affected", "common/unused.h", "--json").json
    assert (answer["targets"], answer["exact"]) == (["shaped"], False)


def test_with_no_toolkit_the_answer_comes_from_the_declarations(ops):
    run = ops.cli("affected", "deep/deep.h", "soc=a2,310p", "--json", ASCEND_HOME_PATH=None)
    assert run.json["socs"] == {"ascend910b1": ["mm.big", "mm.small"], "ascend310p1": ["mm.big", "mm.small", "old"]}
    assert "because no CANN toolkit found" in run.err
    assert not list(ops.root.glob("build/*/*/gen"))


def test_the_plan_has_the_real_commands_shared_reads_and_origins(ops, toolkit):
    ops.scons()
    ran = [call["argv"] for call in toolkit.calls() if "-DBIG" in call["argv"]]
    plan = read_plan(ops)
    assert plan["format"] == 1
    compiles = {step["target"]: step for step in plan["steps"] if step["kind"] == "compile"}
    (command,) = compiles["mm.big"]["commands"]
    assert [[w for w in argv if "/obj/" not in w] for argv in ran] == [[w for w in command if "/obj/" not in w]]
    assert compiles["mm.big"]["reads"]["files"] == ["common/big.h", "common/tile.h", "deep/deep.h", "ops/mm/mm.cpp"]
    (name,) = {step["reads"]["shared"] for step in compiles.values()}
    assert any(path.endswith("/kernel_operator.h") for path in plan["shared_reads"][name]["files"])
    settings = next(target["settings"] for target in plan["targets"] if target["name"] == "mm.big")
    assert [(s["name"], s["origin"], s["at"]) for s in settings if s["name"].startswith("defines")] == [
        ("defines.TOP", "defaults", "ascend.yaml:3:11"),
        ("defines.OWN", "kernel", "ops/mm.yaml:3:5"),
        ("defines.BIG", "variant size=big", "ops/mm.yaml:6:39"),
    ]
    ops.sconstruct('env.AscendProject("ascend.yaml")')
    ops.scons()
    imports = ops.scons(PYTHONPROFILEIMPORTTIME=1).err
    assert "scons_ascend.scons.driver" in imports
    assert "scons_ascend.manifest.matrix" not in imports
    for package in ("ide", "query", "packaging"):
        assert f"scons_ascend.{package}" not in imports


def test_changes_travel_through_libraries_and_the_primitives(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.write("inner.cpp", kernel_source("inner"))
    npu.write("base.h", "")
    npu.write("base.c", '#include "base.h"\nint base(void) { return 0; }')
    npu.write("main.c", "int main(void) { return 0; }")
    npu.sconstruct("""
        env.AscendKernel("inner", "inner.cpp", type="aiv_only")
        env.AscendLibrary("base", host_sources="base.c", kernels="inner", kind="static")
        env.AscendProgram("demo", host_sources="main.c", libraries="base")
        env.AicoreLink("k.o", env.CceObject("k.vec.o", "k.cpp", core="vec"))
    """)
    expected = {"base.h": ["base", "demo"], "main.c": ["demo"], "k.cpp": ["k.o", "k.vec.o"]}
    expected["inner.cpp"] = ["base", "demo", "inner"]
    for words in (["plan"], []):
        npu.scons(*words)
        ask = asker(npu)
        assert {path: ask(path) for path in expected} == expected


def test_bad_questions_get_one_error(npu):
    npu.kernels(add="aiv_only")
    assert "Did you mean 'add'?" in npu.cli("why", "ad", "add.cpp", fails=True).err
    assert "needs a file" in npu.cli("affected", fails=True).err
    assert "there is no SConstruct" in npu.cli("graph", cwd="..", fails=True).err
    assert "paper=1 builds nothing" in npu.scons("paper=1", fails=True).err
    npu.replace("ascend.yaml", "type:", "typ:")
    run = npu.cli("affected", "add.cpp", "--json", fails=True)
    assert (run.out, run.err.count("ascend.yaml:2:27: error: unknown key 'typ'")) == ("", 1)


def test_a_kernel_that_the_fallback_skips_is_not_missed(project):
    project.kernels(here="aiv_only", there="aiv_only")
    project.replace("ascend.yaml", "there.cpp,", "there.cpp, socs: [a2],")
    project.replace("ascend.yaml", "kernels:", "socs: [a2]\nfallback: host\nkernels:")
    project.scons()
    answers = [project.cli("affected", "--json", f"{name}.cpp").json for name in ("here", "there")]
    assert [(answer["targets"], answer["exact"]) for answer in answers] == [(["here"], True), (["there"], False)]
