"""compile_commands.json: what is in it, how later builds keep it current, and whose entries survive."""

import json
import os
import shutil

import pytest

from harness import A2, SCONSTRUCT, kernel_source

pytestmark = pytest.mark.slow

DATABASE = "compile_commands.json"
#: Prints the targets that were planned for the editor, and whether the code for that was loaded at all.
SPY = """
import atexit, sys
if ARGUMENTS.get("spy"):
    from scons_ascend.ide import target_plans
    real = target_plans.plan_target
    target_plans.plan_target = lambda target, *more: print("viewed", target.name) or real(target, *more)
views = ("scons_ascend.ide.", "scons_ascend.query.")
atexit.register(lambda: print("loaded", sorted(m for m in sys.modules if m.startswith(views))))
"""


def entries(project, path=DATABASE):
    """The arguments of each file, by its path within the project."""
    listed = json.loads((project / path).read_text())
    found = {}
    for entry in listed:
        file = os.path.relpath(project / entry["file"], project.root)
        found[file] = entry.get("arguments") or entry["command"]
    assert len(found) == len(listed)
    return found


def stamp(project):
    status = (project / DATABASE).stat()
    return status.st_ino, status.st_mtime_ns


def test_two_socs_give_one_entry_for_each_file_and_every_path_exists(npu, toolkit):
    folders = [f"inc/{number}" for number in range(300)]
    for folder in folders:
        npu.write(f"{folder}/.keep", "")
    npu.write("flags.rsp", "--cce-mask-opt '-DFROM_FILE=a b'")
    for name in ("mix", "new"):
        npu.write(f"{name}.cpp", kernel_source(name))
    npu.write("main.cpp", "int main() {}")
    npu.manifest(f"""
        defaults: {{flags: "@flags.rsp"}}
        generated: {{gen: {{command: [cp, main.cpp, "{{out}}/made.cpp"], outputs: made.cpp}}}}
        kernels:
          mix: {{sources: mix.cpp, type: mix_aic_1_2, tiling_keys: [1, 2], include_dirs: {folders}}}
          new: {{sources: new.cpp, type: aiv_only, socs: [a5]}}
        programs: {{demo: {{host_sources: "{{gen}}/made.cpp", socs: a2}}}}
    """)
    assert npu.scons("ide", "soc=a2,a5", "profile=print").compiled == []
    found = entries(npu)
    assert sorted(found) == ["build/ascend910b1/print/gen/gen/made.cpp", "mix.cpp", "new.cpp"]
    assert {"-D__NPU_ARCH__=2201", "-DASCENDC_DUMP=1", "-DFROM_FILE=a b", str(npu / "inc/299")} <= {*found["mix.cpp"]}
    assert "-D__NPU_ARCH__=3510" in found["new.cpp"]
    words = [word for arguments in found.values() for word in arguments]
    for word in words:
        assert "cce" not in word and not word.startswith("@")
        if word.startswith("/"):
            assert os.path.exists(word)

    real = json.loads((npu / "build/ide/compiler" / DATABASE).read_text())
    toolkit.calls()
    npu.scons("mix", "profile=print")

    def same(argv):
        # A build writes into a scratch folder first.
        return [os.path.basename(word) if word.endswith((".o", ".d")) else word for word in argv[1:]]

    called = sorted(same(call["argv"]) for call in toolkit.calls() if "-c" in call["argv"])
    listed = sorted(same(e["arguments"]) for e in real if "/ascend910b1/print/obj/mix/" in e["output"])
    assert len(listed) == 4 and listed == called


def test_headers_are_found_where_the_compiler_finds_them(npu):
    includes = [
        '/* helpers */ #include "after_comment.h"',
        '#include \\\n"continued.h"',
        '#if 0\n#include "conditional.h"\n#endif',
        'const char* opening = "/*";\n#include "after_string.h"\nconst char* closing = "*/";',
        '/*\n#include "in_comment.h"\n*/',
        '#if __has_include("only_tested.h")\n#endif',
        "#include <layered.h>",
    ]
    npu.write("k.cpp", kernel_source("k", before="\n".join(includes)))
    shown = ["after_comment.h", "continued.h", "conditional.h", "after_string.h", "base/layered.h"]
    for name in (*shown, "in_comment.h", "only_tested.h"):
        npu.write(name, "")
    npu.write("top/layered.h", "#include_next <layered.h>\n")
    npu.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, include_dirs: [top, base]}}")
    npu.scons("ide")

    found = entries(npu)
    assert sorted(found) == sorted(["k.cpp", "top/layered.h", *shown])
    assert found["after_string.h"][-8:] == [
        "-Wno-pragma-once-outside-header",
        *("-include", "kernel_operator.h"),
        *("-include", str(npu / "after_comment.h")),
        *("-include", str(npu / "continued.h")),
        str(npu / "after_string.h"),
    ]


