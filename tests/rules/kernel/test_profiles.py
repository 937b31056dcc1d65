"""Profiles, and the option that keeps intermediates."""

import re

import numpy
import pytest

import standin
from harness import A2, kernel_source, need
from scons_ascend import runtime

pytestmark = pytest.mark.slow


def test_each_profile_has_its_flags_and_keeps_its_own_outputs(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("""
        profiles: {trace: {extends: debug, defines: [TRACE]}}
        kernels: {k: {sources: k.cpp, type: aiv_only}}
    """)
    marks = ("-g", "-DASCENDC_DUMP=1", "--cce-enable-sanitizer", "--dependent-libraries", "-DTRACE")
    expected = {
        "release": (),
        "debug": ("-g",),
        "print": ("-DASCENDC_DUMP=1",),
        "sanitize": ("--cce-enable-sanitizer", "--dependent-libraries"),
        "trace": ("-g", "-DTRACE"),
    }
    for profile, words in expected.items():
        npu.scons(f"profile={profile}")
        used = {word for call in toolkit.calls() for word in call["argv"]}
        assert tuple(mark for mark in marks if mark in used) == words
    assert sorted(path.split("/")[1] for path in npu.outputs() if path.endswith(".o")) == sorted(expected)
    assert npu.scons().steps == []
    assert npu.scons("profile=sanitize", "soc=a5").err == ""
    assert any("-cce-aicore-long-call" in call["argv"] for call in toolkit.calls())


def test_older_releases_print_into_a_buffer_and_have_no_sanitizer_for_a5(npu, tmp_path):
    npu.kernels(k="aiv_only")
    npu.scons("profile=print", f"cann={standin.install(tmp_path / 'old', version='8.5.0').root}")
    printing = A2.replace("release", "print")
    (entry,) = npu.description("k", printing)["scons_ascend"]["entries"]
    assert [parameter.get("supplied") for parameter in entry["parameters"]] == [None, "dump"]
    assert "InitDump(false, " in next((npu / printing).glob("gen/k/*.cpp")).read_text()
    run = npu.scons("profile=sanitize", "soc=a5", f"cann={standin.install(tmp_path / 'later', version='9.0.0').root}")
    assert "has no sanitizer for Ascend950DT_9582" in run.err


def test_printing_with_no_buffer_draws_a_warning_where_the_release_needs_one(npu, tmp_path):
    text = 'AscendC::printf("text");'
    npu.write("bare.cpp", kernel_source("bare", text))
    npu.write("own.cpp", kernel_source("own", "AscendC::InitDump(false, x, 1024);" + text))
    npu.write("both.cpp", kernel_source("both", text))
    npu.manifest("""
        kernels:
          bare: {sources: bare.cpp, type: aiv_only, wrapper: false}
          own: {sources: own.cpp, type: aiv_only, wrapper: false}
          wrapped: {sources: bare.cpp, type: aiv_only}
        libraries:
          cce: {sources: both.cpp, flow: cce, type: aiv_only, kind: static}
          asc: {sources: both.cpp, flow: asc, kind: static}
    """)
    run = npu.scons("profile=print", f"cann={standin.install(tmp_path / 'old', version='8.5.0').root}")
    assert sorted(re.findall(r"warning: '(\w+)' calls \S+ with no buffer", run.err)) == ["bare", "cce"]
    assert npu.scons("-n", "profile=print").err == ""


def test_turning_printing_on_by_the_vendors_macro_draws_a_warning(npu):
    npu.write("k.cpp", kernel_source("k", 'AscendC::printf("text");'))
    npu.manifest("""
        kernels:
          loud: {sources: k.cpp, type: aiv_only, defines: {ASCENDC_DUMP: 1}}
          quiet: {sources: k.cpp, type: aiv_only, flags: [-DASCENDC_DUMP=0]}
    """)
    (message,) = re.findall(r": (?:warning|note): (.*)", npu.scons().err)
    assert message.startswith("'loud' calls printf and defines ASCENDC_DUMP itself")


def test_a_file_with_host_and_device_code_gets_a_note_only_for_the_devices_printing(npu):
    npu.write("device.asc", kernel_source("device", 'AscendC::printf("text");'))
    npu.write("host.asc", kernel_source("host") + '#include <stdio.h>\nvoid greet() { printf("text"); }\n')
    npu.manifest('libraries: {ops: {sources: "*.asc", kind: static}}')
    (note,) = re.findall(r".*: note: .*", npu.scons().err)
    assert note.startswith("device.asc:")
    assert note.endswith("'ops' calls AscendC::printf, which does nothing under profile=release")


def test_a_kernel_prints_only_in_the_print_profile(project, capsys):
    project.write("k.cpp", kernel_source("k", 'AscendC::printf("block %d\\n", AscendC::GetBlockIdx());'))
    project.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    for profile, text in (("print", "block 0\nblock 1\n"), ("debug", "")):
        project.scons("soc=host", f"profile={profile}")
        runtime.load(project / f"build/host/{profile}/kernels/k.json").launch("k", 2, None)
        assert capsys.readouterr().out == text


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_sanitize_profile_catches_an_overrun_and_an_overflow(project, compiler):
    source = 'extern "C" __global__ __aicore__ void k(__gm__ int* x, int at) { x[at] += 1; }'
    project.write("k.cpp", source)
    project.manifest("kernels: {k: {sources: k.cpp, type: aiv_only}}")
    project.scons("soc=host", "profile=sanitize", f"cxx={need(compiler)}")
    kernel = runtime.load(project / "build/host/sanitize/kernels/k.json")
    kernel.launch("k", 1, x := numpy.int32([0, 2**31 - 1]), 0)
    assert x[0] == 1
    with pytest.raises(runtime.AscendError, match="heap-buffer-overflow"):
        kernel.launch("k", 1, x, 2)
    with pytest.raises(runtime.AscendError, match="signed integer overflow"):
        kernel.launch("k", 1, x, 1)


def test_intermediates_are_kept_on_request_without_a_recompile(npu):
    npu.write("k.cpp", kernel_source("k", "x[0] = WHO;"))
    npu.manifest("kernels: {k: {sources: k.cpp, type: mix_aic_1_2, defines: {WHO: 11}, cube: {defines: {WHO: 22}}}}")
    npu.scons()
    run = npu.scons("intermediates=1")
    assert (len(run.ran("preprocess")), run.compiled) == (2, [])
    for core, value in (("vec", 11), ("cube", 22)):
        assert f"x[0] = {value};" in next((npu / A2).glob(f"obj/k/k.cpp-*.{core}.ii")).read_text()
    assert npu.scons("intermediates=1").steps == []
    npu.scons()
    assert not list((npu / A2).glob("obj/k/*.ii"))
