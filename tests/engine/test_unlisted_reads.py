"""What shapes an object, although no depfile lists it."""

import pytest

from harness import HOST

pytestmark = pytest.mark.slow


def value_of_program(project):
    project.scons()
    return project.command(project / HOST / "bin/p", fails=None).status


def test_the_files_that_the_assembler_reads_count(project):
    assembly = r".section .rodata\nblob: .include \"blob.s\"\n.text"
    project.write("p.c", f'__asm__("{assembly}");\nextern char blob[];\nint main() {{ return blob[0]; }}')
    project.manifest("socs: [host]\nprograms: {p: {host_sources: p.c, include_dirs: inc}}")
    project.write("blob.s", '.incbin "blob"\n')
    edits = [("inc/blob", b"\1"), ("inc/blob", b"\2"), ("blob", b"\3"), ("blob.s", b".byte 4\n")]
    for value, (path, content) in enumerate(edits, 1):
        project.write(path, content)
        assert value_of_program(project) == value


def test_the_objects_of_a_thin_archive_count(project):
    project.write("p.c", "int value();\nint main() { return value(); }")
    project.manifest("socs: [host]\nprograms: {p: {host_sources: p.c, link_flags: [-Lext, -lvalue]}}")
    project.write("ext/sub folder/value.c", "int value() { return V; }")
    project.command("gcc", "-c", "-DV=1", "value.c", cwd="ext/sub folder")
    project.command("ar", "rcsT", "libvalue.a", "sub folder/value.o", cwd="ext")
    assert value_of_program(project) == 1
    project.command("gcc", "-c", "-DV=2", "value.c", cwd="ext/sub folder")
    assert value_of_program(project) == 2


def test_a_precompiled_header_of_the_users_counts(project):
    project.write("p.c", '#include "v.h"\nint main() { return V; }')
    project.write("v.h", "#define V 1")
    project.write("forced.h", "")
    flags = f"[-include, forced.h, -include, '{project.write('sub/absolute.h', '')}']"
    project.manifest(f"socs: [host]\nprograms: {{p: {{host_sources: p.c, flags: {flags}}}}}")
    project.scons()
    for name in ("v.h.gch", "forced.h.gch", "sub/absolute.h.gch"):
        project.write(name, "one")
        assert f"because {name} appeared" in project.scons("explain=1").out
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
