"""Timing the commands that answer questions about a project which has been built."""

from collections.abc import Callable
from functools import partial

import projects
from incremental import edit_and_build
from measuring import CLI, SCONS, SCONS_ASCEND, Sample, WorkFolder, measure, medians, print_table

_NO_OP = "scons"
_COMMANDS = {
    _NO_OP: SCONS,
    "scons plan": [*SCONS, "plan"],
    "scons-ascend affected FILE": [*CLI, "affected", projects.PROJECT_HEADERS[0]],
    "scons-ascend why TARGET FILE": [*CLI, "why", "k1", projects.PROJECT_HEADERS[0]],
    "scons-ascend graph": [*CLI, "graph"],
    "scons-ascend report": [*CLI, "report"],
}


def questions(work: WorkFolder, rounds: int, size: int = 1000) -> None:
    project = work.new_project(SCONS_ASCEND, [0] * size)
    project.build()
    first_plan = project.build("plan")
    runs: dict[str, Callable[[], Sample]] = {}
    for name, argv in _COMMANDS.items():
        runs[name] = partial(measure, argv, project.root, project.environment)
    found = medians(runs, rounds)
    found["scons plan, the first in a build folder"] = first_plan

    def ask_after_edit(name: str) -> Sample:
        edit_and_build(project)
        return runs[name]()

    asked = ("scons plan", "scons-ascend affected FILE")
    found |= medians({f"{name}, after an edit and its build": partial(ask_after_edit, name) for name in asked}, rounds)

    # These come last, because every later build keeps the editor's files current.
    found["scons ide, the first"] = project.build("ide")
    found |= medians({"scons ide": partial(project.build, "ide")}, rounds)

    rows = []
    for name, sample in found.items():
        no_ops = sample.cpu_seconds / found[_NO_OP].cpu_seconds
        rows.append([name, f"{sample.cpu_seconds:.2f}", f"{no_ops:.1f}"])
    print_table(f"Questions after a build: {size:,} kernels", ["Command", "CPU seconds", "No-ops"], rows)
