"""What the flags do not show: the compiler behind a wrapper, and the folders that it searches."""

import pytest

from harness import HOST, kernel_source, need

pytestmark = pytest.mark.slow


def script(project, path, text):
    project.write(path, f"#!/bin/sh\n{text}\n").chmod(0o755)
    return project / path


@pytest.fixture
def program(project):
    """Its exit status is the V of v.h, once from C and once from C++."""
    project.write("late/v.h", "#define V 1")
    project.write("part.c", "#include <v.h>\nint from_c(void) { return V; }")
    project.write("main.cpp", '#include <v.h>\nextern "C" int from_c();\nint main() { return 10 * from_c() + V; }')
    project.manifest("socs: [host]\nprograms: {p: {host_sources: [main.cpp, part.c], flags: [-idirafter, late]}}")
    return project


def result(project):
    project.scons()
    return project.command(project / HOST / "bin/p", fails=None).status


def test_a_wrappers_folders_and_those_of_each_language_are_watched(program):
    program.environment["CXX"] = script(program, "cxx", 'exec g++ -Ibefore "$@" -isystem after')
    program.environment.update(C_INCLUDE_PATH="for_c", CPLUS_INCLUDE_PATH="for_cxx")
    assert result(program) == 11
    for folder, value, expected in (("for_c", 2, 21), ("for_cxx", 3, 23), ("after", 4, 44), ("before", 5, 55)):
        program.write(f"{folder}/v.h", f"#define V {value}")
        assert result(program) == expected
    assert program.scons().steps == []


def test_a_folder_that_is_also_a_system_folder_is_searched_late(program):
    program.replace("ascend.yaml", "-idirafter, late", "-Ilate, -Iearly, -isystem, late")
    program.write("early/other.h", "")
    assert result(program) == 11
    program.write("early/v.h", "#define V 2")
    assert result(program) == 22


def test_the_folders_of_a_targets_sysroot_are_watched(program):
    program.write("root/usr/include/stdc-predef.h", "")
    program.replace("ascend.yaml", "-idirafter, late", "-idirafter, late, -isysroot, root")
    assert result(program) == 11
    program.write("root/usr/include/v.h", "#define V 2")
    assert result(program) == 22


def test_the_folders_of_a_device_compilers_wrapper_are_watched(npu, toolkit):
    npu.environment["PYASC_COMPILER"] = script(npu, "bisheng", f'exec {toolkit.compiler} -Ibefore "$@"')
    npu.write("late/v.h", "#define V 1")
    npu.write("before/other.h", "")
    npu.write("k.cpp", kernel_source("k", "x[0] = V;", "#include <v.h>"))
    npu.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, include_dirs: [late]}}")
    npu.scons()
    npu.write("before/v.h", "#define V 2")
    assert "because before/v.h appeared" in npu.scons("explain=1").out


@pytest.mark.parametrize("call", ['"$(dirname "$0")/real"', '"${REAL:-none}"'])
def test_a_compiler_that_is_replaced_behind_a_wrapper_is_noticed(program, call):
    program.write("late/v.h", "")
    real = script(program, "tools/real", 'exec g++ -DV=1 "$@"')
    program.environment.update(CXX=script(program, "tools/cxx", f'exec {call} "$@"'), REAL=real)
    assert result(program) == 11
    script(program, "tools/real", 'exec g++ -DV=2 "$@"')
    assert result(program) == 22
    program.environment["REAL"] = script(program, "tools/other", 'exec g++ -DV=3 "$@"')
    assert result(program) == (33 if "REAL" in call else 22)


def test_a_link_behind_a_wrapper_may_lead_to_another_compiler(program):
    program.write("late/v.h", "#ifdef __clang__\n#define V 2\n#else\n#define V 1\n#endif")
    program.environment["CXX"] = script(program, "cxx", f'exec {program / "c++"} "$@"')
    for compiler, expected in (("g++", 11), ("clang++", 22)):
        (program / "c++").unlink(missing_ok=True)
        (program / "c++").symlink_to(need(compiler))
        assert result(program) == expected


def test_force_repeats_the_probes(program):
    program.environment["CXX"] = script(program, "cxx", 'echo "$@" >> ./calls\nexec g++ "$@"')
    counts = []
    for words in ((), (), ("cache=force",)):
        program.write("calls", "")
        program.scons(*words)
        counts.append((program / "calls").read_text().count("-fsyntax-only"))
    assert counts == [1, 0, 1]
