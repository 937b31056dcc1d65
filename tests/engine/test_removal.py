"""Builds and 'scons -c' remove only what they wrote, and an output's mode is part of it."""

import fcntl
import os
import subprocess
import sys

import pytest

import standin
from harness import A2, HOST, without_privileges
from operator_builds import TREE, declare, tree_files
from operator_sources import Operator

pytestmark = pytest.mark.slow

GENERATOR = "socs: [host]\ngenerated: {g: {command: [sh, gen.sh, '{out}'], outputs: ['*'], install: bin}}"


@pytest.mark.parametrize("link", ['ln -s "$PWD/inc" "$1/inc"', 'rmdir "$1"; ln -s "$PWD" "$1"; exit 1'])
def test_a_generators_link_to_the_sources_is_not_followed(project, link):
    project.write("inc/v.h", "mine")
    project.manifest(GENERATOR)
    project.write("gen.sh", 'cp -r inc "$1/inc"')
    project.scons()
    project.write("gen.sh", link)
    project.scons(fails=True)
    project.scons(fails=True)
    project.scons("-c")
    assert (project / "inc/v.h").read_text() == "mine"
    assert not (project / HOST / "gen").exists()


def test_a_generators_read_only_folder_is_emptied_and_cleaned(project):
    scons = (*without_privileges(), sys.executable, "-m", "SCons")
    project.manifest(GENERATOR)
    for name in ("first", "second"):
        project.write("gen.sh", f'mkdir "$1/{name}"; touch "$1/{name}/file"; chmod 500 "$1/{name}"')
        project.command(*scons)
        assert os.listdir(project / HOST / "gen/g") == [name]
    project.command(*scons, "-c")
    assert not (project / HOST / "gen").exists()


def test_a_changed_output_is_set_aside_by_a_build_and_left_by_clean(npu):
    npu.kernels(a="aiv_only", b="aiv_only")
    npu.write(f"{A2}/kernels/a.o", "here before the first build")
    npu.scons("-c")
    assert (npu / A2 / "kernels/a.o").exists()
    assert f"it is now {A2}/set-aside/a.o" in npu.scons().err
    for name in ("a.o", "b.json"):
        npu.write(f"{A2}/kernels/{name}", "mine")
    npu.manifest(
        "kernels: {b: {sources: b.cpp, type: aiv_only}}\ngenerated: {g: {command: [touch, '{out}/x'], outputs: x}}"
    )
    assert f"it is now {A2}/set-aside/a.o.1" in npu.scons("g").err
    assert "kernels/b.json stays" in npu.scons("-c").err
    left = {str(path.relative_to(npu / A2)): path.read_text() for path in (npu / A2).rglob("*") if path.is_file()}
    assert left == {"set-aside/a.o": "here before the first build", "set-aside/a.o.1": "mine", "kernels/b.json": "mine"}


def test_a_changed_output_is_set_aside_before_it_is_written_again_or_fails(npu):
    npu.kernels(a="aiv_only")
    npu.scons()
    npu.write(f"{A2}/kernels/a.json", "tuned by hand")
    assert npu.scons().err.count("note:") == 1
    npu.write(f"{A2}/kernels/a.o", "patched")
    npu.write("a.cpp", "#error")
    npu.scons(fails=True)
    assert tree_files(npu / A2 / "kernels") == {}
    assert tree_files(npu / A2 / "set-aside") == {"a.json": b"tuned by hand", "a.o": b"patched"}


def test_what_we_did_not_write_in_a_packages_tree_is_set_aside(npu, tmp_path):
    words = [f"cann={standin.install(tmp_path / 'other', operators=True).root}"]
    declare(npu, Operator(keys=()))
    npu.scons(*words)
    tree = tree_files(npu / TREE)
    npu.write(f"{TREE}/op_api/notes.txt", "mine")
    npu.scons(*words, "install", "prefix=out")
    assert tree_files(npu / "out/vendors/ops") == tree
    npu.write(f"{TREE}/bin/set_env.bash", "changed")
    npu.write("elsewhere/file", "linked")
    (npu / TREE / "link").symlink_to(npu / "elsewhere")
    rebuilt = npu.scons(*words)
    assert rebuilt.steps == [f"package {TREE}"]
    assert rebuilt.err.count("note:") == 1
    assert tree_files(npu / TREE) == tree
    set_aside = npu / A2 / "set-aside/ops"
    assert sorted(os.listdir(set_aside)) == ["bin", "link", "op_api"]
    assert (set_aside / "op_api/notes.txt").read_text() == "mine"
    assert (set_aside / "bin/set_env.bash").read_text() == "changed"
    assert (set_aside / "link/file").read_text() == "linked"

    npu.write(f"{TREE}/notes.txt", "mine too")
    npu.write("ops/scale/op_host/scale.cpp", "#error\nOP_ADD(Scale);")
    npu.scons(*words, fails=True)
    assert not (npu / TREE).exists()
    assert tree_files(npu / A2 / "set-aside/ops.1") == {"notes.txt": b"mine too"}


def test_clean_waits_for_the_lock(project):
    project.manifest(GENERATOR)
    project.write("gen.sh", 'touch "$1/file"')
    project.scons()
    argv = [sys.executable, "-m", "SCons", "-Q", "-c"]
    with open(project / "build/.state/lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        clean = subprocess.Popen(argv, cwd=project.root, env=project.environment, stdout=subprocess.PIPE, text=True)
        assert "waiting for another build" in clean.stdout.readline()
        assert (project / HOST / "gen/g/file").exists()
    clean.communicate()
    assert not (project / HOST / "gen").exists()


def test_a_lost_execute_bit_comes_back_from_the_cache_and_in_the_prefix(project):
    project.write("main.c", "int main() { return 0; }")
    project.write("gen.sh", 'touch "$1/tool"; chmod +x "$1/tool"')
    project.manifest(f"{GENERATOR}\nprograms: {{main: {{host_sources: main.c}}}}")
    project.scons()
    project.write(f"{HOST}/gen/g/__pycache__/tool.pyc", "no output, so not installed")
    project.scons("install")
    assert sorted(os.listdir(project / "build/install/bin")) == ["main", "tool"]
    files = [project / path for path in (f"{HOST}/bin/main", f"{HOST}/gen/g/tool")]
    files += (project / "build/install/bin").iterdir()
    for file in files:
        file.chmod(0o644)
    run = project.scons("install", "explain=1")
    assert sorted(run.steps) == ["generate g", f"link {HOST}/bin/main (from cache)"]
    assert f"because the mode of {HOST}/bin/main was altered" in run.out
    assert [file.stat().st_mode & 0o100 for file in files] == [0o100] * 4
