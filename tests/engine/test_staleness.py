"""Whatever could change a step's output runs it again, nothing else does, and explain=1 says what it was."""

import os
import re
import shutil
import time

import pytest

import standin
from harness import A2, kernel_source, need
from random_project.world import overwrite_unseen
from scons_ascend.files.tracker import FileTracker

pytestmark = pytest.mark.slow


def declare(project, before="", body="x[0] = V;", keys="", kind="aiv_only"):
    project.write("src/k.cpp", kernel_source("k", body, before))
    project.manifest(f"kernels:\n  k: {{sources: src/k.cpp, type: {kind}, {keys}}}\n")


def header(project, path, value):
    return project.write(path, f"#define V {value}\n")


def rebuilds(project, reason, *words, passes=("k (vec)",), **variables):
    """One build must compile, for the reason given, and yield other outputs."""
    before = project.outputs()
    run = project.scons("explain=1", *words, **variables)
    assert run.compiled == list(passes), run.text
    assert f"  because {reason}\n" in run.out, run.text
    assert project.outputs() != before


def test_only_the_edited_kernel_is_compiled_and_linked(npu):
    npu.kernels(a="aiv_only", b="aic_only", c="mix_aic_1_2")
    assert re.search(r"\nascend: 4 compiled, 0 from cache, 0 up to date, [\d.]+ s\n", npu.scons().out)
    assert npu.scons().steps == []
    npu.replace("b.cpp", "= 1", "= 2")
    run = npu.scons()
    assert (run.compiled, run.linked, len(run.steps)) == (["b (cube)"], ["b.o"], 2)
    assert "ascend: 1 compiled, 0 from cache, 3 up to date" in run.out


@pytest.mark.parametrize("nodes", ["stale", "all"])
def test_changes_that_cannot_matter_run_nothing(npu, toolkit, tmp_path, nodes):
    npu.environment["SCONS_ASCEND_NODES"] = nodes
    declare(npu, '#include "v.h"', keys="include_dirs: [one, two]")
    header(npu, "one/v.h", 1)
    npu.scons("cache=disable")
    for file in (*npu.root.rglob("*"), *toolkit.root.rglob("*")):
        file.touch()
    # As a switch of branches does, there and back.
    (npu / "one/v.h").unlink()
    header(npu, "one/v.h", 1)
    header(npu, "two/v.h", 2)
    header(npu, "src/unread.h", 3)
    npu.replace("ascend.yaml", "kernels:", "# A comment\nkernels:")
    assert npu.scons("cache=disable", UNRELATED="1", LIBRARY_PATH="/nowhere", LANG="C").steps == []
    npu.root = npu.root.rename(tmp_path / "elsewhere")
    (npu / "build").rename(tmp_path / "out")
    moved = toolkit.root.rename(tmp_path / "other cann")
    assert npu.scons("cache=disable", f"build_dir={tmp_path}/out", ASCEND_HOME_PATH=moved).steps == []


def test_a_header_of_one_core_leaves_the_other_alone(npu):
    choice = '#ifdef __DAV_CUBE__\n#include "cube.h"\n#else\n#include "vec.h"\n#endif'
    declare(npu, choice, kind="mix_aic_1_2")
    for name in ("src/cube.h", "src/vec.h"):
        npu.write(name, "#pragma once\n#define V 1\n")
    npu.scons()
    header(npu, "src/cube.h", 2)
    rebuilds(npu, "src/cube.h changed", passes=["k (cube)"])


def test_an_unchanged_object_is_not_linked_again(npu):
    npu.kernels(k="aiv_only")
    npu.scons()
    npu.replace("k.cpp", "{ x", "{ /* a remark */ x")
    assert npu.scons().steps == ["compile k (vec) k.cpp"]


