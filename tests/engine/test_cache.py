"""The cache: what it shares, its modes and folders, its size, its command, and its faults."""

import os
import shutil
import stat
import sys
from pathlib import Path

import pytest

import standin
from harness import CHECKOUT, Project, kernel_source, need
from scons_ascend.files.portable_paths import PortablePaths

pytestmark = pytest.mark.slow


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


def files_in(cache):
    return sorted(path for path in cache.glob("v*/*/**/*") if path.is_file())


def size_of(cache):
    return sum(path.stat().st_size for path in files_in(cache))


def afresh(project, *words, **options):
    shutil.rmtree(project / "build", ignore_errors=True)
    return project.scons(*words, **options)


def clone(project, root):
    shutil.copytree(project.root, root, ignore=shutil.ignore_patterns("build", ".sconsign*"))
    return Project(root, project.environment)


def executed(run):
    return [step for step in run.steps if "(from cache)" not in step and not step.startswith("write ")]


def test_a_fresh_clone_compiles_only_the_edited_one_of_ten_kernels(npu, tmp_path):
    npu.kernels(**{f"k{index}": "aiv_only" for index in range(10)})
    npu.scons()
    other = clone(npu, tmp_path / "somewhere/else")
    other.replace("k7.cpp", "= 1", "= 2")
    run = other.scons()
    assert (run.compiled, run.linked) == (["k7 (vec)"], ["k7.o"])
    assert "ascend: 1 compiled, 9 from cache, 0 up to date" in run.out


@pytest.mark.parametrize("compiler", ["stand-in", "g++", "clang++"])
def test_debug_outputs_hold_no_path_and_are_shared_whatever_the_places(npu, toolkit, cache, tmp_path, compiler):
    words = ["profile=debug"]
    if compiler != "stand-in":
        words += ["soc=host", f"cxx={need(compiler)}"]
    npu.write("inc/name.h", "__aicore__ inline const char* name() { return __FILE__; }\n")
    entry = 'extern "C" __global__ __aicore__ void k(__gm__ long* x) { x[0] = (long)name(); x[1] = (long)__FILE__; }'
    npu.write("k.cpp", f"#include <name.h>\n#ifdef __CCE__\n#include <kernel_operator.h>\n#endif\n{entry}\n")
    npu.manifest("kernels:\n  k: {sources: k.cpp, type: aiv_only, wrapper: true}\n")
    npu.scons(*words, CPATH=npu / "inc")
    outputs = npu.outputs()
    assert any(b"inc/name.h" in data for data in outputs.values())
    for place in (tmp_path, CHECKOUT):
        assert [path for path, data in outputs.items() if os.fsencode(place) in data] == []

    other = clone(npu, tmp_path / "another place/checkout")
    other.environment.update(CPATH=str(other / "inc"), ASCEND_HOME_PATH=str(standin.install(other / "sdk").root))
    moved = cache.rename(tmp_path / "moved cache")
    assert executed(other.scons(*words, f"build_dir={tmp_path}/out", f"cache_dir={moved}")) == []
    other.scons(*words, "cache=disable")
    assert other.outputs(tmp_path / "out") == other.outputs() == outputs


def test_with_a_compiler_that_cannot_map_paths_only_objects_free_of_them_are_shared(npu, toolkit, tmp_path):
    toolkit.faults({"match": ["-ffile-prefix-map"], "fail": "error: unknown argument: '-ffile-prefix-map'"})
    npu.kernels(plain="aiv_only", debugged="aiv_only")
    npu.replace("ascend.yaml", "debugged.cpp,", "debugged.cpp, debug: true,")
    npu.scons()
    other = clone(npu, tmp_path / "other")
    run = other.scons("explain=1")
    assert run.compiled == ["debugged (vec)"]
    assert "the project folder moved" in run.out
    assert not any(os.fsencode(npu.root) in data for data in other.outputs().values())
    assert executed(afresh(npu)) == []


