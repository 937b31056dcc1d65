"""Damage in the build folder, builds that run at once, and builds that are killed.

SCONS_ASCEND_TEST_KILLS sets how many builds each way of killing hits. With -s, those tests print their counts.
"""

import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from harness import A2, Project, need

pytestmark = pytest.mark.slow

KILLS = int(os.environ.get("SCONS_ASCEND_TEST_KILLS", "2"))


def clean_outputs(project):
    shutil.rmtree(project / "clean", ignore_errors=True)
    project.scons("build_dir=clean", "cache=disable", "-j2")
    return project.outputs("clean")


def start(project, *words):
    """Start a build that leads a process group of its own."""
    # A test run in the background inherits an ignored SIGINT.
    return project.start(need("env"), "--default-signal=INT", sys.executable, "-m", "SCons", "-Q", *words)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)


def hold(toolkit, match, reached, release):
    """Make a compile stop, with its object written, until a file exists."""
    script = 'touch "$0"; for i in $(seq 3000); do test -e "$1" && break; sleep 0.02; done'
    toolkit.faults({"match": [" -c ", match], "run_after": [need("sh"), "-c", script, reached, release]})


def test_damaged_outputs_and_records_are_noticed(npu):
    npu.kernels(k="aiv_only")
    npu.scons()
    outputs = npu.outputs()
    (npu / A2 / "kernels/k.o").write_bytes(b"half")
    (npu / A2 / "kernels/k.json").unlink()
    run = npu.scons("explain=1", "cache=disable")
    assert (run.compiled, npu.outputs()) == ([], outputs)
    assert f"because {A2}/kernels/k.o was altered\n  because {A2}/kernels/k.json is missing" in run.out
    for file in (*(npu / A2).glob("obj/k/*.record"), npu / A2 / "obj/.state", npu / "build/.state/project"):
        file.write_bytes(file.read_bytes()[:-5])
    run = npu.scons("explain=1", "cache=disable")
    assert (run.compiled, run.out.count("because its record is damaged"), npu.outputs()) == (["k (vec)"], 2, outputs)
    assert npu.scons().steps == []


def test_eight_builds_share_an_empty_cache(npu, tmp_path):
    npu.kernels(a="aiv_only", b="mix_aic_1_2")
    checkouts = [Project(shutil.copytree(npu.root, tmp_path / f"copy {n}"), npu.environment) for n in range(9)]
    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda checkout: checkout.scons("-j2"), checkouts[:8]))
    assert [run.err for run in runs] == [""] * 8
    assert npu.cli("cache", "verify", "--json").json["entries"] == 5
    min((tmp_path / "cache").glob("v2/??/*/*")).write_bytes(b"")
    assert sum("(from cache)" in step for step in checkouts[8].scons().steps) == 4
    assert [checkout.outputs() for checkout in checkouts] == [clean_outputs(npu)] * 9


def test_a_second_build_in_one_folder_waits_for_the_first(npu, toolkit, tmp_path):
    npu.kernels(k="aiv_only")
    hold(toolkit, "k.cpp", tmp_path / "reached", tmp_path / "release")
    with start(npu, "cache=disable") as first:
        wait_for(tmp_path / "reached", first)
        with start(npu, "cache=disable") as second:
            line = second.stdout.readline()
            (tmp_path / "release").touch()
            assert "waiting for another build" in line
            assert "0 compiled, 0 from cache, 1 up to date" in second.stdout.read()
    assert (first.returncode, second.returncode) == (0, 0)
    assert npu.outputs() == clean_outputs(npu)


WAYS = {
    "kill scons": (os.kill, signal.SIGKILL),
    "kill its group": (os.killpg, signal.SIGKILL),
    "ctrl-c": (os.killpg, signal.SIGINT),
}