def test_a_header_named_by_a_define_is_followed(npu):
    declare(npu, "#include WHICH", keys="include_dirs: inc, defines: {WHICH: '\"v.h\"'}")
    file = header(npu, "inc/v.h", 1)
    npu.scons()
    overwrite_unseen(file, b"#define V 2\n")
    rebuilds(npu, "inc/v.h changed")
    assert npu.scons().steps == []
    header(npu, "src/v.h", 3)
    rebuilds(npu, "src/v.h appeared")


def test_a_computed_name_is_followed_when_a_plain_one_reads_the_same_file(npu):
    before = "#include <v.h>\n#undef V\n#define TEXT(x) #x\n#define NAME(x) TEXT(x.h)\n#include NAME(v)"
    declare(npu, before, keys="include_dirs: inc")
    header(npu, "inc/v.h", 1)
    npu.scons()
    header(npu, "src/v.h", 2)
    rebuilds(npu, "src/v.h appeared")


def test_headers_that_shadow_come_and_go(npu, tmp_path):
    declare(npu, '#include "sub/v.h"', keys=f"include_dirs: [early, {tmp_path}/outside]")
    header(npu, tmp_path / "outside/sub/v.h", 1)
    npu.scons()
    header(npu, tmp_path / "outside/sub/v.h", 2)
    rebuilds(npu, f"{tmp_path}/outside/sub/v.h changed")
    header(npu, "early/sub/v.h", 3)
    rebuilds(npu, "early/sub/v.h appeared")
    header(npu, "src/sub/v.h", 4)
    rebuilds(npu, "src/sub/v.h appeared")
    shutil.rmtree(npu / "src/sub")
    rebuilds(npu, "src/sub/v.h is gone", "cache=disable")


def test_a_link_or_a_folder_that_becomes_a_header_is_noticed(npu):
    declare(npu, '#include "v.h"', keys="include_dirs: [a, b, c]")
    header(npu, "c/v.h", 1)
    (npu / "b/v.h").mkdir(parents=True)
    (npu / "a").mkdir()
    (npu / "a/v.h").symlink_to("../later/target.h")
    npu.scons()
    (npu / "b/v.h").rmdir()
    header(npu, "b/v.h", 2)
    rebuilds(npu, "b/v.h appeared")
    header(npu, "later/target.h", 3)
    rebuilds(npu, "a/v.h appeared")


def test_a_system_header_that_is_a_link_is_followed_when_it_is_aimed_elsewhere(npu):
    # GCC lists the link's target in place of the link, where that path is shorter.
    link = npu / "a/rather/long/folder/v.h"
    declare(npu, "#include <v.h>", keys=f"flags: [-isystem, {link.parent}]")
    link.parent.mkdir(parents=True)
    link.symlink_to(header(npu, "1.h", 1))
    npu.scons()
    link.unlink()
    link.symlink_to(header(npu, "2.h", 2))
    rebuilds(npu, "a/rather/long/folder/v.h changed")


def test_the_second_of_two_equal_headers_with_pragma_once_counts(npu):
    declare(npu, '#include "a/v.h"\n#include "b/v.h"')
    for folder in "ab":
        os.utime(npu.write(f"src/{folder}/v.h", "#pragma once\n#define V 1\n"), (1e9, 1e9))
    npu.scons()
    npu.write("src/b/v.h", "#undef V\n#define V 2\n")
    rebuilds(npu, "src/b/v.h changed")


@pytest.mark.parametrize(
    "test",
    ['#if __has_include("v.h")', "#define HAS(name) __has_include(name)\n#if HAS(<v.h>)"],
    ids=["plain", "macro"],
)
def test_a_file_that_is_only_tested_for_counts(npu, test):
    declare(npu, f"{test}\n#define V 1\n#else\n#define V 2\n#endif", keys="include_dirs: inc")
    npu.scons()
    npu.write("inc/v.h", "")
    rebuilds(npu, "inc/v.h appeared")
    (npu / "inc/v.h").unlink()
    rebuilds(npu, "inc/v.h is gone", "cache=disable")


