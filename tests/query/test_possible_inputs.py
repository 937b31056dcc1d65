"""What 'affected' and the CI keys take for a target's inputs, against what builds read."""

import json
import shutil
from random import Random

import pytest

from harness import CHECKOUT, kernel_source
from scons_ascend.query.graph import Graph

pytestmark = pytest.mark.slow

FOLDERS = ("a", "b", "c", "c/deep")
HEADERS = ("one.h", "two.h", "three.h")


def plan_of(project, *words):
    project.scons("plan", *words)
    return json.loads((project / "build/plan.json").read_text())


def ci_key(project):
    (configuration,) = plan_of(project, "paper=1")["configurations"]
    return configuration["digests"]["build"]


def affected(project, plan, path):
    return sorted(target["name"] for target in Graph(plan).affected([str(project / path)]).targets)


def test_construction_variables_reach_the_settings_affected_and_the_ci_key(npu):
    npu.write("sub/k.cpp", kernel_source("k", before="#include PICKED"))
    npu.write("plain.cpp", kernel_source("plain"))
    files = {"inc/picked.h": "// 1\n", "forced.h": "// 1\n", "link.rsp": "-x\n"}
    for path, text in {**files, "inc/unused.h": ""}.items():
        npu.write(path, text)
    npu.write("sub/SConscript", 'Import("tuned")\ntuned.AscendKernel("k", "k.cpp", type="aiv_only")')
    npu.write(
        "other/SConscript",
        """
        Import("env", "tuned")
        env.AscendKernel("plain", "../plain.cpp", type="aiv_only")
        tuned.Append(CCEDEFINES={"LATE": 1})
        """,
    )
    npu.sconstruct("""
        tuned = env.Clone(
            CCEFLAGS="-include forced.h",
            CCEDEFINES={"PICKED": '"picked.h"'},
            CCEPATH=["#inc"],
            AICORELINKFLAGS="@link.rsp",
        )
        SConscript(["sub/SConscript", "other/SConscript"], exports="env tuned")
    """)
    plan = plan_of(npu, "paper=1")
    (kernel,) = (target for target in plan["targets"] if target["name"] == "k")
    assert {each["name"]: each["value"] for each in kernel["settings"] if each["origin"] == "environment"} == {
        "flags": ["-include", "forced.h"],
        "defines.PICKED": '"picked.h"',
        "defines.LATE": "1",
        "include_dirs": ["inc"],
        "device_link_flags": ["@link.rsp"],
    }
    assert {path: affected(npu, plan, path) for path in files} == {path: ["k"] for path in files}
    assert affected(npu, plan, "inc/unused.h") == []
    assert affected(npu, plan, "other/SConscript") == ["k", "plain"]

    keys = [ci_key(npu)]
    npu.write("inc/unused.h", "// edited")
    assert ci_key(npu) == keys[0]
    for path, old, new in (
        ("inc/picked.h", "1", "2"),
        ("link.rsp", "-x", "-s"),
        ("other/SConscript", '"LATE": 1', '"LATE": 2'),
        ("SConstruct", "forced.h", "forced.h -g"),
        ("SConstruct", '"#inc"', '"#inc", "#more"'),
        ("SConstruct", "@link.rsp", "@link.rsp -x"),
    ):
        npu.replace(path, old, new)
        keys.append(ci_key(npu))
    assert len(set(keys)) == len(keys)


def test_the_patterns_of_a_new_kind_reach_affected_and_the_ci_key(npu):
    rules = npu.use_copy_of_package() / "rules"
    shutil.copytree(CHECKOUT / "tests/data/toy_kind", rules / "banner")
    npu.replace(rules / "registry.py", '    "library",\n', '    "library",\n    "banner",\n')
    npu.write("texts/hello.in", "hello")
    npu.write("world.txt", "world")
    npu.manifest("""
        generated: {words: {command: "cp world.txt {out}/world.in", outputs: world.in}}
        banners: {hello: {texts: ["texts/*.in", "!texts/draft*", "{words}/world.in"]}}
    """)
    expected = {
        "texts/hello.in": ["hello"],
        "texts/new.in": ["hello"],
        "texts/draft.in": [],
        "world.txt": ["hello"],
    }
    assert {path: npu.cli("affected", "--json", path).json["targets"] for path in expected} == expected
    before = ci_key(npu)
    npu.write("texts/hello.in", "hi")
    assert ci_key(npu) != before


def test_files_that_only_a_kind_knows_of_are_possible_inputs(npu):
    for path in ("k.mlir", "passes.txt", "release.csv", "debug.csv", "aiv_only.txt"):
        npu.write(path, "")
    npu.manifest("""
        generated: {table: {command: [cat, "{profile}.csv", "{type.k}.txt"], outputs: table.h}}
        kernels: {k: {sources: k.mlir, type: aiv_only, mlir: {flags: [--passes=passes.txt]}}}
    """)
    might_read = {target["name"]: set(target["might_read"]) for target in plan_of(npu, "paper=1")["targets"]}
    assert might_read["k"] == {"k.mlir", "passes.txt"}
    assert {"release.csv", "aiv_only.txt"} <= might_read["table"]
    assert "debug.csv" not in might_read["table"]


