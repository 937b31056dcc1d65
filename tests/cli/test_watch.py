"""scons-ascend watch, with real file events and real builds."""

import os
import random
import signal
import sys
import time
from contextlib import suppress

import pytest

from harness import kernel_source
from watcher import PATIENCE, Watcher

pytestmark = pytest.mark.slow


@pytest.fixture
def watch(toolkit):
    # The stand-in would make its log during the first build, in a folder that is watched.
    (toolkit.root / "calls.jsonl").touch()
    watchers = []

    def start(project, *words):
        watchers.append(Watcher(project, words))
        return watchers[-1]

    yield start
    for watcher in watchers:
        with suppress(ProcessLookupError):
            os.killpg(watcher.process.pid, signal.SIGKILL)
        watcher.process.wait()


def save(project, path, text):
    """Save as editors do, so that the file is never seen half written."""
    (project / path).parent.mkdir(parents=True, exist_ok=True)
    scratch = project.root.parent / "being-saved"
    scratch.write_text(text)
    scratch.replace(project / path)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def compiled(text):
    return sorted(line.split()[2] for line in text.splitlines() if line.split()[1:2] == ["compile"])


def test_each_kind_of_input_starts_one_build_and_nothing_else_does(npu, watch):
    npu.write("src/a.cpp", kernel_source("a", before='#include "../common/a.h"'))
    npu.write("common/a.h", "")
    npu.write("b.cpp", kernel_source("b"))
    npu.write("helper.py", "SIZE = 1\n")
    npu.manifest('kernels:\n  a: {sources: "src/*.cpp", type: aiv_only}\n')
    npu.write("SConscript", 'Import("env")\n')
    npu.sconstruct('import helper\nenv.AscendProject("ascend.yaml")\nSConscript("SConscript", exports="env")\n')
    watcher = watch(npu, "-j2")
    assert compiled(watcher.next_build()) == ["a"]

    npu.write("src/.a.cpp.swp", "")
    npu.write("common/a.h~", "")
    time.sleep(0.3)
    script = (
        'Import("env")\nimport helper\nenv.AscendKernel("b", "b.cpp", type="aiv_only", defines={"N": helper.SIZE})\n'
    )
    for path, text, said, targets in [
        ("common/a.h", "#define A 1\n", "common/a.h", ["a"]),
        ("src/more.cpp", kernel_source("more"), "the files in src/", ["a"]),
        ("ascend.yaml", "kernels:\n  a: {sources: src/a.cpp, type: aic_only}\n", "ascend.yaml", ["a"]),
        ("SConscript", script, "SConscript", ["b"]),
        ("helper.py", "SIZE = 22\n", "helper.py", ["b"]),
    ]:
        save(npu, path, text)
        build = watcher.next_build()
        assert build.startswith(f"watch: {said} changed\n")
        assert compiled(build) == targets


def test_it_outlives_failures_and_notices_their_repair(npu, watch):
    npu.kernels(a="aiv_only")
    good_script = (npu / "SConstruct").read_text()
    npu.write("SConstruct", "this is no Python")
    npu.write("deep/new.h", "#error not yet\n")
    watcher = watch(npu)
    assert "FAILED" in watcher.next_build()
    save(npu, "SConstruct", good_script)
    assert "succeeded" in watcher.next_build()

    # No compile has ever succeeded with this header.
    save(npu, "a.cpp", kernel_source("a", before='#include "deep/new.h"'))
    build = watcher.next_build()
    assert "not yet" in build and "FAILED" in build
    save(npu, "deep/new.h", "")
    build = watcher.next_build()
    assert build.startswith("watch: deep/new.h changed\n") and "succeeded" in build


def test_a_change_during_a_build_is_not_lost(npu, watch):
    """The first build is the hard case, as nothing is watched before it ends."""
    npu.kernels(a="aiv_only")
    edited = kernel_source("a", body="x[0] = 2;")
    npu.sconstruct(f"""
        from pathlib import Path
        kernel = env.AscendProject("ascend.yaml")
        def edit(target, source, env):
            if Path("a.cpp").read_text() != {edited!r}:
                Path("a.cpp").write_text({edited!r})
        env.AlwaysBuild(env.Alias("edit", kernel, edit))
    """)
    watcher = watch(npu, "edit")
    assert compiled(watcher.next_build()) == ["a"]
    build = watcher.next_build()
    assert build.startswith("watch: a.cpp changed\n")
    assert compiled(build) == ["a"]


