"""Measure remote execution against buildbox-casd on loopback, and print the tables of docs/remote.md.

Needs gcc, bubblewrap and the extra [test]. Compiles only sleep, so one machine can stand for 16 remote slots.
"""

import argparse
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import projects
from run import US, Bench, table

sys.path[:0] = [str(projects.HERE.parent / folder) for folder in ("site_scons", "tests")]
from remote_server import Casd  # noqa: E402

SLOTS = 16


def build(bench, durations, *words, remote=False, warm=False):
    """Build a fresh checkout with an empty local cache. The server is new too, and ``warm`` fills it first."""

    def checkout(*more):
        shutil.rmtree(bench.top / "cache", ignore_errors=True)
        root, command = bench.project(US, durations)
        return bench.run(root, *command, *words, *more)

    if not remote:
        return checkout()
    with tempfile.TemporaryDirectory(dir=bench.top) as folder:
        toolkit = bench.top / "cann"
        with closing(Casd(Path(folder, "server"), {toolkit: toolkit}, SLOTS)) as server:
            for _ in range(1 + warm):
                sample = checkout(f"remote={server.url}")
    executed = 0 if warm else compiles_of(durations)
    if f"remote: {executed} executed" not in sample.text or "warning" in sample.text:
        sys.exit(f"the server did not do its part:\n{sample.text[-2000:]}")
    return sample


def compiles_of(durations):
    return len(durations) + len(durations) // 2


def overhead(bench, kernels=40):
    durations = [0] * kernels
    count = compiles_of(durations)
    found = bench.medians(
        {
            "local": lambda: build(bench, durations, "-j1"),
            "executed remotely": lambda: build(bench, durations, "-j1", remote=True),
            "from the server's cache": lambda: build(bench, durations, "-j1", remote=True, warm=True),
        }
    )
    local = found["local"]
    rows = [
        [
            name,
            f"{s.wall:.2f}",
            *(f"{(a - b) / count * 1000:.0f}" for a, b in ((s.wall, local.wall), (s.cpu, local.cpu))),
        ]
        for name, s in found.items()
    ]
    head = ["Steps are", "Wall seconds", "Extra wall ms a compile", "Extra client CPU ms a compile"]
    table(f"Overhead: {count} compiles that take no time, with {kernels} links, -j1", head, rows)


def speed_up(bench, kernels=43, milliseconds=5000):
    durations = [milliseconds] * kernels
    found = bench.medians(
        {
            "2 local": lambda: build(bench, durations, "-j2"),
            f"{SLOTS} remote": lambda: build(bench, durations, f"remote_jobs={SLOTS}", remote=True),
        }
    )
    rows = [[name, f"{s.wall:.1f}", f"{found['2 local'].wall / s.wall:.2f}×"] for name, s in found.items()]
    title = f"Speed-up: {compiles_of(durations)} compiles that sleep for {milliseconds / 1000:g} s"
    table(title, ["Slots", "Wall seconds", "Speed-up"], rows)


def main():
    cases = {"overhead": overhead, "speed-up": speed_up}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(cases)} (default: all)")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-") as temporary:
        bench = Bench(Path(temporary).resolve(), arguments.rounds)
        for name in arguments.cases or cases:
            cases[name](bench)


if __name__ == "__main__":
    main()
