"""Measure scons-ascend beside other build tools, and print the tables of docs/performance.md.

Needs gcc, ninja, cmake and ccache. Tools take turns in each round, and a figure is the median of the rounds.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import projects

SCONS = [sys.executable, "-m", "SCons", "-Q"]
US = "scons-ascend"
#: The largest project that each tool is given. Beyond it, one run takes minutes.
LARGEST = {US: 10_000, "Ninja": 10_000, "CMake + Ninja": 1_000, "plain SCons": 100}
edits = itertools.count(1)


class Sample(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    text: str = ""


class Bench:
    def __init__(self, top, rounds):
        self.top = top
        self.rounds = rounds
        if not (top / "cann").exists():
            projects.make_toolkit(top / "cann")
        self.environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
        self.environment |= {
            "PYTHONPATH": str(projects.HERE.parent / "site_scons"),
            "ASCEND_HOME_PATH": str(top / "cann"),
            "SCONS_ASCEND_CACHE_DIR": str(top / "cache"),
            "CCACHE_DIR": str(top / "ccache"),
            "CCACHE_DEPEND": "1",
        }

    def run(self, folder, *argv):
        """CPU time and peak memory cover the children too."""
        started = time.monotonic()
        process = subprocess.Popen(
            argv, cwd=folder, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        text = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{argv} failed in {folder}:\n{text[-2000:]}")
        return Sample(usage.ru_utime + usage.ru_stime, time.monotonic() - started, usage.ru_maxrss / 1024, text)

    def project(self, tool, durations):
        """Write a fresh project for a tool. Return its folder and the command that builds it."""
        root = self.top / f"{tool.replace(' ', '')}-{len(durations)}"
        shutil.rmtree(root, ignore_errors=True)
        projects.make_project(root, durations)
        if tool == US:
            return root, SCONS
        steps = projects.steps_of(root, self.run(root, *SCONS, "-n", "verbose=1").text)
        if tool == "plain SCons":
            projects.write_plain_scons(root, steps)
            return root, [*SCONS, "-j2"]
        if tool == "CMake + Ninja":
            projects.write_cmake(root, steps)
            self.run(root, "cmake", "-G", "Ninja", ".")
        else:
            projects.write_ninja(root, steps, ["ccache"] if "ccache" in tool else ())
        return root, ["ninja"]

    def medians(self, cases):
        """Run each case once a round, in turn."""
        samples = {name: [] for name in cases}
        for _ in range(self.rounds):
            for name, case in cases.items():
                samples[name].append(case())
        return {
            name: Sample(*(statistics.median(s[i] for s in taken) for i in range(3))) for name, taken in samples.items()
        }


def table(title, head, rows):
    print(f"\n{title}\n\n| {' | '.join(head)} |\n|{'---|' * len(head)}")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", flush=True)


def incremental(bench, sizes):
    rows = []
    projects.write(bench.top / "empty/SConstruct", "")
    for size in sizes:
        built = {tool: bench.project(tool, [0] * size) for tool, largest in LARGEST.items() if size <= largest}
        cases = {("empty scons", "no-op"): lambda: bench.run(bench.top / "empty", *SCONS)}
        for tool, (root, command) in built.items():
            # Plain SCons learns its dependencies one run late.
            for _ in range(3):
                bench.run(root, *command)

            def edit(root=root, command=command):
                projects.write(root / "kernels/k1/k1.cpp", projects.source_of("k1", edit=next(edits)))
                return bench.run(root, *command)

            cases[tool, "no-op"] = lambda root=root, command=command: bench.run(root, *command)
            cases[tool, "edit"] = edit
        found = bench.medians(cases)
        rows.append([f"{size:,}", "empty `scons`", f"{found['empty scons', 'no-op'].cpu:.3f}", "", ""])
        for tool in built:
            cells = [
                f"{found[tool, c].cpu:.3f} ({found[tool, c].cpu / found['Ninja', c].cpu:.1f}×)"
                for c in ("no-op", "edit")
            ]
            rows.append([f"{size:,}", tool, *cells, f"{max(found[tool, c].megabytes for c in ('no-op', 'edit')):.0f}"])
    table("CPU seconds, and the ratio to Ninja", ["Kernels", "Tool", "No-op", "One-file edit", "Peak MB"], rows)


def from_scratch(bench, tool, durations, *words):
    root, command = bench.project(tool, durations)
    return bench.run(root, *command, *words)


def clean(bench, size=100, jobs=4):
    def ours():
        shutil.rmtree(bench.top / "cache", ignore_errors=True)
        return from_scratch(bench, US, [500] * size, f"-j{jobs}")

    found = bench.medians({US: ours, "Ninja": lambda: from_scratch(bench, "Ninja", [500] * size, f"-j{jobs}")})
    rows = [[tool, f"{s.wall:.2f}", f"{s.wall / found['Ninja'].wall:.3f}"] for tool, s in found.items()]
    table(f"Clean build: {size} kernels, compiles of 0.5 s, -j{jobs}", ["Tool", "Wall seconds", "Ratio"], rows)


def uneven(bench, size=60, jobs=4):
    durations = [12_000 if n in (size // 2, size - 2) else 300 for n in range(size)]
    work = sum(milliseconds * (1 + n % 2) for n, milliseconds in enumerate(durations)) / 1000
    bound = max(max(durations) / 1000, work / jobs)
    cases = {}
    for tool in (US, "Ninja"):
        root, command = bench.project(tool, durations)
        bench.run(root, *command, "-j16")

        def rebuild(root=root, command=command):
            projects.write(root / projects.PROJECT_HEADERS[0], f"// {next(edits)}\n")
            for source in root.glob("kernels/*/*.cpp"):
                source.write_text(f"{source.read_text()}//\n")
            return bench.run(root, *command, f"-j{jobs}")

        cases[tool] = rebuild
    rows = [[tool, f"{s.wall:.2f}", f"{s.wall / bound:.3f}"] for tool, s in bench.medians(cases).items()]
    title = f"Durations known: two compiles of 12 s among 0.3 s ones, -j{jobs}; the bound is {bound:.2f} s"
    table(title, ["Tool", "Wall seconds", "Ratio to the bound"], rows)


def warm(bench, size=1000):
    def clone(tool):
        return from_scratch(bench, tool, [0] * size, "-j2")

    tools = (US, "Ninja + ccache")
    for tool in tools:
        clone(tool)
    assert "ascend: 0 compiled" in clone(US).text
    bench.run(bench.top, "ccache", "--zero-stats")
    found = bench.medians({tool: lambda tool=tool: clone(tool) for tool in tools})
    assert "cache_miss\t0\n" in bench.run(bench.top, "ccache", "--print-stats").text
    rows = [[tool, f"{s.wall:.2f}", f"{s.cpu:.2f}"] for tool, s in found.items()]
    table(f"Fresh clone, warm cache: {size:,} kernels, -j2", ["Tool", "Wall seconds", "CPU seconds"], rows)


def main():
    cases = {"incremental": incremental, "clean": clean, "uneven": uneven, "warm": warm}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(cases)} (default: all)")
    parser.add_argument("--sizes", default="100,1000,10000", help="kernels in the incremental case")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="bench-") as temporary:
        bench = Bench((arguments.keep or Path(temporary)).resolve(), arguments.rounds)
        for name in arguments.cases or cases:
            sizes = [[int(size) for size in arguments.sizes.split(",")]] if name == "incremental" else []
            cases[name](bench, *sizes)


if __name__ == "__main__":
    main()
