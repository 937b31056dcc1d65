"""A link runs again when anything that the linker read has changed, or when it would now find another file."""

import shutil

import pytest

from harness import HOST, need

pytestmark = pytest.mark.slow


def write_library(project, path, value, *flags):
    """Write a shared library or an archive whose function returns a value."""
    file = project.write(path, b"")
    file.unlink()
    source = f"int value() {{ return {value}; }}"
    if path.endswith(".a"):
        project.command("g++", "-xc++", "-c", "-", "-o", "value.o", stdin=source)
        project.command("ar", "rcsD", path, "value.o")
    else:
        project.command("g++", "-xc++", "-shared", "-fPIC", "-", "-o", path, *flags, stdin=source)


def write_program(project, keys, more=""):
    project.write("main.cpp", "int value();\nint main() { return value(); }")
    project.manifest(f"socs: [host]\n{more}\nprograms:\n  demo: {{host_sources: main.cpp, {keys}}}\n")


def value_of_program(project):
    return project.command(project / f"{HOST}/bin/demo", fails=None).status


@pytest.mark.parametrize("flag", ["-fuse-ld=bfd", "-fuse-ld=gold", "-flto"])
def test_an_archive_behind_a_linker_script_counts(project, flag):
    if flag.endswith("gold"):
        need("ld.gold")
    write_library(project, "out side/libreal.a", 1)
    project.write("out side/libvalue.so", "GROUP(libreal.a)")
    write_program(project, f"link_flags: [{flag}, -Lout side, -lvalue]")
    project.scons()
    assert project.scons().steps == []

    write_library(project, "out side/libreal.a", 2)
    run = project.scons("explain=1")
    assert (run.compiled, run.linked) == ([], ["demo"])
    assert "out side/libreal.a changed" in run.text
    assert value_of_program(project) == 2

    write_library(project, "out side/libreal.a", 1)
    shutil.rmtree(project / "build")
    assert project.scons().linked == []
    assert value_of_program(project) == 1


def test_a_library_that_would_now_be_found_first_counts(project):
    write_library(project, "second/libreal.a", 1)
    project.write("value.ld", "INPUT(-lreal)")
    write_program(project, "link_flags: [-Lfirst, -Lsecond, -Lthird, value.ld], rpath: [first]")
    project.scons()

    write_library(project, "third/libreal.a", 9)
    assert project.scons().steps == []
    for value, path in enumerate(("first/libreal.a", "first/libreal.so"), 2):
        write_library(project, path, value)
        assert f"{path} appeared" in project.scons("explain=1").text
        assert value_of_program(project) == value


def test_a_shared_library_of_a_package_is_upgraded_in_place(project, tmp_path):
    package = f"uses: {{value: {{folders: ['{tmp_path}/value'], library_dirs: ['{{root}}'], libraries: [value]}}}}"
    write_program(project, "uses: [value]", package)
    for version in (1, 2):
        write_library(project, f"{tmp_path}/value/libvalue.so", version, f"-Wl,-soname,libvalue.so.{version}")
        assert project.scons().linked == ["demo"]
        assert f"libvalue.so.{version}".encode() in (project / f"{HOST}/bin/demo").read_bytes()


def test_a_linker_with_no_dependency_file_is_traced(project):
    old_driver = 'case "$*" in *--help*) g++ "$@" | grep -v dependency;; *dependency*) exit 1;; *) g++ "$@";; esac'
    project.write("cxx", f"#!/bin/sh\n{old_driver}\n").chmod(0o755)
    project.environment["CXX"] = project / "cxx"
    project.write("out side/libvalue.so", "GROUP(libreal.a)")
    write_program(project, "link_flags: [-Lout side, -lvalue]")
    for value in (1, 2):
        write_library(project, "out side/libreal.a", value)
        assert project.scons().err == ""
        assert value_of_program(project) == value
    assert project.scons().steps == []
