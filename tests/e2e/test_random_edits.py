"""After any edits, a build equals a clean one and leaves nothing to do.

SCONS_ASCEND_TEST_SCALE multiplies the number of projects, and SCONS_ASCEND_TEST_SEED picks other edits.
With -s, each test prints how much it did.
"""

import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from harness import need
from random_project import EDITS, SLIGHT_EDITS, RandomProject

pytestmark = pytest.mark.slow

SCALE = int(os.environ.get("SCONS_ASCEND_TEST_SCALE", "1"))
SEED = int(os.environ.get("SCONS_ASCEND_TEST_SEED", "0"))


def batches(names, most):
    """Lists of an edit's name and a seed for its details."""
    return st.lists(st.tuples(st.sampled_from(names), st.integers(0, 2**16)), max_size=most)


class Edits(RuleBasedStateMachine):
    def __init__(self, folder, environment, host, nodes, counts):
        super().__init__()
        self.top = Path(tempfile.mkdtemp(dir=folder))
        self.environment, self.host, self.nodes, self.counts = environment, host, nodes, counts
        self.world, self.applied = None, 0

    @rule(edits=batches(SLIGHT_EDITS, 4) | batches(EDITS, 4) | batches(EDITS, 16), touch=st.booleans())
    def edit_and_build(self, edits, touch):
        # Hypothesis begins with empty lists, which then cost nothing.
        if not edits:
            return
        if not self.world:
            self.world = RandomProject(self.top, self.environment, Random(edits[0][1]), self.host)
            self.build()
        for name, number in edits:
            # Hypothesis likes to repeat a number, and the same edit twice in a row changes nothing.
            self.applied += 1
            self.world.apply(name, Random(f"{number} {self.applied}"))
        self.counts.update(edits=len(edits), comparisons=1)
        first = self.build()
        self.counts.update(compiled=len(first.compiled), restored=first.out.count("(from cache)"))

        clean = self.top / "clean"
        shutil.rmtree(clean, ignore_errors=True)
        self.world.project.scons(*self.world.words, f"build_dir={clean}", "cache=disable")
        got, wanted = self.world.outputs(self.world.build_dir), self.world.outputs(clean)
        assert sorted(got) == sorted(wanted), first.text
        assert [path for path in got if got[path] != wanted[path]] == [], first.text

        if touch:
            self.world.touch_everything()
        second = self.build()
        assert second.steps == [], first.text + second.text

    def build(self):
        world = self.world
        run = world.project.scons(*world.words, f"build_dir={world.build_dir}", f"nodes={self.nodes}", "explain=1")
        world.note_build()
        self.counts.update(builds=1)
        return run


@pytest.mark.parametrize(("host", "nodes", "steps"), [(False, "stale", 16), (False, "all", 10), (True, "stale", 4)])
def test_a_build_after_random_edits_equals_a_clean_one(tmp_path, environment, host, nodes, steps):
    if host:
        need("clang++")
    counts = Counter()

    @seed(f"{SEED} {host} {nodes}")
    def machine():
        return Edits(tmp_path, environment, host, nodes, counts)

    options = settings(
        max_examples=1 + SCALE,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine, settings=options)
    print(dict(counts))
    assert counts["edits"] >= steps
