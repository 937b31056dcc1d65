"""Setting up a project for a build tool, timing its builds, and printing the figures."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Hashable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import build_files
import projects

SCONS = [sys.executable, "-m", "SCons", "-Q"]
CLI = [sys.executable, "-m", "scons_ascend.cli.main"]

SCONS_ASCEND = "scons-ascend"
#: Another checkout of scons-ascend.
BASELINE = "baseline"
NINJA = "Ninja"
NINJA_CCACHE = "Ninja + ccache"
CMAKE = "CMake + Ninja"
PLAIN_SCONS = "plain SCons"

Name = TypeVar("Name", bound=Hashable)


class Sample(NamedTuple):
    """What one command used, together with its child processes."""

    cpu_seconds: float
    wall_seconds: float
    #: What the command printed.
    text: str = ""


class ToolProject(NamedTuple):
    """A folder that is ready for one tool to build."""

    root: Path
    command: list[str]
    environment: dict[str, str]

    def build(self, *arguments: str) -> Sample:
        return measure([*self.command, *arguments], self.root, self.environment)

    def peak_megabytes(self) -> float:
        """Build under GNU time. Linux would count the memory of this large process toward a child of its own."""
        sample = measure(["time", "--format=%M", *self.command], self.root, self.environment)
        return int(sample.text.splitlines()[-1]) / 1024


class WorkFolder:
    """The folder that holds the toolkit, the caches and the projects of one run."""

    def __init__(self, folder: Path, baseline_checkout: Path | None = None) -> None:
        self.path = folder
        self.toolkit = folder / "cann"
        self._cache = folder / "cache"
        self._baseline_checkout = baseline_checkout
        if not self.toolkit.exists():
            projects.make_toolkit(self.toolkit)
        self.environment = {
            **os.environ,
            "PYTHONPATH": str(projects.HERE.parent / "site_scons"),
            "ASCEND_HOME_PATH": str(self.toolkit),
            "SCONS_ASCEND_CACHE_DIR": str(self._cache),
            "CCACHE_DIR": str(folder / "ccache"),
            "CCACHE_DEPEND": "1",
        }
        # Without bytecode files, Python would compile the package again in every run.
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def empty_cache(self) -> None:
        """Remove the local cache of scons-ascend."""
        shutil.rmtree(self._cache, ignore_errors=True)

    def new_project(self, tool: str, durations: Sequence[int]) -> ToolProject:
        """Write a project with one kernel for each duration. It replaces the tool's last project of that size."""
        root = self.path / f"{tool.replace(' ', '')}-{len(durations)}"
        shutil.rmtree(root, ignore_errors=True)
        projects.make_project(root, durations)
        project = ToolProject(root=root, command=SCONS, environment=self.environment)
        if tool == SCONS_ASCEND:
            return project
        if tool == BASELINE:
            return project._replace(environment=self._baseline_environment())

        dry_run = project.build("-n", "verbose=1")
        steps = build_files.read_steps(root, dry_run.text)
        if tool == PLAIN_SCONS:
            build_files.write_plain_scons(root, steps)
            return project._replace(command=[*SCONS, "-j2"])
        if tool == CMAKE:
            build_files.write_cmake(root, steps)
            measure(["cmake", "-G", "Ninja", "."], root, self.environment)
        else:
            build_files.write_ninja(root, steps, ccache=tool == NINJA_CCACHE)
        return project._replace(command=["ninja"])

    def _baseline_environment(self) -> dict[str, str]:
        assert self._baseline_checkout
        return {
            **self.environment,
            "PYTHONPATH": str(self._baseline_checkout / "site_scons"),
            "SCONS_ASCEND_CACHE_DIR": str(self.path / "baseline-cache"),
        }


def measure(argv: Sequence[str], folder: Path, environment: Mapping[str, str]) -> Sample:
    """Run a command. If it fails, the benchmark ends."""
    started = time.monotonic()
    process = subprocess.Popen(argv, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert process.stdout
    text = process.stdout.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{argv} failed in {folder}:\n{text[-2000:]}")
    return Sample(
        cpu_seconds=usage.ru_utime + usage.ru_stime,
        wall_seconds=time.monotonic() - started,
        text=text,
    )


def medians(builds: Mapping[Name, Callable[[], Sample]], rounds: int) -> dict[Name, Sample]:
    """Run each build once in each round. They take turns, so that a busy moment slows all of them alike."""
    samples: dict[Name, list[Sample]] = {name: [] for name in builds}
    for _ in range(rounds):
        for name, build in builds.items():
            samples[name].append(build())
    return {name: _median_of(samples[name]) for name in builds}


def _median_of(samples: list[Sample]) -> Sample:
    return Sample(
        cpu_seconds=statistics.median(sample.cpu_seconds for sample in samples),
        wall_seconds=statistics.median(sample.wall_seconds for sample in samples),
    )


def print_table(title: str, columns: list[str], rows: list[list[str]]) -> None:
    """Print a table in Markdown."""
    print(f"\n{title}\n")
    rule = ["---" for _ in columns]
    for cells in (columns, rule, *rows):
        print(f"| {' | '.join(cells)} |", flush=True)