def test_stock_builders_and_links_are_watched_and_a_builds_own_writes_are_not(npu, watch, tmp_path):
    outside = tmp_path / "outside/real.h"
    outside.parent.mkdir()
    outside.write_text("")
    npu.write("a.cpp", kernel_source("a", before='#include "config.h"\n#include "link.h"'))
    npu.manifest("kernels:\n  a: {sources: a.cpp, type: aiv_only}\n")
    (npu / "link.h").symlink_to(outside)
    npu.write("notes/in.txt", "one")
    npu.write("config.h", "")
    npu.sconstruct("""
        open("config.h", "w").write("#define ALWAYS_WRITTEN 1\\n")
        env.AscendProject("ascend.yaml")
        env.AlwaysBuild(env.Command("build/out.txt", "notes/in.txt", Copy("$TARGET", "$SOURCE")))
    """)
    watcher = watch(npu)
    watcher.next_build()
    time.sleep(0.3)
    save(npu, "notes/in.txt", "two")
    assert watcher.next_build().startswith("watch: notes/in.txt changed\n")
    assert (npu / "build/out.txt").read_text() == "two"
    outside.write_text("#define B 2\n")
    build = watcher.next_build()
    assert build.startswith("watch: link.h changed\n")
    assert compiled(build) == ["a"]


def test_the_last_of_many_quick_edits_is_built(npu, watch):
    chance = random.Random(1)
    npu.write("a.cpp", kernel_source("a", body="x[0] = A + B;", before='#include "a.h"\n#include "sub/b.h"'))
    npu.manifest("kernels:\n  a: {sources: a.cpp, type: aiv_only}\n")
    headers = {"a.h": "A", "sub/b.h": "B"}
    for path, name in headers.items():
        npu.write(path, f"#define {name} 0\n")
    watch(npu)
    for _ in range(20):
        time.sleep(chance.uniform(0, 0.2))
        path, name = chance.choice(list(headers.items()))
        # Few values, so that edits are often undone.
        npu.write(path, f"#define {name} {chance.choice(['1', '2', 'broken'])}\n")
    for path, name in headers.items():
        npu.write(path, f"#define {name} 1\n")
    wait_until(lambda: npu.scons("-q", "a", fails=None).status == 0)


@pytest.mark.parametrize("is_building", [True, False])
@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM"])
def test_no_child_outlives_it(npu, watch, ending, is_building):
    npu.kernels(a="aiv_only")
    if is_building:
        npu.write("hang.sh", "touch ../begun; sleep 600")
        npu.manifest("generated:\n  g: {command: [sh, hang.sh], outputs: [g.h]}\n")
    watcher = watch(npu)
    if is_building:
        wait_until((npu.root.parent / "begun").exists)
    else:
        watcher.next_build()
        wait_until(lambda: len(watcher.members()) == 2)

    if ending == "Ctrl-C":
        os.killpg(watcher.process.pid, signal.SIGINT)
    else:
        watcher.process.terminate()
    assert watcher.process.wait(PATIENCE) == 130
    assert watcher.members() == []
    assert "Traceback" not in watcher.next_build()


SIGNALLED_WHILE_STARTING = """
import os, signal, subprocess, sys
from scons_ascend.cli.main import main

children = []

class SignalledPopen(subprocess.Popen):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        children.append(self)
        os.kill(os.getpid(), signal.Signals[sys.argv[1]])

signal.signal(signal.SIGINT, signal.default_int_handler)
subprocess.Popen = SignalledPopen
print("status:", main(["watch"]))
print("has ended:", [child.returncode is not None for child in children])
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_no_child_outlives_a_signal_that_comes_while_it_is_started(npu, name):
    npu.kernels(a="aiv_only")
    run = npu.command(sys.executable, "-c", SIGNALLED_WHILE_STARTING, name)
    assert run.text.splitlines() == ["status: 130", "has ended: [True]"]


def test_a_rebuild_has_its_imports_done_and_never_runs_outdated_code(npu, watch):
    package = npu.use_copy_of_package()
    npu.kernels(a="aiv_only")
    npu.sconstruct("""
        import atexit, sys
        before = set(sys.modules)
        atexit.register(lambda: print("late:", [n for n in sys.modules if "scons_ascend" in n and n not in before]))
        print("version", scons_ascend.__version__)
        env.AscendProject("ascend.yaml")
    """)
    watcher = watch(npu)
    watcher.next_build()
    save(npu, "a.cpp", kernel_source("a", body="x[0] = 2;"))
    assert "late: []" in watcher.next_build()

    time.sleep(1)
    with open(package / "__init__.py", "a") as file:
        file.write('__version__ = "99"\n')
    save(npu, "a.cpp", kernel_source("a", body="x[0] = 3;"))
    assert "version 99" in watcher.next_build()
