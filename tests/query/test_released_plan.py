"""plan.json keeps what version 0.1.0 wrote into it, and a plan of that version still opens."""

import json
import re
import shutil

import pytest

from harness import CHECKOUT
from scons_ascend.query.graph import Graph

pytestmark = pytest.mark.slow

SAMPLES = CHECKOUT / "tests/data/released/plan"
#: Measurements, and what follows the version or the shipped toolchain files. Only their types must stay.
UNSTABLE_KEYS = ("seconds", "memory", "version", "digests")

#: The flags that now follow the vendor's flow for each kind of kernel. test_wrappers.py checks them.
CORRECTED_FLAGS = (
    r'"-mllvm",\s*"-(api-deps-filter|cce-aicore-addr-transform|cce-aicore-record-overflow=\w+)",'
    r'|"(-cce-enable-mix|-fvisibility=hidden)",'
)


@pytest.fixture
def released(npu):
    shutil.copytree(SAMPLES / "project", npu.root, dirs_exist_ok=True)
    return npu


def comparable(text):
    """Read a plan, and take out what depends on the machine or on where scons-ascend keeps its files."""
    text = re.sub(r'/checkout/[^"=]*', "/checkout", text)
    text = re.sub(r"/cann/\w+-linux", "/cann/linux", text)
    text = re.sub(r'"[^"]*/bin/cp"', '"cp"', text)
    # The name of a set of shared reads has a hash of the system's headers in it.
    text = re.sub(r'"(ascend910b1)-[0-9a-f]{16}"', r'"\1"', text)
    text = re.sub(CORRECTED_FLAGS, "", text)
    plan = json.loads(text)
    plan["search_paths"] = [without_system_paths(folders) for folders in plan["search_paths"]]
    for group in plan["shared_reads"].values():
        group["files"] = without_system_paths(group["files"])
        group["probed"] = without_system_paths(group["probed"])
        group["found"] = {name: path for name, path in group["found"].items() if path and path.startswith("/cann")}
    for step in plan["steps"]:
        if step.get("reads"):
            # That version overlooked that the compiler also looks for a precompiled header.
            step["reads"]["probed"] = [path for path in step["reads"]["probed"] if not path.endswith(".gch")]
        # A label is the step's line on the console, which does not show the hash in a CceObject's name.
        step["label"] = re.sub(r"@[0-9a-f]{8}", "", step["label"])
    return plan


def without_system_paths(paths):
    return [path for path in paths if path.startswith("/cann") or not path.startswith("/")]


def todays_plan(project, toolkit, *words):
    project.scons("plan", *words)
    text = (project / "build/plan.json").read_text()
    for folder, name in ((project.root, "/project"), (toolkit.root, "/cann"), (CHECKOUT, "/checkout")):
        text = text.replace(str(folder), name)
    return comparable(text)


def assert_contains(today, sample, place="plan"):
    """A mapping may have gained keys. Everything else must be equal."""
    assert type(today) is type(sample), place
    if isinstance(sample, dict):
        assert sample.keys() <= today.keys(), place
        for key, value in sample.items():
            if key in UNSTABLE_KEYS:
                assert type(today[key]) is type(value), f"{place}.{key}"
            elif key == "might_read":
                assert today[key] == value, f"{place}.{key}"
            else:
                assert_contains(today[key], value, f"{place}.{key}")
    elif isinstance(sample, list):
        assert len(today) == len(sample), (place, today, sample)
        for index, value in enumerate(sample):
            assert_contains(today[index], value, f"{place}[{index}]")
    else:
        assert today == sample, place


def test_the_offline_plan_keeps_its_keys_and_values(released, toolkit):
    today = todays_plan(released, toolkit, "paper=1", "soc=a2,a3")
    assert_contains(today, comparable((SAMPLES / "paper.json").read_text()))


def test_the_plan_of_a_built_project_keeps_its_keys_and_values(released, toolkit):
    # One step writes into a folder of sources. A compile that runs meanwhile cannot be trusted, and so is not current.
    released.scons("soc=a2", "-j1")
    assert "ascend steps" not in released.scons("soc=a2", "-n").out
    today = todays_plan(released, toolkit, "soc=a2")
    sample = comparable((SAMPLES / "built.json").read_text())
    # That version was wrong to call a target stale whenever a SConscript had given it a dependency.
    for step in sample["steps"]:
        step["current"] = True
    (scripted,) = [target for target in sample["targets"] if target["state"] == "stale"]
    scripted.update(state="current", might_find=["sub/*.cpp", "sub/*.in", "sub/*.txt"])
    assert_contains(today, sample)


@pytest.mark.parametrize(
    ("sample", "readers_of_big"), [("built.json", {"mm.big"}), ("paper.json", {"mm.big", "mm.small"})]
)
def test_a_released_plan_answers_questions(released, sample, readers_of_big):
    graph = Graph(json.loads((SAMPLES / sample).read_text().replace("/project", str(released.root))))

    def affected(path):
        return {target["name"] for target in graph.affected([str(released / path)]).targets}

    assert affected("common/big.h") == readers_of_big
    assert affected("sub/made.in") == {"scripted", "sub/half.o", "sub/linked.o"}
