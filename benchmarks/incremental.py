"""Timing a build that has nothing to do, and a build after one file was edited."""

import itertools
from collections.abc import Callable
from functools import partial

import projects
from measuring import NINJA, SCONS, Sample, ToolProject, WorkFolder, medians, print_table

_EMPTY_SCONS = "empty `scons`"
_NO_OP = "no-op"
_EDIT = "edit"
#: Each edit writes a new number, so that no cache has seen the source.
_edit_numbers = itertools.count(1)


def incremental(work: WorkFolder, rounds: int, tools_by_size: dict[int, list[str]]) -> None:
    rows = []
    for size, tools in tools_by_size.items():
        built = {tool: _built_project(work, tool, size) for tool in tools}
        found = medians(_builds_to_time(work, built), rounds)
        empty = found[_EMPTY_SCONS, _NO_OP]
        rows.append([f"{size:,}", _EMPTY_SCONS, f"{empty.cpu_seconds:.3f}", "", ""])
        for tool in tools:
            no_op = _cpu_cell(found[tool, _NO_OP], ninja=found.get((NINJA, _NO_OP)))
            edit = _cpu_cell(found[tool, _EDIT], ninja=found.get((NINJA, _EDIT)))
            _edit(built[tool])
            megabytes = built[tool].peak_megabytes()
            rows.append([f"{size:,}", tool, no_op, edit, f"{megabytes:.0f}"])
    columns = ["Kernels", "Tool", "No-op", "One-file edit", "Peak MB"]
    print_table("CPU seconds, and the ratio to Ninja", columns, rows)


def _built_project(work: WorkFolder, tool: str, size: int) -> ToolProject:
    project = work.new_project(tool, [0] * size)
    # Plain SCons learns its dependencies one run late.
    for _ in range(3):
        project.build()
    return project


def _builds_to_time(work: WorkFolder, built: dict[str, ToolProject]) -> dict[tuple[str, str], Callable[[], Sample]]:
    """The keys are the tool and the kind of build."""
    empty = ToolProject(root=work.path / "empty", command=SCONS, environment=work.environment)
    projects.write(empty.root / "SConstruct", "")
    builds: dict[tuple[str, str], Callable[[], Sample]] = {(_EMPTY_SCONS, _NO_OP): empty.build}
    for tool, project in built.items():
        builds[tool, _NO_OP] = project.build
        builds[tool, _EDIT] = partial(edit_and_build, project)
    return builds


def _edit(project: ToolProject) -> None:
    source = projects.source_of("k1", edit=next(_edit_numbers))
    projects.write(project.root / "kernels/k1/k1.cpp", source)


def edit_and_build(project: ToolProject) -> Sample:
    _edit(project)
    return project.build()


def _cpu_cell(sample: Sample, ninja: Sample | None) -> str:
    cell = f"{sample.cpu_seconds:.3f}"
    if ninja:
        cell += f" ({sample.cpu_seconds / ninja.cpu_seconds:.1f}×)"
    return cell