def test_checkouts_that_differ_in_a_computed_header_each_get_their_own_object(npu, tmp_path):
    npu.kernels(k="aiv_only")
    npu.write("k.cpp", kernel_source("k", "x[0] = V;", '#define WHICH "v.h"\n#include WHICH'))
    npu.write("v.h", "#define V 1\n")
    npu.scons()
    other = clone(npu, tmp_path / "other")
    other.write("v.h", "#define V 2\n")
    assert other.scons().compiled == ["k (vec)"]
    assert other.outputs() != npu.outputs()
    # A hit brings its dependencies with it, and both variants stay.
    assert executed(afresh(other)) == []
    other.write("v.h", "#define V 1\n")
    assert executed(other.scons()) == []
    assert other.outputs() == npu.outputs()


def test_an_absolute_name_in_a_define_means_the_same_file_in_every_checkout(npu, tmp_path):
    npu.write("k.cpp", kernel_source("k", "x[0] = V;", "#include WHICH"))
    npu.manifest(f"kernels:\n  k: {{sources: k.cpp, type: aiv_only, defines: {{WHICH: '\"{npu.root}/v.h\"'}}}}\n")
    npu.write("v.h", "#define V 1\n")
    npu.scons()
    other = clone(npu, tmp_path / "other")
    npu.write("v.h", "#define V 2\n")
    assert other.scons().compiled == ["k (vec)"]


def test_only_whole_paths_are_made_portable():
    roots = PortablePaths({"project": "/src"})
    for text in ("/usr/src/a.h", "kernels/src/a.h", "-Ikernels/src", "/src@2/a.h", "/src2", "my-lib/src"):
        assert roots.portable(text) == text
    for text in ("/src", "-I/src/inc", "-isystem/src", "-Wl,-L/src,x", "/src/a:/src/b", "-ffile-prefix-map=/src=."):
        assert roots.portable(text) == text.replace("/src", "<project>")


def test_socs_have_their_own_objects_and_going_back_compiles_nothing(npu):
    npu.kernels(k="aiv_only")
    assert npu.scons("soc=a2").compiled == npu.scons("soc=a5").compiled == ["k (vec)"]
    assert len({data for path, data in npu.outputs().items() if path.endswith(".o")}) == 2
    assert npu.scons("soc=a2").steps == []


@pytest.mark.parametrize("mode", ["enable", "disable", "force"])
def test_equal_steps_in_one_run_compile_once(npu, toolkit, mode):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("kernels:\n  k: {sources: k.cpp, type: aiv_only, variants: {same: {a: {}, b: {}}}}\n")
    npu.scons("soc=a2,a3", "-j4", f"cache={mode}")
    assert sum("-c" in call["argv"] for call in toolkit.calls()) == 1
    assert len(npu.outputs()) == 8


def test_warnings_replay_with_the_paths_of_the_checkout(npu, tmp_path):
    npu.kernels(k="aiv_only")
    npu.write("k.cpp", kernel_source("k", before="#include <old.h>"))
    npu.write("inc/old.h", "#warning this header is old\n")
    first = npu.scons(CPATH=npu / "inc")
    other = clone(npu, tmp_path / "other")
    run = other.scons(CPATH=other / "inc")
    assert executed(run) == []
    assert f"{other.root}/inc/old.h:1:2: warning" in run.err
    assert run.err == first.err.replace(str(npu.root), str(other.root))


def test_modes(npu, cache):
    npu.kernels(k="aiv_only")
    npu.scons("cache=disable")
    assert not cache.exists()
    assert afresh(npu, "cache=force").compiled == ["k (vec)"]
    assert afresh(npu).compiled == []
    for mode in ("force", "disable"):
        run = afresh(npu, "explain=1", ACL_OP_COMPILER_CACHE_MODE=mode)
        assert run.compiled == ["k (vec)"]
        assert f"not from the cache: cache={mode}" in run.out
    assert afresh(npu, "cache=enable", ACL_OP_COMPILER_CACHE_MODE="disable").compiled == []


