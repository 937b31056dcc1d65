"""Long and dense graphs of libraries."""

import random
import re
import sys

import pytest

pytestmark = pytest.mark.slow


def write_libraries(project, links):
    """``links`` has the numbers of the libraries that each one links."""
    project.write("f.cpp", "int f();")
    lines = ["socs: [host]", "libraries:"]
    for number, below in links.items():
        names = ", ".join(f"l{other}" for other in below)
        lines.append(f"  l{number}: {{host_sources: f.cpp, libraries: [{names}]}}")
    project.manifest("\n".join(lines))


def scons_within(project, cpu_seconds, *words):
    return project.command("prlimit", f"--cpu={cpu_seconds}", sys.executable, "-m", "SCons", "-Q", *words)


@pytest.mark.parametrize("count, width", [(60, 60), (350, 1)], ids=["dense", "long"])
def test_planning_is_quick_and_does_not_recurse(project, count, width):
    write_libraries(project, {number: range(number + 1, count)[:width] for number in range(count)})
    assert scons_within(project, 30, "-n", "l0").out.count("] link ") == count


def test_each_library_stands_once_and_ahead_of_those_that_it_links(project):
    chance = random.Random(9)
    links = {number: chance.sample(range(number), min(number, 3)) for number in range(14)}
    write_libraries(project, links)
    commands = [line for line in project.scons("-n", "verbose=1").out.splitlines() if "-soname" in line]
    assert len(commands) == len(links)
    for command in commands:
        order = [int(number) for number in re.findall(r"/libl(\d+)\.so(?= )", command)]
        assert len(order) == len(set(order))
        for position, number in enumerate(order):
            assert set(links[number]) <= set(order[position + 1 :])
