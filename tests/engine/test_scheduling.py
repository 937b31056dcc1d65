"""How many steps run at once, in which order, and what a build with nothing to do loads."""

import os
import sys

import pytest

import published
from harness import CHECKOUT, SCONSTRUCT
from scons_ascend.engine import limits

pytestmark = pytest.mark.slow


def most_at_once(calls):
    compiles = [call for call in calls if "-c" in call["argv"]]
    return max(sum(other["start"] <= call["start"] < other["end"] for other in compiles) for call in compiles)


@pytest.fixture
def cgroup(tmp_path, monkeypatch):
    (tmp_path / "cgroup").mkdir()
    monkeypatch.setenv("SCONS_ASCEND_CGROUP_DIR", str(tmp_path / "cgroup"))
    monkeypatch.delenv("MAX_JOBS", raising=False)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(128)))
    return tmp_path / "cgroup"


@pytest.mark.parametrize(
    ("files", "max_jobs", "expected"),
    [
        ({}, None, 128),
        ({"cpu.max": "max 100000"}, None, 128),
        ({"cpu.max": "250000 100000"}, None, 3),
        ({"cpu.cfs_quota_us": "400000", "cpu.cfs_period_us": "100000"}, None, 4),
        ({"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000"}, "", 128),
        ({"cpu.max": "250000 100000"}, "16", 16),
        ({"cpu.max": "250000 100000"}, "many", 3),
    ],
)
def test_default_jobs(cgroup, monkeypatch, files, max_jobs, expected):
    for name, text in files.items():
        (cgroup / name).write_text(text)
    if max_jobs is not None:
        monkeypatch.setenv("MAX_JOBS", max_jobs)
    assert limits.default_jobs() == expected


def test_max_jobs_is_the_default_and_the_command_line_wins(npu):
    npu.write("SConstruct", SCONSTRUCT + 'print("jobs", GetOption("num_jobs"))')
    npu.kernels(k="aiv_only")
    assert "jobs 7\n" in npu.scons("-n", MAX_JOBS=7).out
    assert "jobs 1\n" in npu.scons("-n", "-j1", MAX_JOBS=7).out


def test_steps_are_held_back_to_fit_the_memory_limit(npu, toolkit, cgroup):
    """Six compiles of 150 MB, 128 jobs, and a container of 450 MB. The first runs alone, as nothing is known yet."""
    npu.kernels(**dict.fromkeys("abcdef", "aiv_only"))
    toolkit.faults({"match": [" -c "], "allocate_mb": 150, "sleep_after": 0.4})
    (cgroup / "memory.max").write_text(str(450 << 20))
    npu.scons("-j128", SCONS_ASCEND_CGROUP_DIR=cgroup)
    assert most_at_once(toolkit.calls()) == 2
    for name in "abcdef":
        npu.replace(f"{name}.cpp", "= 1", "= 2")
    assert len(npu.scons("-j128", "memory=1M").compiled) == 6
    assert most_at_once(toolkit.calls()) == 1


def test_the_longest_step_starts_first_once_it_has_been_timed(npu, toolkit):
    npu.kernels(**dict.fromkeys("abcde", "aiv_only"))
    toolkit.faults({"match": [" d.cpp"], "sleep": 2})
    assert npu.scons("-j1").steps[0] == "compile a (vec) a.cpp"
    toolkit.faults()
    for name in "abcde":
        npu.replace(f"{name}.cpp", "= 1", "= 2")
    assert npu.scons("-j1", ".").steps[0] == "compile d (vec) d.cpp"


def test_a_build_with_nothing_to_do_loads_nothing_heavy_and_runs_nothing(npu, toolkit):
    npu.kernels(a="mix_aic_1_2", b="aiv_only")
    npu.write("SConstruct", SCONSTRUCT + "import atexit, sys\natexit.register(lambda: print(*sys.modules))")
    assert "scons_ascend.formats.elf" in npu.scons().out.split()
    toolkit.calls()
    (npu / "a.cpp").touch()
    loaded = set(npu.scons().out.split())
    assert loaded.isdisjoint(
        (
            "numpy",
            "scons_ascend.formats.elf",
            "grpc",
            "yaml",
            "scons_ascend.rules.kernel.planner",
            "SCons.Tool.default",
        )
    )
    assert toolkit.calls() == []


def test_only_two_files_use_private_scons_modules():
    public = ("SCons.Script ", "SCons.Util ", "SCons.Action ", "SCons.Builder ")
    users = {
        file.name
        for file in (CHECKOUT / "site_scons").rglob("*.py")
        for line in file.read_text().splitlines()
        if line.lstrip().startswith(("import SCons", "from SCons")) and not any(name in line for name in public)
    }
    assert users == {"patches.py", "node_access.py"}


@pytest.mark.installs
def test_the_oldest_supported_scons_behaves_the_same(project):
    old = published.package("SCons==4.5.0")
    project.environment["PYTHONPATH"] = f"{old}:{project.environment['PYTHONPATH']}"
    assert "v4.5.0" in project.scons("--version").out
    options = ("-q", "-x", "-p", "no:cacheprovider", f"--basetemp={project.root}/runs", "-k", "not all]")
    run = project.command(sys.executable, "-m", "pytest", *options, CHECKOUT / "tests/scons")
    assert " passed" in run.out