def test_variant_chooses_among_variants(npu):
    for name in "ab":
        npu.write(f"{name}.cpp", kernel_source(name))
    axes = "type: aiv_only, variants: {T: [half, float], N: [1, 2]}"
    npu.manifest(f"kernels: {{a: {{sources: a.cpp, {axes}}}, b: {{sources: b.cpp, {axes}}}}}")

    def shown(*words):
        npu.scons("ide", *words)
        lines = []
        for arguments in entries(npu).values():
            defines = [word for word in arguments if word.startswith(("-DT=", "-DN="))]
            lines.append(" ".join(defines))
        return lines

    assert shown() == ["-DT=half -DN=1"] * 2
    assert shown("variant=float,b.half.2") == ["-DT=float -DN=1", "-DT=half -DN=2"]
    assert "Did you mean 'float'" in npu.scons("ide", "variant=flaot", fails=True).err


def test_later_builds_keep_the_view_current_and_plan_only_what_changed(npu):
    npu.write("SConstruct", SCONSTRUCT + SPY)
    for name in "abc":
        npu.write(f"{name}/{name}.cpp", kernel_source(name))
    kernels = "kernels:\n"
    for name in "abc":
        kernels += f"  {name}: {{sources: '{name}/*.cpp', type: mix_aic_1_2}}\n"
    npu.manifest(kernels)
    npu.scons("ide", "soc=a5", "core=cube", "profile=debug")

    def viewed():
        # One target, for another SoC and profile, in a shell that has not heard of the toolkit.
        run = npu.scons("b", "spy=1", "soc=host", ASCEND_HOME_PATH=None)
        return [line.split()[1] for line in run.out.splitlines() if line.startswith("viewed")]

    viewed()
    before = stamp(npu)
    assert "loaded ['scons_ascend.ide.view']" in npu.scons("b", "soc=host").out
    npu.replace("a/a.cpp", "x[0] = 1", "x[0] = 2")
    assert (viewed(), stamp(npu)) == (["a"], before)

    npu.write("a/more.cpp", '#include "more.h"\n')
    npu.write("a/more.h", "")
    assert viewed() == ["a"]
    assert {"-D__NPU_ARCH__=3510", "-D__DAV_CUBE__"} <= {*entries(npu)["a/more.cpp"]} & {*entries(npu)["a/more.h"]}
    npu.manifest(kernels.replace("'c/*.cpp'", "'c/*.cpp', defines: NEW"))
    assert viewed() == ["c"] and "-DNEW" in entries(npu)["c/c.cpp"]
    npu.manifest(kernels.rpartition("  c:")[0])
    assert viewed() == [] and sorted(entries(npu)) == ["a/a.cpp", "a/more.cpp", "a/more.h", "b/b.cpp"]
    (npu / DATABASE).unlink()
    assert viewed() == [] and len(entries(npu)) == 4


def test_construction_variables_reach_the_database_and_a_later_build_follows_them(npu):
    npu.write("k.cpp", kernel_source("k", before='#include "tile.h"'))
    npu.write("old/tile.h", "")
    npu.write("new/tile.h", "")
    npu.sconstruct("""
        env.Append(CCEDEFINES={"TILE": 1}, CCEPATH=["old"])
        env.AscendKernel("k", sources="k.cpp", type="aiv_only")
    """)
    npu.scons("ide")
    assert sorted(entries(npu)) == ["k.cpp", "old/tile.h"]
    assert {"-DTILE=1", str(npu / "old")} <= set(entries(npu)["k.cpp"])

    npu.replace("SConstruct", '"TILE": 1', '"TILE": 2')
    npu.scons()
    assert [word for word in entries(npu)["k.cpp"] if word.startswith("-DTILE")] == ["-DTILE=2"]

    npu.replace("SConstruct", '["old"]', '["new"]')
    npu.scons()
    assert sorted(entries(npu)) == ["k.cpp", "new/tile.h"]
    assert str(npu / "new") in entries(npu)["k.cpp"]
    assert str(npu / "old") not in entries(npu)["k.cpp"]


