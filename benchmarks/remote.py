"""Measure remote execution against buildbox-casd on loopback, and print the tables of docs/performance.md.

Needs gcc, bubblewrap and the extra [test]. Compiles only sleep, so one machine can stand for 16 remote slots.
"""

import argparse
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path

import projects
from measuring import SCONS_ASCEND, Sample, WorkFolder, medians, print_table

sys.path.insert(0, str(projects.HERE.parent / "site_scons"))
sys.path.insert(0, str(projects.HERE.parent / "tests/support"))
from remote_server import Casd

SLOTS = 16


def build(work: WorkFolder, durations: list[int], *arguments: str) -> Sample:
    """Build a new project with an empty local cache."""
    work.empty_cache()
    return work.new_project(SCONS_ASCEND, durations).build(*arguments)


def build_with_server(work: WorkFolder, durations: list[int], jobs: str, warm: bool = False) -> Sample:
    """Build with a new server. ``jobs`` is an argument of scons. With ``warm``, a build fills the cache first."""
    with tempfile.TemporaryDirectory(dir=work.path) as folder:
        mounts = {work.toolkit: work.toolkit}
        with closing(Casd(Path(folder, "server"), mounts, SLOTS)) as server:
            if warm:
                build(work, durations, jobs, f"remote={server.url}")
            sample = build(work, durations, jobs, f"remote={server.url}")

    expected = 0 if warm else len(projects.compile_durations(durations))
    if f"remote: {expected} executed" not in sample.text or "warning" in sample.text:
        sys.exit(f"the server did not do its part:\n{sample.text[-2000:]}")
    return sample


def overhead(work: WorkFolder, rounds: int, kernels: int = 40) -> None:
    durations = [0] * kernels
    compiles = len(projects.compile_durations(durations))
    builds = {
        "local": partial(build, work, durations, "-j1"),
        "executed remotely": partial(build_with_server, work, durations, "-j1"),
        "from the server's cache": partial(build_with_server, work, durations, "-j1", warm=True),
    }
    found = medians(builds, rounds)

    local = found["local"]
    rows = []
    for name, sample in found.items():
        extra_wall_ms = (sample.wall_seconds - local.wall_seconds) / compiles * 1000
        extra_cpu_ms = (sample.cpu_seconds - local.cpu_seconds) / compiles * 1000
        rows.append([name, f"{sample.wall_seconds:.2f}", f"{extra_wall_ms:.0f}", f"{extra_cpu_ms:.0f}"])
    columns = ["Steps are", "Wall seconds", "Extra wall ms a compile", "Extra client CPU ms a compile"]
    print_table(f"Overhead: {compiles} compiles that take no time, with {kernels} links, -j1", columns, rows)


def speed_up(work: WorkFolder, rounds: int, kernels: int = 43, milliseconds: int = 5000) -> None:
    durations = [milliseconds] * kernels
    compiles = len(projects.compile_durations(durations))
    builds = {
        "2 local": partial(build, work, durations, "-j2"),
        f"{SLOTS} remote": partial(build_with_server, work, durations, f"remote_jobs={SLOTS}"),
    }
    found = medians(builds, rounds)

    rows = []
    for name, sample in found.items():
        ratio = found["2 local"].wall_seconds / sample.wall_seconds
        rows.append([name, f"{sample.wall_seconds:.1f}", f"{ratio:.2f}×"])
    title = f"Speed-up: {compiles} compiles that sleep for {milliseconds / 1000:g} s"
    print_table(title, ["Slots", "Wall seconds", "Speed-up"], rows)


def main() -> None:
    cases = {"overhead": overhead, "speed-up": speed_up}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(cases), help=f"any of {', '.join(cases)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for name in arguments.cases:
        if name not in cases:
            parser.error(f"no case is called '{name}'; choose from {', '.join(cases)}")

    with tempfile.TemporaryDirectory(prefix="bench-") as temporary:
        work = WorkFolder(Path(temporary).resolve())
        for name in arguments.cases:
            cases[name](work, arguments.rounds)


if __name__ == "__main__":
    main()