def test_include_next_and_its_test_look_past_the_first_hit(npu):
    declare(npu, "#include <v.h>", keys="include_dirs: [a, b, c]")
    npu.write("a/v.h", "#if __has_include_next(<v.h>)\n#include_next <v.h>\n#else\n#define V 1\n#endif\n")
    npu.scons()
    for folder, value in (("c", 2), ("b", 3)):
        header(npu, f"{folder}/v.h", value)
        rebuilds(npu, f"{folder}/v.h appeared")


def test_a_scan_sees_a_header_appear_in_the_folder_of_its_second_core(npu):
    declare(npu, "#include <v.h>", "if (TILING_KEY_IS(V)) x[0] = 1;", kind="mix_aic_1_2")
    npu.replace("ascend.yaml", "2, ", "2, tiling_keys: auto, include_dirs: both, vec: {include_dirs: own}")
    header(npu, "both/v.h", 1)
    npu.scons()
    header(npu, "own/v.h", 2)
    npu.scons()
    assert [entry["tilingKey"] for entry in npu.description("k")["kernelList"]] == [1, 2]


def test_the_toolkit_counts_by_content(npu, toolkit):
    (headers,) = toolkit.root.glob("*-linux/asc/include")
    declare(npu, "#include <vendor.h>", keys="include_dirs: inc")
    npu.write(headers / "vendor.h", "#include <inner.h>\n")
    header(npu, headers / "inner.h", 1)
    npu.scons()
    overwrite_unseen(headers / "inner.h", b"#define V 2\n")
    rebuilds(npu, f"{headers}/inner.h changed")
    header(npu, "inc/inner.h", 3)
    rebuilds(npu, "inc/inner.h appeared")
    overwrite_unseen(toolkit.compiler, toolkit.compiler.read_bytes().replace(b"2026-07-30", b"2026-07-31"))
    rebuilds(npu, "the tool bisheng changed")
    toolkit.linker.write_text(toolkit.linker.read_text() + "# patched\n")
    run = npu.scons("explain=1")
    assert (run.compiled, run.linked) == ([], ["k.o"])
    assert "because the tool ld.lld changed" in run.out


def test_a_link_that_moves_to_another_toolkit_is_followed(npu, toolkit, tmp_path):
    npu.kernels(k="aiv_only")
    latest = npu.environment["ASCEND_HOME_PATH"] = tmp_path / "latest"
    latest.symlink_to(toolkit.root)
    npu.scons()
    latest.unlink()
    latest.symlink_to(standin.install(tmp_path / "newer", version="9.2.0").root)
    rebuilds(npu, "the tool bisheng changed")


def test_variables_and_flags_are_named(npu):
    declare(npu, "#include <v.h>", "x[0] = V + N;", "defines: {N: 1}")
    header(npu, "a/v.h", 1)
    header(npu, "b/v.h", 2)
    run = npu.scons("explain=1", CPLUS_INCLUDE_PATH="a")
    assert "because it has not been built yet\n  not from the cache: it has no entry for this source" in run.out
    npu.environment["CPLUS_INCLUDE_PATH"] = "b"
    rebuilds(npu, "the variable CPLUS_INCLUDE_PATH changed")
    npu.replace("ascend.yaml", "N: 1", "N: 2")
    forecast = npu.scons("-n", "explain=1")
    assert "because -DN=1 became -DN=2" in forecast.out
    rebuilds(npu, "-DN=1 became -DN=2")
    header(npu, "b/v.h", 3)
    assert "not from the cache: since its entry was stored, b/v.h changed" in npu.scons("explain=1").out


def test_flags_keep_their_order_and_repeats(npu, toolkit):
    flags = ["-mllvm", "-cce-aicore-addr-transform", "-mllvm", "-cce-aicore-addr-transform", "-UV", "-DV=1"]
    declare(npu, keys=f"flags: {flags}")
    npu.scons()
    (argv,) = (call["argv"] for call in toolkit.calls() if "-c" in call["argv"])
    assert " ".join(flags) in " ".join(argv)
    npu.replace("ascend.yaml", "'-UV', '-DV=1'", "'-DV=1', '-UV'")
    assert "was not declared" in npu.scons(fails=True).err