def test_the_database_follows_a_kernel_that_moves_to_another_environment(npu):
    for name in "abc":
        npu.write(f"{name}.cpp", kernel_source(name))
    npu.sconstruct("""
        one = env.Clone(CCEDEFINES=["ONE"])
        two = env.Clone(CCEDEFINES=["TWO"])
        one.AscendKernel("a", sources="a.cpp", type="aiv_only")
        two.AscendKernel("b", sources="b.cpp", type="aiv_only")
        one.AscendKernel("c", sources="c.cpp", type="aiv_only")
    """)
    npu.scons("ide")
    # After this build no file is too new to be trusted, so only the move can renew the database.
    npu.scons()
    assert "-DONE" in entries(npu)["c.cpp"]
    npu.replace("SConstruct", 'one.AscendKernel("c"', 'two.AscendKernel("c"')
    npu.scons()
    assert "-DTWO" in entries(npu)["c.cpp"]


def test_a_view_that_cannot_be_kept_warns_and_does_not_fail_the_build(npu, toolkit):
    npu.kernels(k="aiv_only")
    npu.scons("ide")
    shutil.rmtree(toolkit.root)
    assert "is out of date: no CANN toolkit found" in npu.scons("soc=host").err
    npu.write("build/.state/editor", "{")
    assert "Run 'scons ide' again" in npu.scons("soc=host").err


def test_the_build_folder_that_last_ran_ide_has_the_database(npu):
    npu.kernels(k="aiv_only")
    npu.scons("ide")
    npu.scons("ide", "soc=a5", "build_dir=other")
    npu.scons()
    assert "-D__NPU_ARCH__=3510" in entries(npu)["k.cpp"]


def test_entries_of_scons_own_tool_and_ours_stand_side_by_side(npu):
    npu.kernels(k="aiv_only")
    npu.write("tool.c", "int main() {}")
    npu.sconstruct("""
        env.Tool("default")
        env.Tool("compilation_db")
        env.CompilationDatabase()
        env.Program("tool.c")
        env.AscendProject("ascend.yaml")
    """)
    npu.scons(DATABASE)
    theirs = entries(npu)["tool.c"]
    for words in (["ide"], [], [DATABASE]):
        npu.scons(*words)
        assert sorted(entries(npu)) == ["k.cpp", "tool.c"] and entries(npu)["tool.c"] == theirs


def test_a_link_is_written_through_and_another_tools_entry_wins(npu):
    npu.kernels(a="aiv_only", b="aiv_only")
    npu.write("cmake/db.json", json.dumps([{"directory": str(npu.root), "file": "b.cpp", "command": "cc b.cpp"}]))
    (npu / DATABASE).symlink_to("cmake/db.json")
    npu.scons("ide")
    found = entries(npu, "cmake/db.json")
    assert (found["a.cpp"][0], found["b.cpp"]) == ("clang++", "cc b.cpp") and (npu / DATABASE).is_symlink()


def test_a_damaged_database_is_moved_aside_with_a_warning(npu):
    npu.kernels(k="aiv_only")
    for text, aside in (('[{"file": "x.c", "comm', ".damaged"), ("[1]", ".damaged-1")):
        npu.write(DATABASE, text)
        assert f"has been moved to {DATABASE}{aside}\n" in npu.scons("ide").err
        assert (npu / f"{DATABASE}{aside}").read_text() == text and list(entries(npu)) == ["k.cpp"]


@pytest.mark.parametrize("obstacle", [f"{DATABASE}/file", ".vscode"])
def test_a_file_that_cannot_be_written_is_one_error(npu, obstacle):
    npu.kernels(k="aiv_only")
    npu.write(obstacle, "")
    assert "error: cannot write the editor's files" in npu.scons("ide", fails=True).err


def test_a_dry_run_writes_nothing_and_sconscript_calls_are_described(npu):
    npu.write("k.cpp", kernel_source("k"))
    npu.sconstruct('env.AicoreLink("k", env.CceObject("k_cube", "k.cpp", core="cube", defines={"N": 3}))')
    npu.scons("ide", "-n")
    assert not any((npu / path).exists() for path in (DATABASE, ".vscode", A2))
    npu.scons("ide")
    assert {"-DN=3", "-D__DAV_C220_CUBE__"} <= {*entries(npu)["k.cpp"]}
