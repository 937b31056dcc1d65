"""Libraries are on the same records and cache as kernels."""

import random
import shutil

import pytest

from harness import A2, Project, kernel_source

pytestmark = pytest.mark.slow

MANIFEST = """
    kernels:
      a: {sources: a.cpp, type: mix_aic_1_2}
      b: {sources: b.cpp, type: aiv_only}
    libraries:
      ops: {kind: [shared, static], kernels: [a, b], host_sources: "host/*.cpp"}
    programs:
      demo: {host_sources: main.cpp, libraries: ops}
"""


def write_project(project):
    project.manifest(MANIFEST)
    for name in "ab":
        project.write(f"{name}.cpp", kernel_source(name))
    project.write("host/use.cpp", '#include "aclrtlaunch_a.h"\nauto* launcher = &aclrtlaunch_a;')
    project.write("main.cpp", "int main() {}")


def files_compiled(run):
    return sorted(step.partition(") ")[2] for step in run.ran("compile"))


def test_an_edit_reaches_exactly_what_it_changes(npu, tmp_path):
    write_project(npu)
    npu.scons()
    assert npu.scons().steps == []

    npu.write("a.cpp", kernel_source("a", "x[0] = 2;"))
    run = npu.scons()
    assert files_compiled(run) == ["a launcher", "a.cpp", "a.cpp"]
    assert sorted(run.linked) == ["a.o", "demo", "libops.so"]

    npu.replace("a.cpp", "GM_ADDR x", "GM_ADDR x, int n")
    assert files_compiled(npu.scons()) == ["a launcher", "a.cpp", "a.cpp", "host/use.cpp"]

    npu.manifest(MANIFEST.replace("[a, b]", "[a]"))
    # A kernel that no library embeds has other flags.
    assert files_compiled(npu.scons()) == ["b.cpp"]
    assert not (npu / f"{A2}/include/aclrtlaunch_b.h").exists()
    assert b"aclrtlaunch_b" not in (npu / f"{A2}/lib/libops.a").read_bytes()

    shutil.copytree(npu.root, tmp_path / "clone", ignore=shutil.ignore_patterns("build"))
    clone = Project(tmp_path / "clone", npu.environment)
    assert clone.scons().compiled == []
    assert clone.outputs() == npu.outputs()


def test_random_edits_end_equal_to_a_clean_build(npu):
    write_project(npu)
    chance = random.Random(4)
    edits = [
        lambda n: npu.write("b.cpp", kernel_source(f"b{n % 2}", f"x[0] = {n % 3};")),
        lambda n: npu.write(f"host/more{n % 2}.cpp", f"int more{n % 2} = {n};"),
        lambda n: (npu / f"host/more{n % 2}.cpp").unlink(missing_ok=True),
        lambda n: npu.manifest(MANIFEST.replace("[a, b]", "[b, a]" if n % 2 else "[a]")),
        lambda n: npu.manifest(MANIFEST.replace(", static", "")),
        lambda n: chance.choice(sorted((npu / A2).glob("[bil]*/*"))).write_text("damaged"),
    ]
    npu.scons()
    for _ in range(4):
        for edit in chance.sample(edits, 3):
            edit(chance.randrange(100))
        npu.scons()
        assert npu.scons().steps == []
        shutil.rmtree(npu / "clean", ignore_errors=True)
        npu.scons("build_dir=clean", "cache=disable")
        assert npu.outputs() == npu.outputs("clean")


def test_install_takes_away_what_has_left_the_project(npu):
    write_project(npu)
    npu.scons("install", "prefix=out")
    npu.write("out/lib/theirs.so", "")
    npu.manifest(MANIFEST.replace(", static", "").replace("[a, b]", "[a]"))
    npu.scons("install", "prefix=out")
    assert sorted(path.name for path in (npu / "out").glob("[il]*/*.*")) == [
        "aclrtlaunch_a.h",
        "libops.so",
        "theirs.so",
    ]
