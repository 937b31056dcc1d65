"""Targets that use each other in chains longer than Python's stack, and in many layers."""

import pytest

pytestmark = pytest.mark.slow


def write_generators(project, needs):
    """``needs`` has, for each generator's number, the numbers of those that it needs."""
    project.write("gen.sh", 'cat input.txt > "$1/out.txt"\n')
    project.write("input.txt", "1")
    lines = ["generated:"]
    for number, needed in needs.items():
        names = ", ".join(f"g{other}" for other in needed)
        inputs = "" if needed else "inputs: input.txt, "
        lines.append(f'  g{number}: {{command: [sh, gen.sh, "{{out}}"], {inputs}outputs: out.txt, needs: [{names}]}}')
    project.write("ascend.yaml", "\n".join(lines))


def test_a_long_chain_in_which_each_needs_the_next_two(npu):
    count = 300
    write_generators(npu, {number: range(number + 1, min(number + 3, count)) for number in range(count)})
    last_first = [f"generate g{number}" for number in reversed(range(count))]
    assert npu.scons("g0").steps == last_first
    assert npu.scons("g0").steps == []
    npu.write("input.txt", "2")
    assert npu.scons("g0").steps == last_first


def test_a_long_cycle_is_named_in_full(npu):
    write_generators(npu, {number: [(number + 1) % 50] for number in range(50)})
    cycle = " -> ".join(f"g{number}" for number in [*range(50), 0])
    assert f"targets depend on each other: {cycle}\n" in npu.scons("g0", fails=True).err
