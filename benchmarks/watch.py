"""Timing how soon the compiler starts after a save, under scons-ascend watch."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import IO

import projects
from measuring import SCONS_ASCEND, WorkFolder, print_table

KERNELS = 1_000
#: A person takes longer than this between two saves. The next build's process does its imports meanwhile.
SECONDS_BETWEEN_SAVES = 1


def watch(work: WorkFolder, rounds: int) -> None:
    project = work.new_project(SCONS_ASCEND, [0] * KERNELS)
    project.build()
    starts = work.path / "compiler-starts"
    command = [sys.executable, "-m", "scons_ascend.cli.main", "watch"]
    environment = {**project.environment, "BENCHMARK_STARTS": str(starts)}
    with subprocess.Popen(command, cwd=project.root, env=environment, stdout=subprocess.PIPE, text=True) as watcher:
        assert watcher.stdout
        try:
            _wait_for_build(watcher.stdout)
            delays = [_save_and_time(project.root, starts, watcher.stdout) for _ in range(rounds)]
        finally:
            watcher.terminate()
    row = [f"{KERNELS:,}", f"{statistics.median(delays):.3f}", f"{max(delays):.3f}"]
    print_table("Wall seconds from a save to the start of the compiler", ["Kernels", "Median", "Longest"], [row])


def _save_and_time(root: Path, starts: Path, output: IO[str]) -> float:
    time.sleep(SECONDS_BETWEEN_SAVES)
    starts.write_text("")
    # The number is new each time, so that no cache has seen the source.
    source = projects.source_of("k1", edit=time.time_ns())
    saved_at = time.monotonic()
    projects.write(root / "kernels/k1/k1.cpp", source)
    _wait_for_build(output)
    return min(map(float, starts.read_text().split())) - saved_at


def _wait_for_build(output: IO[str]) -> None:
    for line in output:
        if line.startswith("watch: the build succeeded"):
            return
        if line.startswith("watch: the build FAILED"):
            break
    sys.exit("the build under 'scons-ascend watch' failed")
