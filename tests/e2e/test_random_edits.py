"""After any edits and kills, a build equals a clean one, leaves nothing to do, and changes no file but its outputs.

SCONS_ASCEND_TEST_EDITS and SCONS_ASCEND_TEST_KILLS set the totals of all scenarios together, and
SCONS_ASCEND_TEST_SEED picks other edits. With -s, each project prints how much it did.
"""

import math
import os
import shutil
import time
from random import Random
from typing import NamedTuple

import pytest

from harness import need
from random_project.campaign import Campaign
from random_project.damage import Damage
from random_project.generators import Generators
from random_project.headers import Headers
from random_project.install import Install
from random_project.kernels import Kernels
from random_project.libraries import EmbeddedKernel, Libraries
from random_project.operators import Operators, OperatorToolkit
from random_project.outside_libraries import OutsideLibraries
from random_project.surroundings import HostCompiler, Surroundings, Toolkit
from random_project.world import World

pytestmark = pytest.mark.slow

EDITS = int(os.environ.get("SCONS_ASCEND_TEST_EDITS", "220"))
KILLS = int(os.environ.get("SCONS_ASCEND_TEST_KILLS", "2"))
SEED = int(os.environ.get("SCONS_ASCEND_TEST_SEED", "0"))
#: A long run starts a new project after this many edits, so that a failure can be repeated in minutes.
EDITS_PER_PROJECT = 250

COMMON = (Headers, Surroundings, Damage)
HOST_CODE = (Libraries, OutsideLibraries, Generators, Install)


class Scenario(NamedTuple):
    parts: tuple
    on_cpu: bool
    #: Its share of the edits and the kills.
    share: float
    nodes: str = "stale"


SCENARIOS = {
    "host code": Scenario((*COMMON, HostCompiler, *HOST_CODE), on_cpu=True, share=0.59),
    "kernels": Scenario((*COMMON, Toolkit, Kernels), on_cpu=False, share=0.29),
    "everything": Scenario((*COMMON, Toolkit, Kernels, *HOST_CODE, EmbeddedKernel), False, share=0.095, nodes="all"),
    "kernels on the cpu": Scenario((*COMMON, HostCompiler, Kernels), on_cpu=True, share=0.01),
    "operator package": Scenario((*COMMON, OperatorToolkit, Operators), on_cpu=False, share=0.015),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_build_after_random_edits_equals_a_clean_one(tmp_path, environment, name):
    need("clang++")
    scenario = SCENARIOS[name]
    edits = math.ceil(EDITS * scenario.share)
    kills = round(KILLS * scenario.share)
    projects = math.ceil(edits / EDITS_PER_PROJECT)
    for number in range(projects):
        began = time.monotonic()
        top = tmp_path / str(number)
        world = World(top, environment, Random(f"{SEED} {name} {number}"), scenario.parts, scenario.on_cpu)
        campaign = Campaign(world, scenario.nodes)
        campaign.run(math.ceil(edits / projects), kills=len(range(number, kills, projects)))
        print(f"\n{name} {number}: {dict(campaign.counts)} in {time.monotonic() - began:.0f} s", flush=True)
        assert campaign.counts["steps"] > 0
        shutil.rmtree(top, ignore_errors=True)
