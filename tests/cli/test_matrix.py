"""The CI matrix: GitHub's rules, the cache keys, and the files of 'init --ci'."""

import itertools
import json
import shutil
import sys

import pytest
import yaml

import standin
from harness import Project, kernel_source, need
from scons_ascend import AscendError
from scons_ascend.manifest.matrix import MATRIX, expand
from scons_ascend.manifest.yaml_tree import read_yaml

pytestmark = pytest.mark.slow

MANIFEST = """
    toolchains: [chains]
    defaults: {include_dirs: [first, common]}
    generated:
      table: {command: [not-installed, gen.tpl, "{out}"], inputs: table/*.csv, outputs: table.h, socs: [a3]}
    kernels:
      old: {sources: old/*.cpp, type: aicore, socs: [310p], defines: {TILE: 1}}
      made: {sources: "{table}/made.cpp", socs: [a3], include_dirs: only}
      all:
        sources: all.cpp
        check: check.py
        when:
          - {socs: [a3], needs: table}
          - {socs: [a2], cann: ">=9", include_dirs: new}
          - {socs: [310p], defines: {SMALL: 1}}
    matrix:
      arch: [X64, ARM64]
      os: [ubuntu, openeuler]
      soc: [a2, a3, 310p]
      include:
        - {arch: X64, runner: [self-hosted, npu]}
        - {os: ubuntu, soc: a2, image: "mine:1"}
"""
EVERY_CHIP = {"a2", "a3", "310p"}


@pytest.fixture
def team(project):
    project.manifest(MANIFEST)
    project.sconstruct("""
        import sys
        env.AscendProject("ascend.yaml")
        if ARGUMENTS.get("soc") == "a2":
            env.AscendKernel("scripted", "scripted.cpp", flags=["-I" + Dir("inc").abspath], defines={"N": 1})
            env.AscendGenerator("list", command=[sys.executable, File("list.py").abspath], outputs="x")
    """)
    project.write("all.cpp", kernel_source("all", before='#if 0\n#include "tile.h"\n#endif\n// #include "unused.h"'))
    project.write("old/old.cpp", kernel_source("old", before='#define NAME "named.h"\n#include NAME'))
    project.write("scripted.cpp", kernel_source("scripted", before="#include <s.h>"))
    project.write("gen.tpl", 'print("#include \\"types.h\\" #include <only.h>")')
    project.write("chains/m200.yaml", "extends: m200\n")
    for path in ("first/tile.h", "new/tile.h", "inc/s.h", "table/a.csv", "check.py", "list.py", "only/only.h"):
        project.write(path, "")
    for name in ("tile", "named", "types", "unused"):
        project.write(f"common/{name}.h", "")
    return project


def jobs_of(project, *words, **options):
    return project.cli("matrix", "--json", *words, **options).json["include"]


def test_twelve_jobs_with_the_same_keys_anywhere(team, tmp_path, environment, toolkit):
    jobs = jobs_of(team)
    assert [(job["arch"], job["os"], job["soc"]) for job in jobs] == list(
        itertools.product(("X64", "ARM64"), ("ubuntu", "openeuler"), ("a2", "a3", "310p"))
    )
    assert (jobs[0]["image"], jobs[0]["runner"]) == ("mine:1", ["self-hosted", "npu"])
    assert jobs[-1]["image"] == "ascendai/cann:9.0.0-310p-openeuler24.03-py3.11"
    assert jobs[-1]["runner"] == "ubuntu-24.04-arm"
    assert len({job["restore_key"] for job in jobs}) == 12
    assert all(job["cache_key"].startswith(job["restore_key"]) for job in jobs)
    assert not (team / "build").exists()

    other = Project(shutil.copytree(team.root, tmp_path / "else where/é"), environment)
    other.write("build/ascend910_9391/release/gen/table/table.h", '#include "unused.h"')
    variables = {"ASCEND_HOME_PATH": toolkit.root, "SOC_VERSION": "a5", "CPATH": "common", "HOME": "/"}
    assert jobs_of(other, cwd="old", **variables) == jobs
    assert toolkit.calls() == []

    team.replace("ascend.yaml", "TILE: 1", "TILE: 2")
    team.replace("ascend.yaml", "SMALL: 1", "SMALL: 2")
    team.replace("ascend.yaml", "toolchains:", "# A comment moves every line.\ntoolchains:")
    team.replace("old/old.cpp", "x[0] = 1", "x[0] = 2")
    after = jobs_of(team)
    assert [new["soc"] for old, new in zip(jobs, after, strict=True) if old != new] == ["310p"] * 4
    assert [job["restore_key"] for job in after] == [job["restore_key"] for job in jobs]


