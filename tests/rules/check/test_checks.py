"""'scons check' on programs, whose checks start fastest. Kernels and packages take the same path."""

import os
import re

import pytest

from harness import HOST, kernel_source

pytestmark = pytest.mark.slow

DOUBLE = r"""
    #include <stdio.h>
    int main(int count, char** words) {
        int number;
        FILE* input = fopen(words[1], "r");
        if (!input) return fputs("no input\n", stderr), 3;
        fscanf(input, "%d", &number);
        fprintf(fopen("output.txt", "w"), "%d", 2 * number);
        puts("done");
    }
"""
CHECK = """
    def check(program):
        assert list(program.folder.iterdir()) == []
        (program.folder / "in put.txt").write_text("21")
        assert program.run("in put.txt").stdout == "done\\n"
        assert (program.folder / "output.txt").read_text() == "42"
"""
#: Each check leaves a mark, and then looks for a while whether the other one is running too.
MEETING = """
    import pathlib, time

    def check(program):
        program.run("none", check=False)
        mine = pathlib.Path(program.name + ".running")
        mine.touch()
        deadline = time.monotonic() + SECONDS
        while time.monotonic() < deadline and not pathlib.Path("met").exists():
            if len(list(pathlib.Path().glob("*.running"))) == 2:
                pathlib.Path("met").touch()
            time.sleep(0.01)
        mine.unlink()
"""


@pytest.fixture
def demo(project):
    project.environment["SOC_VERSION"] = "host"
    project.write("main.cpp", DOUBLE)
    project.write("check.py", CHECK)
    project.manifest("programs: {demo: {host_sources: main.cpp, check: check.py}}")
    return project


def two_programs(project, second_check="check.py"):
    project.manifest(f"""
        programs:
          demo: {{host_sources: main.cpp, check: check.py}}
          other: {{host_sources: main.cpp, check: {second_check}}}
    """)


def summary(run):
    return re.findall(r"^  (passed|failed|not run) +(\w+)", run.out, re.MULTILINE)


def test_a_check_runs_each_time_in_an_empty_folder_and_only_when_asked_for(demo):
    assert demo.scons().ran("check") == []
    for words in (["check"], ["check", "demo"]):
        run = demo.scons(*words)
        assert run.steps == ["check demo"]
        assert "is up to date" not in run.out
        assert "ascend: checks: 1 passed" in run.out
    assert (demo / HOST / "obj/demo/check/output.txt").read_text() == "42"
    assert not (demo / "output.txt").exists()


def test_cleaning_removes_the_scratch_folder(demo):
    demo.scons("check")
    demo.scons("-c")
    assert not (demo / HOST / "obj/demo").exists()


def test_the_summary_lists_each_check_and_a_failure_has_the_programs_words(demo):
    demo.write("bad.py", "def check(program):\n    program.run('absent.txt')\n")
    two_programs(demo, "bad.py")
    run = demo.scons("-k", "check", fails=True, MY_SECRET="hidden-value")
    assert summary(run) == [("passed", "demo"), ("failed", "other")]
    assert "bad.py:2" in run.err
    assert "'other absent.txt' exited with status 3" in run.err
    assert "no input" in run.err
    assert "hidden-value" not in run.text
    passed = {check["target"]: check["passed"] for check in run.result["checks"]}
    assert passed == {"demo": True, "other": False}
    assert demo.scons("check", "demo").ran("check") == ["demo"]


def test_the_check_of_a_program_that_does_not_build_is_listed_as_not_run(demo):
    demo.write("main.cpp", "int main() { mistake; }")
    assert summary(demo.scons("-k", "check", fails=True)) == [("not run", "demo")]


def test_a_check_that_runs_nothing_fails(demo):
    demo.write("check.py", "def check(program):\n    pass\n")
    assert "check(program) launched nothing" in demo.scons("check", fails=True).err


def test_the_time_limit_names_the_line_and_leaves_no_process(demo):
    demo.write(
        "check.py",
        """
        import subprocess, time

        def check(program):
            child = subprocess.Popen(["sleep", "600"], start_new_session=True)
            print("child", child.pid)
            time.sleep(600)
        """,
    )
    demo.replace("ascend.yaml", "check.py", "check.py, check_timeout: 4")
    run = demo.scons("check", fails=True)
    assert "check.py:6: error: the time ran out here" in run.err
    assert "stopped at its time limit of 4 s" in run.err
    with pytest.raises(ProcessLookupError):
        os.kill(int(re.search(r"child (\d+)", run.err)[1]), 0)


def test_checks_on_the_cpu_run_side_by_side(demo):
    demo.write("check.py", MEETING.replace("SECONDS", "60"))
    two_programs(demo)
    demo.scons("-j2", "check")
    assert (demo / "met").exists()


def test_checks_take_turns_for_a_device(demo, npu, tmp_path):
    demo.write("check.py", MEETING.replace("SECONDS", "1.5"))
    two_programs(demo)
    run = demo.scons("-j2", "check", "soc=a2", TMPDIR=tmp_path)
    assert summary(run) == [("passed", "demo"), ("passed", "other")]
    assert not (demo / "met").exists()


def test_a_check_can_depend_on_the_soc(demo):
    demo.manifest("programs: {demo: {host_sources: main.cpp, when: [{socs: [a2], check: check.py}]}}")
    run = demo.scons("check")
    assert run.ran("check") == []
    assert "no target of this build has a check" in run.err


def test_the_keys_of_a_check_rebuild_nothing(demo):
    demo.scons()
    demo.replace("ascend.yaml", "check.py", "check.py, check_timeout: 30")
    assert demo.scons().steps == []


def test_a_dry_run_starts_no_check(demo):
    demo.scons()
    assert "check" in demo.scons("-n", "check").out
    assert not (demo / HOST / "obj/demo/check").exists()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("check: check.py, check_timeout: 0", "ascend.yaml:1:"),
        ("check: absent.py", "absent.py"),
    ],
)
def test_bad_keys_are_errors(demo, keys, message):
    demo.manifest(f"programs: {{demo: {{host_sources: main.cpp, {keys}}}}}")
    assert message in demo.scons("check", fails=True).err


def test_a_time_limit_without_a_check_draws_a_warning(demo):
    demo.manifest("programs: {demo: {host_sources: main.cpp, check_timeout: 5}}")
    assert "'demo' has 'check_timeout' but no check" in demo.scons("check").err


def test_the_check_of_a_kernel_has_a_scratch_folder_too(demo):
    demo.write("k.cpp", kernel_source("k"))
    demo.write(
        "check.py",
        """
        import numpy

        def check(kernel):
            x = numpy.zeros(1, "u1")
            kernel.launch("k", 1, x)
            x.tofile(kernel.folder / "x.bin")
        """,
    )
    demo.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, check: check.py}}")
    demo.scons("check")
    assert (demo / HOST / "obj/k/check/x.bin").read_bytes() == b"\1"
