"""What shapes an object, although no depfile lists it."""

import pytest

from harness import HOST

pytestmark = pytest.mark.slow


def value_of_program(project):
    project.scons()
    return project.command(project / HOST / "bin/p", fails=None).status


def test_the_file_of_incbin_counts(project):
    assembly = r".section .rodata\nblob: .incbin \"data/blob\"\n.text"
    project.write("p.c", f'__asm__("{assembly}");\nextern char blob[];\nint main() {{ return blob[0]; }}')
    project.manifest("socs: [host]\nprograms: {p: {host_sources: p.c}}")
    for value in (1, 2):
        project.write("data/blob", bytes([value]))
        assert value_of_program(project) == value


def test_a_precompiled_header_of_the_users_counts(project):
    project.write("p.c", '#include "v.h"\nint main() { return V; }')
    project.write("v.h", "#define V 1")
    project.write("v.h.gch", "one")
    project.manifest("socs: [host]\nprograms: {p: {host_sources: p.c}}")
    project.scons()
    project.write("v.h.gch", "two")
    assert "because v.h.gch changed" in project.scons("explain=1").out


def test_the_processor_counts_where_a_flag_says_native(project):
    for name in ("tuned", "plain"):
        project.write(f"{name}.c", f"int {name};")
    project.manifest("""
        socs: [host]
        libraries:
          tuned: {kind: static, host_sources: tuned.c, flags: [-mtune=native]}
          plain: {kind: static, host_sources: plain.c}
    """)
    compiled = []
    for megahertz, flags in ((1000, "sse"), (2000, "sse"), (2000, "sse avx")):
        project.write("../system/proc/cpuinfo", f"cpu MHz\t: {megahertz}\nflags\t: {flags}\n")
        compiled.append(project.scons().compiled)
    assert compiled == [["plain (host)", "tuned (host)"], [], ["tuned (host)"]]