def test_a_key_covers_exactly_what_can_reach_its_chip(team):
    def digests():
        team.scons("plan", "paper=1", "soc=a2,a3,310p", "plan_file=../plan.json")
        configurations = json.loads((team / "../plan.json").read_text())["configurations"]
        return {each["line"].lower(): each["digests"]["build"] for each in configurations}

    team.replace("SConstruct", 'ARGUMENTS.get("soc") == "a2"', "True")
    team.replace("SConstruct", 'defines={"N": 1}', 'defines={"N": 1}, socs="a2"')
    expected = {
        "first/tile.h": EVERY_CHIP,
        "common/tile.h": set(),
        "common/unused.h": set(),
        "new/tile.h": {"a2"},
        "inc/s.h": {"a2"},
        "list.py": EVERY_CHIP,
        "gen.tpl": {"a3"},
        "table/new.csv": {"a3"},
        "common/types.h": {"a3"},
        "only/only.h": {"a3"},
        "common/named.h": {"310p"},
        "old/new.cpp": {"310p"},
        "chains/m200.yaml": {"310p"},
        "SConstruct": set(),
    }
    found, before = {}, digests()
    for path in expected:
        with (team / path).open("a") as file:
            file.write("\n# edited\n")
        after = digests()
        found[path] = {chip for chip in after if after[chip] != before[chip]}
        before = after
    assert found == expected


def test_since_drops_the_jobs_that_a_change_cannot_reach(team):
    # The project is one folder of its repository.
    git = [need("git"), "-C", team.root.parent, "-c", "user.name=n", "-c", "user.email=n@example.com"]
    for words in (
        ["init", "-q"],
        ["commit", "-qm", "Empty", "--allow-empty"],
        ["add", "project"],
        ["commit", "-qm", "Start"],
    ):
        team.command(*git, *words)
    team.write("README.md", "")
    assert jobs_of(team, "--since", "HEAD") == []
    team.replace("SConstruct", '"N": 1', '"N": 2')
    (team / "common/named.h").unlink()
    assert [job["soc"] for job in jobs_of(team, "--since", "HEAD")] == ["a2", "310p"] * 4
    run = team.cli("matrix", "--json", "--since", "HEAD~", "soc=a3")
    assert len(run.json["include"]) == 4
    assert "every job is kept" in run.err


def expanded(tmp_path, text):
    (tmp_path / "m.yaml").write_text(text)
    matrix = MATRIX.read(read_yaml(str(tmp_path / "m.yaml")))
    jobs = []
    for job in expand(matrix):
        jobs.append({key: value.data for key, value in job.items()})
    return jobs


