"""scons-ascend run"""

import signal

import pytest

from harness import need

pytestmark = pytest.mark.slow

ECHO = r"""
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <unistd.h>
    int main(int count, char** words) {
        if (count == 2 && !strcmp(words[1], "abort")) abort();
        if (count == 2 && !strcmp(words[1], "folder")) return !puts(getcwd(nullptr, 0));
        if (count == 2 && !strcmp(words[1], "input")) return putchar(getchar()) == EOF;
        for (int index = 1; index < count; index++) printf("[%s]", words[index]);
        return count - 1;
    }
"""
LAUNCH = """
    #include "acl/acl.h"
    #include "kernel_operator.h"
    __global__ __aicore__ void fill(GM_ADDR x) { x[0] = 1; }
    int main() {
        aclInit(nullptr);
        fill<<<8, nullptr, nullptr>>>(nullptr);
    }
"""


@pytest.fixture
def demo(project):
    project.write("main.cpp", ECHO)
    project.manifest("socs: [host]\nprograms: {demo: {host_sources: main.cpp}}\n")
    return project


def test_arguments_go_as_typed_and_the_status_comes_back(demo):
    words = ["a b", "--under", "soc=a2", "", "$HOME", "--", "*"]
    run = demo.cli("run", "demo", "--", *words, fails=True)
    assert run.out == "".join(f"[{word}]" for word in words)
    assert run.status == len(words)


def test_the_program_has_the_callers_folder_input_and_signals(demo):
    (demo / "data").mkdir()
    assert demo.cli("run", "demo", "--", "folder", cwd="data").out == f"{demo / 'data'}\n"
    assert demo.cli("run", "demo", "--", "input", stdin="x").out == "x"
    assert demo.cli("run", "demo", "--", "abort", fails=True).status == -signal.SIGABRT


def test_an_edit_is_built_first_and_a_failed_build_runs_nothing(demo):
    demo.cli("run", "demo")
    demo.replace("main.cpp", "[%s]", "(%s)")
    assert demo.cli("run", "demo", "--", "x", fails=True).out == "(x)"
    demo.replace("main.cpp", "abort();", "mistake;")
    run = demo.cli("run", "demo", "--", "x", fails=True)
    assert run.out == ""
    assert "mistake" in run.err


def test_gdb_gets_the_program_and_its_arguments(demo):
    need("gdb")
    run = demo.cli("run", "--under", "gdb -batch -ex 'show args'", "demo", "profile=debug", "--", "first")
    assert 'is "first"' in run.out


@pytest.mark.parametrize(
    ("mode", "library"), [("npu", "libruntime.so"), ("sim", "libruntime_camodel.so"), ("cpu", "libcpudebug.so")]
)
def test_a_program_finds_the_libraries_of_its_run_mode(npu, toolkit, mode, library):
    npu.write("demo.cpp", LAUNCH)
    npu.manifest("programs: {demo: {sources: demo.cpp}}")
    # The toolkit's stubs stand in for the driver.
    run = npu.cli("run", "demo", f"run_mode={mode}", LD_LIBRARY_PATH=toolkit.root / "devlib")
    assert run.out == f"{library} launches fill\n"


def test_a_tool_is_also_sought_in_the_toolkit(demo, npu, toolkit):
    profiler = npu.write(toolkit.root / "tools/profiler/bin/msprof", '#!/bin/sh\necho "$1" "${2##*/}" "$3"\n')
    profiler.chmod(0o755)
    assert npu.cli("run", "--under", "msprof op", "demo", "--", "x").out == "op demo x\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "'run' takes the name of one program"),
        (["demo", "input.bin"], "The program's own arguments go after '--'"),
        (["dmeo"], "there is no target 'dmeo'"),
        (["ops"], "'ops' is no program"),
        (["skipped"], "'skipped' is skipped on host"),
        (["demo", "soc=host,a2"], "can run on one SoC at a time"),
        (["--under", "absent-tool", "demo"], "'absent-tool' is neither on PATH nor in the toolkit"),
        (["--under", "gdb '", "demo"], "cannot split --under"),
    ],
)
def test_a_wrong_command_line_gets_one_error(project, words, message):
    project.write("main.cpp", ECHO)
    project.manifest("""
        socs: [host]
        libraries: {ops: {host_sources: main.cpp}}
        programs:
          demo: {host_sources: main.cpp}
          skipped: {host_sources: main.cpp, socs: [a2]}
    """)
    run = project.cli("run", *words, fails=True)
    assert message in run.err
    assert run.out == ""