def test_a_glob_finds_another_builders_files_before_they_exist(npu):
    npu.write("src/first.cpp", kernel_source("first"))
    npu.write("second.in", kernel_source("second"))
    npu.write("third.in", kernel_source("third"))
    npu.sconstruct("""
        env.Command("src/deep/er/second.cpp", "second.in", Copy("$TARGET", "$SOURCE"))
        env.Command("build/deep/er/third.cpp", "third.in", Copy("$TARGET", "$SOURCE"))
        env.AscendKernel("k", "**/*.cpp", type="aiv_only")
    """)
    plan = plan_of(npu, "paper=1")
    assert (affected(npu, plan, "second.in"), affected(npu, plan, "third.in")) == (["k"], [])
    assert npu.scons("k").ran("compile") == ["k (vec) src/deep/er/second.cpp", "k (vec) src/first.cpp"]


def random_settings(random):
    folder = random.choice(FOLDERS)
    choices = (
        {"include_dirs": random.sample(FOLDERS, 2)},
        {"include_dirs": [folder]},
        {"flags": [random.choice(("-I", "-iquote", "-isystem", "-idirafter")), folder]},
        {"flags": ["-include", random.choice(HEADERS)]},
        {"flags": [f"@{folder}/flags.rsp"]},
        {"defines": {"PICKED": f"<{random.choice(HEADERS)}>"}},
    )
    return dict(random.choice(choices))


def random_kernel(project, name, random):
    for file in ("main", "extra"):
        includes = [random.choice(('#include "{}"', "#include <{}>")).format(each) for each in HEADERS]
        lines = random.sample([*includes, "#include PICKED"], 2)
        project.write(f"{name}/{file}.cpp", kernel_source(f"{name}_{file}", before="\n".join(lines)))
    conditions = (
        {"socs": ["a2"]},
        {"socs": ["a5"]},
        {"cann": ">=8"},
        {"cann": "<8"},
        {"files": ["main.cpp"]},
        {"profiles": ["release"]},
    )
    when = [{**random.choice(conditions), **random_settings(random)} for _ in range(3)]
    when.append({**random.choice(conditions), "sources": [random.choice(("!", "")) + f"{name}/extra.cpp"]})
    return {
        "sources": [f"{name}/" + random.choice(("main.cpp", "*.cpp", "**/*.cpp"))],
        "type": "aiv_only",
        "needs": random.choice(([], ["table"])),
        "vec": random_settings(random),
        "when": when,
        **random_settings(random),
    }


def write_random_project(project, random):
    for folder in (*FOLDERS, "last"):
        project.write(f"{folder}/flags.rsp", f"-I{random.choice(FOLDERS)}")
        for index, name in enumerate(HEADERS):
            if folder == "last" or random.random() < 0.6:
                # A header includes only later ones, so there is no cycle.
                included = [each for each in HEADERS[index + 1 :] if random.random() < 0.5]
                project.write(f"{folder}/{name}", "".join(f"#include <{each}>\n" for each in included))
    # The generated header hides those of the project, and includes another.
    project.write("release.in", '#include "three.h"\n')
    # No compiler finds this header, although it lies beside the generator's input.
    project.write("three.h", "")
    manifest = {
        "defaults": {"flags": ["-idirafter", "last"], "defines": {"PICKED": '"one.h"'}},
        "generated": {"table": {"command": ["cp", "{profile}.in", "{out}/two.h"], "outputs": ["two.h"]}},
        "kernels": {name: random_kernel(project, name, random) for name in ("k1", "k2", "k3", "k4")},
    }
    project.manifest(json.dumps(manifest))


@pytest.mark.parametrize("seed", range(3))
def test_every_project_file_that_a_step_reads_is_a_possible_input(npu, seed):
    write_random_project(npu, Random(seed))
    offline = plan_of(npu, "paper=1")
    npu.scons()
    built = plan_of(npu)

    read = {target["name"]: set() for target in built["targets"]}
    for step in built["steps"]:
        paths = list(step["inputs"])
        if step["reads"]:
            paths += step["reads"]["files"]
        read[step["target"]].update(path for path in paths if not path.startswith(("/", "build/")))
    assert read["table"] == {"release.in"}
    assert any(path.endswith(".h") for path in read["k1"])
    for plan in (offline, built):
        missed = {target["name"]: read[target["name"]] - set(target["might_read"]) for target in plan["targets"]}
        assert missed == {name: set() for name in read}