def test_the_settings_of_one_kernel_never_reach_another(npu, toolkit):
    npu.kernels(a="aiv_only", b="aiv_only")
    lines = ["  a: {sources: a.cpp, type: aiv_only, auto_sync: false}\n", "  b: {sources: b.cpp, type: aiv_only}\n"]
    npu.manifest("kernels:\n" + "".join(lines))
    npu.scons("-j2")
    calls = [call["argv"] for call in toolkit.calls() if "-c" in call["argv"]]
    assert sorted(("a.cpp" in argv, "--cce-auto-sync" in argv) for argv in calls) == [(False, True), (True, False)]
    npu.manifest("kernels:\n" + "".join(reversed(lines)))
    assert npu.scons("-j2", "cache=disable").steps == []


def test_no_old_object_is_linked_after_a_change_of_profile_and_a_rename(npu):
    npu.write("src/old.cpp", kernel_source("entry"))
    npu.manifest("kernels:\n  k: {sources: src/*.cpp, type: aiv_only}\n")
    npu.scons("profile=debug")
    npu.scons()
    (npu / "src/old.cpp").rename(npu / "src/new.cpp")
    npu.scons()
    assert [path.name[:7] for path in (npu / A2).glob("obj/k/*.o")] == ["new.cpp"]
    image = (npu / A2 / "kernels/k.o").read_bytes()
    assert (b"new.cpp" in image, b"old.cpp" in image, b".debug_info" in image) == (True, False, False)


@pytest.mark.parametrize("lost", ["nothing", "obj"])
def test_a_kernel_that_leaves_the_manifest_leaves_the_outputs(npu, lost):
    npu.kernels(a="aiv_only", b="aiv_only")
    npu.scons()
    shutil.copy(npu / A2 / "kernels/b.json", npu / A2 / "kernels/my copy.json")
    shutil.rmtree(npu / A2 / lost, ignore_errors=True)
    npu.kernels(a="aiv_only")
    npu.scons()
    assert sorted(os.listdir(npu / A2 / "kernels")) == ["a.json", "a.o", "my copy.json"]
    assert not (npu / A2 / "obj/b").exists()


@pytest.mark.parametrize("name", ["=v.h", "?v.h", "v $#.h", "核.h"])
def test_odd_file_names_are_tracked(npu, name):
    npu.write("k.cpp", kernel_source("k", "x[0] = V;", f'#include "{name}"'))
    npu.manifest("kernels:\n  k: {sources: k.cpp, type: aiv_only}\n")
    header(npu, name, 1)
    npu.scons()
    header(npu, name, 2)
    rebuilds(npu, f"{name} changed")


#: What happens before the compiler reads, what happens after, and the file that is then in doubt.
RACES = {
    "edited after it was read": ("", "echo '#define V 2' > inc/v.h", "inc/v.h"),
    "edited and reverted": ("echo '#define V 2' > inc/v.h", "echo '#define V 1' > inc/v.h", "inc/v.h"),
    "source edited and reverted": ("sed -i s/V/7/ src/k.cpp", "sed -i s/7/V/ src/k.cpp", "src/k.cpp"),
    "shadow appears": ("", "echo '#define V 2' > src/v.h", "src/v.h"),
    "shadow comes and goes": ("echo '#define V 2' > src/v.h", "rm src/v.h", "src/v.h"),
    "tested file comes and goes": ("touch inc/flag.h", "rm inc/flag.h", "inc/flag.h"),
    "folder swapped": ("", "mv inc old && mv other inc", "inc"),
    "compiler swapped and restored": (
        "",
        'c=$(realpath "$ASCEND_HOME_PATH/bin/bisheng"); cp -p "$c" "$c.new" && mv "$c.new" "$c"',
        "bisheng",
    ),
}