def test_the_folder_comes_from_the_first_place_that_names_one(npu, cache, tmp_path):
    def folder(*words, **variables):
        return Path(npu.cli("cache", "stats", "--json", *words, **variables).json["folder"])

    acl = {"ACL_OP_COMPILER_CACHE_DIR": tmp_path / "acl"}
    assert folder("cache_dir=mine", **acl) == npu / "mine"
    assert folder(**acl) == cache
    assert folder(SCONS_ASCEND_CACHE_DIR=None, **acl) == tmp_path / "acl/scons-ascend"
    npu.kernels(k="aiv_only")
    npu.scons(SCONS_ASCEND_CACHE_DIR=None, XDG_CACHE_HOME=None)
    assert files_in(tmp_path / "home/.cache/scons-ascend")


@pytest.mark.parametrize(
    ("given", "umask", "folders", "files"), [(0, "0", 0o750, 0o640), (0o2770, "77", 0o2770, 0o660)]
)
def test_others_are_kept_out_and_a_group_can_be_let_in(npu, cache, given, umask, folders, files):
    if given:
        cache.mkdir()
        cache.chmod(given)
    npu.kernels(k="aiv_only")
    npu.command("sh", "-c", f'umask {umask} && exec "$@"', "sh", sys.executable, "-m", "SCons")
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in (cache, *cache.rglob("*"))}
    assert modes == {(True, folders), (False, files)}


def test_a_build_prunes_the_least_recently_used_and_a_no_op_does_not(npu, cache):
    npu.kernels(a="aiv_only", b="aiv_only", c="aiv_only")
    npu.scons("a")
    npu.scons("b")
    limit = size_of(cache) * 5 // 4
    assert executed(afresh(npu, "a")) == []
    before = files_in(cache)
    assert npu.scons("a", "cache_size=1").steps == []
    assert files_in(cache) == before
    npu.scons("c", f"cache_size={limit}")
    assert size_of(cache) <= limit
    assert afresh(npu).compiled == ["b (vec)"]


def test_what_survives_pruning_can_be_used(npu, cache):
    npu.kernels(a="aiv_only", b="aiv_only", c="aiv_only")
    npu.scons()
    npu.cli("cache", "prune", f"cache_size={size_of(cache) - 1}")
    assert len(afresh(npu).compiled) < 3


def test_the_limit_holds_when_the_count_of_bytes_is_lost(npu, cache):
    npu.kernels(a="aiv_only", b="aiv_only")
    npu.scons("a")
    limit = size_of(cache) * 11 // 10
    (cache / "v2/size").unlink()
    npu.scons("b", f"cache_size={limit}")
    assert size_of(cache) <= limit


def test_pruning_during_a_build_harms_nothing(npu, toolkit, cache):
    npu.kernels(a="aiv_only", b="mix_aic_1_2")
    toolkit.faults({"match": [" -c "], "run_after": [sys.executable, "-m", "scons_ascend.cli.main", "cache", "clear"]})
    assert "warning" not in npu.scons("-j2", "cache_size=20k").err
    assert 0 < size_of(cache) <= 20 << 10
    toolkit.faults()
    outputs = npu.outputs()
    afresh(npu)
    assert npu.outputs() == outputs


