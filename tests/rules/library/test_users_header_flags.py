"""No flag of the user's hides a header from the build."""

import pytest

from harness import HOST
from scons_ascend.formats.depfile import split_depfile_flags

pytestmark = pytest.mark.slow


def write_program(project, flags):
    project.write("main.cpp", "#include <value.h>\nint main() { return VALUE; }")
    project.manifest(f"socs: [host]\nprograms:\n  demo: {{host_sources: main.cpp, flags: [{flags}]}}")


def value_of_program(project):
    return project.command(project / f"{HOST}/bin/demo", fails=None).status


@pytest.mark.parametrize(
    "flags, compiler", [("-MMD, -MP", "g++"), ("'-Wp,-MMD,own.d'", "g++"), ("'@flags.txt'", "g++"), ("-g", "g++ -MMD")]
)
def test_a_depfile_flag_is_left_out_with_a_warning(project, flags, compiler):
    project.environment["CXX"] = compiler
    project.write("flags.txt", "-MMD -MF own.d")
    project.write("system/value.h", "#define VALUE 1")
    write_program(project, f"{flags}, -isystem, system")
    assert "ascend.yaml:3:3: warning: 'demo' is compiled without -MMD" in project.scons().text
    project.write("system/value.h", "#define VALUE 2")
    project.scons()
    assert value_of_program(project) == 2
    assert not (project / "own.d").exists()


@pytest.mark.parametrize(
    "flags, others",
    [
        ("-MT target -O2 -MFfile --write-user-dependencies", "-O2"),
        ("-Wp,-DA,-MMD,file,-DB", "-Wp,-DA,-DB"),
        ("-Xpreprocessor -MMD -Xpreprocessor file -Xpreprocessor -DA", "-Xpreprocessor -DA"),
        ("-Xlinker -M -MP", "-Xlinker -M"),
    ],
)
def test_only_depfile_flags_are_left_out(flags, others):
    kept, _ = split_depfile_flags(flags.split())
    assert kept == others.split()


@pytest.mark.parametrize(
    "flags, compiler",
    [
        ("-Isecond", "g++ -Ifirst"),
        ("--include-directory=first, --include-directory, second", "g++"),
        ("'-Wp,-Isecond', -Ifirst", "g++"),
        ("-Xpreprocessor, -Ifirst, --include-directory-after=second", "g++"),
        ("-iprefix, ./, -iwithprefix, second, -iwithprefixbefore, first", "g++"),
    ],
)
def test_a_header_appears_in_an_earlier_folder(project, flags, compiler):
    project.environment["CXX"] = compiler
    project.write("second/value.h", "#define VALUE 1")
    write_program(project, flags)
    project.scons()
    project.write("first/value.h", "#define VALUE 2")
    assert "first/value.h appeared" in project.scons("explain=1").text
    assert value_of_program(project) == 2
