"""The fixture 'ascend', in real runs of pytest on a temporary project."""

import sys
from importlib.metadata import entry_points
from xml.etree import ElementTree

import pytest

from harness import kernel_source
from operator_sources import Operator

pytestmark = pytest.mark.slow

RACE = """
    AscendC::GlobalTensor<uint8_t> shared;
    shared.SetGlobalBuffer(x);
    shared.SetValue(0, AscendC::GetBlockIdx());
"""
LAUNCH_TEST = """
    import numpy

    def test_{name}(ascend):
        ascend.kernel("{name}").launch("k", 2, numpy.zeros(1, "u1"))
"""


def run_pytest(project, *words, **options):
    """Return the run, and for each test its outcome and the text of that."""
    plugins = ["-p", "scons_ascend.pytest_plugin", "-p", "xdist.plugin"]
    report = project / "report.xml"
    command = [sys.executable, "-m", "pytest", *plugins, f"--basetemp={project / 'temp'}", f"--junitxml={report}"]
    run = project.command(*command, *words, PYTEST_DISABLE_PLUGIN_AUTOLOAD=1, PYTEST_XDIST_WORKER=None, **options)
    outcomes = {}
    if report.exists():
        for case in ElementTree.parse(report).iter("testcase"):
            outcomes[case.get("name")] = (case[0].tag, case[0].text) if len(case) else ("passed", "")
    return run, outcomes


def test_workers_share_one_build_of_only_what_they_ask_for(project):
    project.kernels(wanted="aiv_only", unwanted="aiv_only")
    project.sconstruct("env.AscendProject('ascend.yaml')\nprint('build', file=open('builds.txt', 'a'))\n")
    project.write(
        "tests/test_k.py",
        """
        import numpy, pytest

        @pytest.mark.parametrize("size", [1, 2, 3, 4])
        def test_k(ascend, size):
            x = numpy.zeros(size, "u1")
            ascend.kernel("wanted").launch("wanted", 1, x)
            assert x[0] == 1
        """,
    )
    _, outcomes = run_pytest(project, "-n2", "--ascend", "soc=host", "--ascend=profile=debug", cwd="tests")
    assert list(outcomes.values()) == [("passed", "")] * 4
    assert (project / "builds.txt").read_text() == "build\n"
    assert [path.name for path in project.root.glob("build/host/debug/kernels/*.json")] == ["wanted.json"]


def test_failed_builds_hazards_and_skipped_targets_belong_to_their_tests(project):
    project.write("racy.cpp", kernel_source("k", RACE))
    project.write("broken.cpp", kernel_source("k", "undeclared_name = 1;"))
    project.manifest("""
        socs: [host]
        defaults: {opt_level: 0}
        kernels:
          racy: {sources: racy.cpp, type: aiv_only}
          tolerated: {sources: racy.cpp, type: aiv_only, hazards: warn}
          broken: {sources: broken.cpp, type: aiv_only}
          elsewhere: {sources: racy.cpp, type: aiv_only, socs: [a5]}
    """)
    names = ("racy", "tolerated", "broken", "elsewhere", "tolerate")
    project.write("test_k.py", "".join(LAUNCH_TEST.format(name=name) for name in names))
    _, outcomes = run_pytest(project, fails=True)
    for name, outcome, words in [
        ("racy", "failure", "race between cores"),
        ("tolerated", "passed", ""),
        ("broken", "failure", "undeclared_name"),
        ("elsewhere", "skipped", "is skipped on host"),
        ("tolerate", "failure", "there is no target 'tolerate'"),
    ]:
        found_outcome, text = outcomes[f"test_{name}"]
        assert found_outcome == outcome
        assert words in text
    _, text = outcomes["test_racy"]
    assert "test_k.py" in text and "runtime/" not in text


def test_a_package_runs_and_each_program_object_has_a_folder_of_its_own(project):
    Operator().write(project / "ops")
    project.write("main.cpp", '#include <stdio.h>\nint main() { return !fopen("mark", "wx"); }')
    project.manifest("""
        socs: [host]
        defaults: {opt_level: 0}
        packages: {ops: {operators: [ops/scale]}}
        programs: {demo: {host_sources: main.cpp}}
    """)
    project.write(
        "test_all.py",
        """
        import numpy

        def test_package(ascend):
            y = ascend.package("ops").run("Scale", numpy.ones(8, "f4"), factor=3.0)
            assert y.tolist() == [3] * 8

        def test_program(ascend):
            first = ascend.program("demo")
            first.run()
            assert first.run(check=False).returncode == 1
            ascend.program("demo").run()
        """,
    )
    _, outcomes = run_pytest(project)
    assert outcomes == {"test_package": ("passed", ""), "test_program": ("passed", "")}


def test_a_project_that_does_not_use_the_fixture_imports_next_to_nothing(project):
    project.write(
        "test_other.py",
        """
        import sys

        def test_other():
            ours = {name for name in sys.modules if name.startswith(("scons_ascend", "SCons", "numpy"))}
            assert ours == {"scons_ascend", "scons_ascend.errors", "scons_ascend.pytest_plugin"}
        """,
    )
    _, outcomes = run_pytest(project)
    assert outcomes == {"test_other": ("passed", "")}
    assert not (project / "build").exists()


def test_a_word_that_is_no_variable_is_refused(project):
    run, _ = run_pytest(project, "--ascend", "host", fails=True)
    assert "'host' is not of the form variable=value" in run.err


def test_installing_the_package_registers_the_plugin():
    assert "scons_ascend.pytest_plugin" in [point.value for point in entry_points(group="pytest11")]