@pytest.mark.parametrize("race", RACES)
def test_a_change_during_a_compile_is_neither_trusted_nor_cached(npu, toolkit, race):
    before, after, culprit = RACES[race]
    tests = "#if __has_include(<flag.h>)\n#define W 1\n#else\n#define W 0\n#endif"
    declare(npu, f'#include "v.h"\n{tests}', "x[0] = V + W;", "include_dirs: inc")
    header(npu, "inc/v.h", 1)
    header(npu, "other/v.h", 2)
    shell = [need("sh"), "-c"]
    toolkit.faults({"match": [" -c "], "run_before": [*shell, before], "run_after": [*shell, after]})
    assert f"{culprit} changed while it ran" in npu.scons().err
    toolkit.faults()
    assert npu.scons().compiled == ["k (vec)"]
    npu.scons("build_dir=clean", "cache=disable")
    assert npu.outputs() == npu.outputs("clean")


def test_a_header_that_appears_between_two_compiles_does_not_poison_the_cache(npu, toolkit):
    tests = "#if __has_include(<sub/flag.h>)\n#define V 1\n#else\n#define V 0\n#endif"
    for name in "ab":
        npu.write(f"{name}.cpp", kernel_source(name, "x[0] = V;", tests))
    npu.manifest("defaults: {include_dirs: inc}\nkernels:\n  a: {sources: a.cpp, type: aiv_only}\n")
    npu.replace("ascend.yaml", "kernels:\n", "kernels:\n  b: {sources: b.cpp, type: aiv_only}\n")
    npu.write("inc/sub/other.h", "")
    npu.scons()
    for name in "ab":
        npu.replace(f"{name}.cpp", "= V", "= V + 1")
    toolkit.faults(
        {"match": [" -c "], "run_after": [need("sh"), "-c", "test -e inc/sub/flag.h || touch inc/sub/flag.h"]}
    )
    npu.scons("--jobs=2", "memory=1")
    toolkit.faults()
    (npu / "inc/sub/flag.h").unlink()
    npu.scons()
    npu.scons("build_dir=clean", "cache=disable")
    assert npu.outputs() == npu.outputs("clean")


@pytest.mark.parametrize("kind", ["file", "folder"])
def test_an_answer_from_content_that_came_and_went_is_not_kept(tmp_path, kind):
    file = tmp_path / "folder/file"
    file.parent.mkdir()
    file.write_text("old")

    def answer(tracker):
        return tracker.read(str(file)) if kind == "file" else tracker.listing(str(file.parent))

    # A file that is only a moment old is never trusted, and this is about one that is.
    time.sleep(0.05)
    first = FileTracker(str(tmp_path / "state"), "1")
    before = first.memoize("first", "", lambda: answer(first))
    first.save()
    second = FileTracker(str(tmp_path / "state"), "1")
    away = file.rename(file.with_name("away"))
    file.write_text("new")
    assert second.memoize("second", "", lambda: answer(second)) != before
    away.rename(file)
    second.save()
    third = FileTracker(str(tmp_path / "state"), "1")
    assert third.memoize("second", "", lambda: answer(third)) == before


def test_response_files_count_with_what_they_name(npu):
    npu.environment["SOC_VERSION"] = "host"
    npu.write("k.cpp", kernel_source("k", "x[0] = N + M;", "#include <m.h>"))
    npu.write("rsp", "@inner -Ifirst -Isecond")
    npu.write("inner", "-DN=1")
    npu.write("second/m.h", "#define M 1\n")
    npu.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, flags: ['@rsp']}}")
    npu.scons()
    for path, text in (("inner", "-DN=2"), ("first/m.h", "#define M 2\n"), ("rsp", "-DN=5 -Isecond")):
        npu.write(path, text)
        assert npu.scons().compiled == ["k (vec)"]
        assert npu.scons().steps == []