@pytest.mark.parametrize("way", WAYS)
def test_finished_compiles_outlive_a_kill_and_an_unfinished_one_does_not(npu, toolkit, tmp_path, way):
    send, number = WAYS[way]
    npu.kernels(done="aiv_only", held="aiv_only")
    hold(toolkit, "held.cpp", tmp_path / "reached", tmp_path / "release")
    with start(npu, "cache=disable", "-j2") as build:
        wait_for(tmp_path / "reached", build)
        wait_for(npu / A2 / "kernels/done.json", build)
        send(build.pid, number)
    assert build.returncode != 0
    toolkit.faults()
    run = npu.scons("cache=disable")
    (tmp_path / "release").touch()
    assert run.compiled == ["held (vec)"]
    assert npu.outputs() == clean_outputs(npu)


@pytest.mark.parametrize("way", WAYS)
def test_builds_killed_at_random_moments_end_equal_to_a_clean_one(npu, tmp_path, way):
    send, number = WAYS[way]
    random = Random(way)
    npu.environment["TMPDIR"] = str(tmp_path / "home")
    npu.kernels(a="aiv_only", b="mix_aic_1_2")
    npu.replace("ascend.yaml", "a.cpp,", "a.cpp, tiling_keys: [1, 2],")
    began = time.monotonic()
    npu.scons("-j2")
    span, value, killed = time.monotonic() - began, 1, 0
    while killed < KILLS:
        for name in "ab":
            npu.replace(f"{name}.cpp", f"= {value};", f"= {value + 1};")
        value += 1
        if random.random() < 0.3:
            shutil.rmtree(npu / "build")
        with start(npu, "-j2") as build:
            with suppress(subprocess.TimeoutExpired):
                build.wait(random.uniform(0.1, 1) * span)
            if build.returncode is None:
                send(build.pid, number)
            build.stdout.read()
        killed += build.returncode != 0
        span *= 1 if build.returncode else 0.9
        npu.scons("-j2")
        assert npu.outputs() == clean_outputs(npu)
    assert npu.scons().steps == []
    assert npu.cli("cache", "verify", "--json").json["damaged"] == 0
    print(f"{way}: {killed} killed of {value - 1} started")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_to_scons_alone_ends_what_its_steps_started(npu, tmp_path, number):
    npu.write("gen.sh", "sh -c 'touch started; sleep 60; touch outlived'\necho > \"$1/v.h\"\n")
    npu.write("ascend.yaml", 'generated: {g: {command: [sh, gen.sh, "{out}"], outputs: [v.h]}}\n')
    with start(npu) as build:
        wait_for(npu / "started", build)
        build.send_signal(number)
        build.stdout.read()
    assert build.returncode != 0
    assert not (npu / "outlived").exists()


def test_the_orphan_of_a_killed_build_does_not_write_into_the_next(npu):
    # The first run waits until the second has begun. The second gives it time to write.
    npu.write(
        "gen.sh",
        """
        if test -e started; then touch second; sleep 1; echo second >> "$1/v.h"; exit; fi
        touch started
        for i in $(seq 3000); do test -e second && break; sleep 0.02; done
        echo orphan >> "$1/v.h"
        """,
    )
    npu.write("ascend.yaml", 'generated: {g: {command: [sh, gen.sh, "{out}"], outputs: [v.h]}}\n')
    with start(npu) as build:
        wait_for(npu / "started", build)
        build.kill()
    npu.scons()
    assert (npu / A2 / "gen/g/v.h").read_text() == "second\n"


def test_a_server_that_a_finished_build_started_lives_on(npu):
    npu.write("gen.sh", 'test -e server || { sleep 60 > /dev/null 2>&1 & echo $! > server; }\necho > "$1/v.h"\n')
    npu.write("ascend.yaml", 'generated: {g: {command: [sh, gen.sh, "{out}"], outputs: [v.h]}}\n')
    npu.scons()
    server = int((npu / "server").read_text())
    npu.replace("gen.sh", "echo >", "echo 1 >")
    assert npu.scons().ran("generate") == ["g"]
    command_line = Path(f"/proc/{server}/cmdline").read_bytes()
    os.kill(server, signal.SIGKILL)
    assert command_line.startswith(b"sleep")
