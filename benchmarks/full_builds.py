"""Timing builds in which every kernel is compiled, or is taken from a cache."""

import statistics
from functools import partial

import projects
from measuring import NINJA, NINJA_CCACHE, SCONS_ASCEND, Sample, ToolProject, WorkFolder, measure, medians, print_table


def clean(work: WorkFolder, rounds: int, size: int = 100, jobs: int = 4) -> None:
    """Build a new project with an empty cache."""

    def build(tool: str) -> Sample:
        work.empty_cache()
        return work.new_project(tool, [500] * size).build(f"-j{jobs}")

    found = medians({tool: partial(build, tool) for tool in (SCONS_ASCEND, NINJA)}, rounds)
    title = f"Clean build: {size} kernels, compiles of 0.5 s, -j{jobs}"
    print_table(title, ["Tool", "Wall seconds", "Ratio"], _ratio_rows(found, found[NINJA].wall_seconds))


def overhead(work: WorkFolder, rounds: int, size: int = 1000) -> None:
    """Measure the CPU time of the SCons process itself in a clean build. Its links and its planning count too."""
    durations = [0] * size
    print_own_time = "import atexit, time\natexit.register(lambda: print(time.process_time()))\n"
    rows = []
    for jobs in (2, 32):
        seconds = []
        for _ in range(rounds):
            work.empty_cache()
            project = work.new_project(SCONS_ASCEND, durations)
            projects.write(project.root / "SConstruct", projects.SCONSTRUCT + print_own_time)
            seconds.append(float(project.build(f"-j{jobs}").text.splitlines()[-1]))
        per_compile = statistics.median(seconds) / len(projects.compile_durations(durations))
        rows.append([str(jobs), f"{per_compile * 1000:.1f}"])
    print_table(f"Our own CPU time in a clean build: {size:,} kernels", ["Jobs", "Milliseconds a compile"], rows)


def uneven(work: WorkFolder, rounds: int, size: int = 60, jobs: int = 4) -> None:
    """Rebuild a project that has two slow kernels. An earlier build has shown the tools which they are."""
    durations = [300] * size
    durations[size // 2] = 12_000
    durations[size - 2] = 12_000
    compiles = projects.compile_durations(durations)
    # No order of the compiles can finish sooner than this.
    bound = max(max(compiles), sum(compiles) / jobs) / 1000

    builds = {}
    for tool in (SCONS_ASCEND, NINJA):
        project = work.new_project(tool, durations)
        project.build("-j16")
        builds[tool] = partial(_edit_all_and_build, project, jobs)
    found = medians(builds, rounds)
    title = f"Durations known: two compiles of 12 s among 0.3 s ones, -j{jobs}; the bound is {bound:.2f} s"
    print_table(title, ["Tool", "Wall seconds", "Ratio to the bound"], _ratio_rows(found, bound))


def _edit_all_and_build(project: ToolProject, jobs: int) -> Sample:
    header = project.root / projects.PROJECT_HEADERS[0]
    for path in (header, *project.root.glob("kernels/*/*.cpp")):
        path.write_text(f"{path.read_text()}//\n")
    return project.build(f"-j{jobs}")


def _ratio_rows(found: dict[str, Sample], reference_seconds: float) -> list[list[str]]:
    rows = []
    for tool, sample in found.items():
        ratio = sample.wall_seconds / reference_seconds
        rows.append([tool, f"{sample.wall_seconds:.2f}", f"{ratio:.3f}"])
    return rows


def warm(work: WorkFolder, rounds: int, size: int = 1000) -> None:
    """Build a new project whose compiles are all in the cache."""

    def build(tool: str) -> Sample:
        return work.new_project(tool, [0] * size).build("-j2")

    def ccache(option: str) -> str:
        return measure(["ccache", option], work.path, work.environment).text

    tools = (SCONS_ASCEND, NINJA_CCACHE)
    # The first builds fill the caches.
    for tool in tools:
        build(tool)
    assert "ascend: 0 compiled" in build(SCONS_ASCEND).text
    ccache("--zero-stats")
    found = medians({tool: partial(build, tool) for tool in tools}, rounds)
    assert "cache_miss\t0\n" in ccache("--print-stats")

    rows = []
    for tool, sample in found.items():
        rows.append([tool, f"{sample.wall_seconds:.2f}", f"{sample.cpu_seconds:.2f}"])
    title = f"Fresh clone, warm cache: {size:,} kernels, -j2"
    print_table(title, ["Tool", "Wall seconds", "CPU seconds"], rows)