def test_include_and_exclude_follow_the_rules_of_github(tmp_path):
    text = """
        os: [u, o]
        soc: [a2, 910_93]
        exclude: [{os: o, soc: a2}]
        include:
          - {tag: all}
          - {tag: 3.10, soc: 910_93}
          - {os: u, soc: a2, slow: true}
          - {os: o, soc: a2}
          - {os: d}
          - {os: d, soc: a2}
    """
    assert expanded(tmp_path, text) == [
        {"os": "u", "soc": "a2", "tag": "all", "slow": True},
        {"os": "u", "soc": "910_93", "tag": "3.10"},
        {"os": "o", "soc": "910_93", "tag": "3.10"},
        {"os": "o", "soc": "a2"},
        {"os": "d"},
        {"os": "d", "soc": "a2"},
    ]
    assert expanded(tmp_path, "include: [{soc: a2}, {os: u}]") == [{"soc": "a2"}, {"os": "u"}]
    assert expanded(tmp_path, "py: [{v: 1, x: a}, {v: 2}]\nexclude: {py: {v: 1}}") == [{"py": {"v": "2"}}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("soc: []", "1:6: error: the axis 'soc' has no values"),
        ("soc: [a2]\nexclude: [{sco: a2}]", "2:17: error: 'exclude' names 'sco', which is no axis"),
        ("soc: [[a2]]", "1:7: error: expected text, found a list"),
        ("include: [a2]", "1:11: error: expected a mapping"),
        ("".join(f"k{n}: [a, b]\n" for n in range(9)), "512 jobs"),
        ("".join(f"k{n}: [a, b]\n" for n in range(40)), "combinations"),
    ],
)
def test_a_bad_matrix_gets_its_line(tmp_path, text, message):
    with pytest.raises(AscendError, match=message):
        expanded(tmp_path, text)


def test_jobs_that_lack_something(project):
    project.write("k.cpp", "")
    project.sconstruct('env.AscendProject("other.yaml")')
    project.write("other.yaml", "socs: [a5]\nkernels: {k: {sources: k.cpp}}\n")
    assert [(job["soc"], job["image"].split("-")[1]) for job in jobs_of(project)] == [("a5", "950")] * 4
    project.manifest("matrix: {soc: [a2], os: [debian]}")
    assert project.cli("matrix", fails=True).err.startswith("ascend.yaml:1:26: error: no image is known for the os")
    project.manifest("matrix: {soc: [a22]}")
    assert project.cli("matrix", fails=True).err.startswith("ascend.yaml:1:16: error: no toolchain file knows the SoC")


def test_the_written_workflow_passes_actionlint_and_its_commands_build_each_chip(project, tmp_path):
    (project / "SConstruct").unlink()
    project.cli("init", "--ci")
    for system in ("ubuntu", "openeuler"):
        container = json.loads((project / f".devcontainer/{system}/devcontainer.json").read_text())
        assert container["image"].startswith(f"ascendai/cann:9.0.0-910b-{system}")
    workflow = yaml.safe_load((project / ".github/workflows/ascend.yml").read_text())["jobs"]
    for name, command in (("python3", ""), ("scons-ascend", "-m scons_ascend.cli.main")):
        project.write(f"../bin/{name}", f'#!/bin/sh\nexec "{sys.executable}" {command} "$@"\n').chmod(0o755)

    def run_step(job, name, **variables):
        (script,) = (step["run"] for step in workflow[job]["steps"] if step.get("name", "").startswith(name))
        return project.command("bash", "-ec", script, PATH=f"{tmp_path}/bin:{project.environment['PATH']}", **variables)

    run_step("matrix", "List", BASE="", GITHUB_OUTPUT=tmp_path / "output")
    (line,) = (tmp_path / "output").read_text().splitlines()
    jobs = json.loads(line.removeprefix("matrix="))["include"]
    assert len(jobs) == 12
    toolkit = standin.install(tmp_path / "cann", headers="subset")
    built = {}
    socs = {job["soc"] for job in jobs}
    for soc in sorted(socs):
        variables = {"SOC": soc, "PROFILE": "", "RUN_MODE": "", "ASCEND_HOME_PATH": toolkit.root}
        built[soc] = run_step("build", "Build", **variables).linked
    samples = ["add.o", "matmul.o", "matmul_relu.o"]
    assert built == {"a2": samples, "a3": samples, "310p": ["add.o"]}
    assert list((project / "build/install").rglob("add.o"))
    project.command(need("actionlint"), ".github/workflows/ascend.yml")


def test_init_ci_adds_no_samples_to_a_project_that_exists(project):
    project.cli("init", "--ci")
    assert sorted(path.name for path in project.root.iterdir()) == [".devcontainer", ".github", "SConstruct"]