def test_the_command_counts_verifies_and_clears_only_its_own_files(npu, cache):
    assert npu.cli("cache", "stats", "--json").json == {"folder": str(cache), "entries": 0, "size": 0, "limit": 5 << 30}
    npu.kernels(k="aiv_only")
    npu.scons()
    ours = files_in(cache)
    stats = npu.cli("cache", "stats", "--json").json
    assert (stats["entries"], stats["size"]) == (2, size_of(cache))
    assert npu.cli("cache", "prune", "--json").json["removed"] == 0
    ours[0].write_bytes(ours[0].read_bytes()[:-1])
    report = npu.cli("cache", "verify", "--json", fails=True).json
    assert (report["checked"], report["damaged"], ours[0].exists()) == (3, 1, False)
    assert "damaged and removed  0" in npu.cli("cache", "verify").out
    ours[1].write_bytes(b"")
    os.utime(ours[2], (1, 1))
    theirs = [npu.write(folder / "notes", "mine") for folder in (cache, cache / "v2", ours[1].parent)]
    npu.cli("cache", "clear")
    assert [path.exists() for path in (*ours, *theirs)] == [False] * 3 + [True] * 3


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9] + b"different"], ids=["empty", "altered"])
def test_damaged_entries_are_noticed_and_replaced(npu, cache, damage):
    npu.kernels(k="aiv_only")
    npu.scons()
    outputs = npu.outputs()
    for is_shared in (False, True):
        chosen = [file for file in files_in(cache) if (file.parent.name == "shared") == is_shared]
        for file in chosen:
            file.write_bytes(damage(file.read_bytes()))
        run = afresh(npu, "explain=1")
        assert (run.compiled, npu.outputs()) == (["k (vec)"], outputs)
        assert "not from the cache: its entry is damaged" in run.out
    assert executed(afresh(npu)) == []


#: Python that makes the calls which change the cache fail as a file system would. Permission bits do not bind root.
REFUSING = """
import errno, os, sys
def refuse(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    changes = event in ("os.mkdir", "os.rename", "os.remove", "os.utime") and not os.path.isdir(str(arguments[0]))
    if (writes or changes) and str(arguments[0]).startswith(os.environ["SCONS_ASCEND_CACHE_DIR"]):
        raise OSError(errno.{0}, os.strerror(errno.{0}))
sys.addaudithook(refuse)
env.AscendProject("ascend.yaml")
"""
FAULTS = {
    "read-only": ('mount --bind "$C" "$C" && mount -o remount,bind,ro "$C"', "EROFS", "Read-only file system"),
    "full": (
        'cp -a "$C" "$C.copy" && mount -t tmpfs -o size=256k none "$C" && cp -a "$C.copy/." "$C" && '
        '{ cat /dev/zero > "$C/filler" 2> "$C.log" || true; }',
        "ENOSPC",
        "No space left on device",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_cache_that_cannot_be_written_costs_one_warning_and_still_serves(npu, cache, fault):
    """The fault is a real mount that only the build sees. Where a container allows none, its errors are injected."""
    mounting, code, message = FAULTS[fault]
    npu.kernels(a="aiv_only", b="mix_aic_1_2")
    npu.scons("a")
    shutil.rmtree(npu / "build")
    private = ("unshare", "--map-root-user", "--mount", "sh", "-c")
    if shutil.which("unshare") and npu.command(*private, mounting, C=cache, fails=None).status == 0:
        shutil.rmtree(f"{cache}.copy", ignore_errors=True)
        run = npu.command(*private, f'{mounting} && exec "$@"', "sh", sys.executable, "-m", "SCons", "-j2", C=cache)
    else:
        npu.sconstruct(REFUSING.format(code))
        run = npu.scons("-j2")
    assert run.compiled == ["b (cube)", "b (vec)"]
    assert run.err.count("warning") == 1
    assert f"cannot write to the cache in {cache}: {message}" in run.err


@pytest.mark.parametrize("folder", ["k.cpp", "k.cpp/cache", "unmounted"])
def test_a_missing_cache_costs_one_warning(npu, folder):
    npu.kernels(k="mix_aic_1_2")
    (npu / "unmounted").symlink_to("no/such/folder")
    run = npu.scons(f"cache_dir={folder}")
    assert (run.err.count("warning: cannot write to the cache"), run.linked) == (1, ["k.o"])


def test_force_compiles_what_is_up_to_date_and_no_cache_means_disable(npu):
    npu.kernels(k="mix_aic_1_2", other="aiv_only")
    npu.scons()
    assert npu.scons("cache=force", "k").compiled == ["k (cube)", "k (vec)"]
    assert npu.scons().steps == []
    assert len(afresh(npu, "--no-cache").compiled) == 3
