"""A step that fails, or only seems to succeed, stops the build and leaves nothing to ship."""

import re

import pytest

from harness import A2, kernel_source
from scripts import script

pytestmark = pytest.mark.slow

RETRY = "-disable-machine-licm"
OVERFLOW = "fatal error: error in backend: stack frame size exceeds the limit"


def pasted(project, run, **variables):
    """Run the command that an error offers, from another folder."""
    command = run.err.split("To run it again:\n")[1].splitlines()[0]
    return project.command("sh", "-c", command, cwd="..", fails=None, **variables)


def metadata(symbol, *words):
    section = f'__attribute__((used, section(".ascend.meta.{symbol}")))'
    return f"static const unsigned short meta[] {section} = {{{', '.join(map(str, words))}}};"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"match": ["dav-c220-vec", " -c "], "fail": "k.cpp:1:1: error: no"}, "k.cpp:1:1: error: no\n"),
        ({"match": ["dav-c220-vec", " -c "], "no_output": True}, "bisheng exited with status 0 but wrote nothing"),
        ({"match": ["dav-c220-cube", " -c "], "signal": "SIGSEGV"}, "bisheng was killed by signal 11"),
        ({"match": ["ld.lld"], "no_output": True}, "ld.lld exited with status 0 but wrote nothing"),
        ({"match": ["ld.lld"], "machine": 62}, "the image is for machine 0x3e"),
        ({"match": ["ld.lld"], "drop_symbol": "k_mix_aiv"}, "the entry 'k' has no vec half (k_mix_aiv)"),
        ({"no_suffix": True}, "duplicate symbol: k\n"),
    ],
)
def test_a_fault_fails_the_build_and_removes_the_older_image(npu, toolkit, fault, message):
    npu.kernels(k="mix_aic_1_2")
    npu.scons()
    good = npu.outputs()
    npu.replace("k.cpp", "= 1", "= 2")
    toolkit.faults(fault)
    assert message in npu.scons(fails=True).err
    assert sorted(good) == [f"ascend910b1/release/kernels/k.{suffix}" for suffix in ("json", "o")]
    assert npu.outputs() == {}


def test_a_failure_is_not_remembered_as_a_result(npu, toolkit):
    npu.kernels(k="aiv_only")
    toolkit.faults({"match": ["ld.lld"], "machine": 62})
    npu.scons(fails=True)
    assert npu.scons(fails=True).linked == ["k.o"]
    toolkit.faults()
    assert npu.scons().linked == ["k.o"]


def test_a_half_that_writes_nothing_fails_an_install(npu, toolkit):
    npu.kernels(k="mix_aic_1_2")
    npu.sconstruct('env.Alias("ship", env.Install("shipped", env.AscendProject("ascend.yaml")))')
    toolkit.faults({"match": ["dav-c220-vec", " -c "], "no_output": True})
    npu.scons("-k", "ship", fails=True)
    assert not (npu / "shipped/k.o").exists()


@pytest.mark.parametrize(
    ("work", "message"),
    [
        ('echo text > "${@: -1}"', "it is not an ELF file"),
        ('cp "$4" "${@: -1}"', "the image is not linked"),
    ],
)
def test_a_linker_that_writes_no_image_is_caught(npu, tmp_path, work, message):
    npu.kernels(k="aiv_only")
    assert message in npu.scons(f"linker={script(tmp_path / 'ld.lld', work)}", fails=True).err
    assert npu.outputs() == {}


def test_an_image_with_no_entry_fails(npu):
    npu.kernels(k="aiv_only")
    npu.write("k.cpp", f"#if 0\n{kernel_source('k')}#endif\n")
    assert "the image has no entry" in npu.scons(fails=True).err
    assert npu.outputs() == {}


def test_a_lost_tiling_key_fails(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.manifest("kernels:\n  k: {sources: k.cpp, type: aiv_only, tiling_keys: [1, 2]}")
    toolkit.faults({"match": ["ld.lld"], "drop_symbol": "k_2"})
    assert "the image has no entry 'k_2'\n  It holds: " in npu.scons(fails=True).err


def test_a_dropped_half_is_a_warning_and_another_ratio_or_unnamed_halves_fail(npu, toolkit):
    npu.kernels(dropped="mix_aic_1_2", ratio="mix_aic_1_2", plain="mix_aic_1_2")
    npu.write("dropped.cpp", kernel_source("dropped", before=metadata("dropped_mix_aic", 1, 4, 6, 0)))
    cube, vec = (metadata(f"ratio_mix_{core}", 3, 4, 1, 1) for core in ("aic", "aiv"))
    npu.write("ratio.cpp", kernel_source("ratio", before=f"namespace a {{ {cube} }}\nnamespace b {{ {vec} }}"))
    npu.replace("ascend.yaml", "plain.cpp,", "plain.cpp, link_flags: [--allow-multiple-definition],")
    toolkit.faults({"match": ["ld.lld"], "drop_symbol": "dropped_mix_aiv"}, {"match": ["plain.cpp"], "no_suffix": True})
    errors = npu.scons("-k", fails=True).err
    assert "warning: the entry 'dropped' has no vec half (dropped_mix_aiv): the compiler dropped it" in errors
    assert "the entry 'ratio' is mix_aic_1_2, but the runtime would start it as a mixed 1:1 task" in errors
    assert re.search("'plain' is mix_aic_1_2, .* as a plain cube task.*\n.*no _mix_aic and _mix_aiv symbols", errors)
    assert [path.name for path in (npu / A2).glob("kernels/*.o")] == ["dropped.o"]


def test_a_source_error_is_not_retried_and_its_command_can_be_pasted(npu, toolkit, tmp_path):
    # Like the vendor's, this compiler needs the toolkit's libraries, which the user's shell does not have.
    guard = f'[[ $LD_LIBRARY_PATH == "{toolkit.root}/lib64:/mine" ]] || exit 99'
    compiler = script(tmp_path / "my tools/bisheng", f'{guard}\nexec "{toolkit.compiler}" "$@"')
    headers = npu.write("../it's here/value.h", "#define VALUE 1\n").parent
    npu.write("源 $k;.cpp", kernel_source("k", "x[0] = VALUE + sizeof(TEXT) + undeclared;", "#include <value.h>"))
    npu.manifest("""kernels:\n  k: {sources: "源 $k;.cpp", type: aiv_only, defines: {TEXT: '"a $b; `c` ''d''"'}}""")
    npu.environment["LD_LIBRARY_PATH"] = "/mine"
    run = npu.scons(f"compiler={compiler}", CPLUS_INCLUDE_PATH=headers, fails=True)
    assert "源 $k;.cpp:3:" in run.err
    assert "bisheng exited with status 1" in run.err
    assert len([call for call in toolkit.calls() if "-c" in call["argv"]]) == 1

    again = pasted(npu, run)
    assert again.status == 1
    assert again.err in run.err
    assert "undeclared" in again.err
    npu.replace("源 $k;.cpp", " + undeclared", "")
    assert pasted(npu, run).status == 0


def test_a_failed_link_of_merged_objects_can_be_pasted(npu):
    npu.write("a.cpp", kernel_source("a", "absent();", "void absent();"))
    npu.write("b.cpp", kernel_source("b"))
    npu.manifest("kernels:\n  k: {sources: [a.cpp, b.cpp], type: aiv_only}")
    run = npu.scons(fails=True)
    assert "undefined symbol: _Z6absentv" in run.err
    assert "undefined symbol: _Z6absentv" in pasted(npu, run).err


def test_a_failed_check_can_be_pasted(project):
    project.write("k.cpp", kernel_source("k"))
    project.write("check.py", "def check(kernel):\n    assert False, 'seven is not eight'\n")
    project.manifest("kernels:\n  k: {sources: k.cpp, type: aiv_only, check: check.py}")
    again = pasted(project, project.scons("soc=host", "check", fails=True))
    assert again.status != 0
    assert "seven is not eight" in again.text


@pytest.mark.parametrize("words", [OVERFLOW, "k.cpp:3:1: error: stack frame size (40000) exceeds limit (32768)"])
def test_a_retry_that_rescues_a_compile_is_reported(npu, toolkit, words):
    npu.kernels(k="aiv_only")
    toolkit.faults({"match": [" -c "], "unless": [RETRY], "fail": words})
    run = npu.scons()
    first, second = (call["argv"] for call in toolkit.calls() if "-c" in call["argv"])
    assert second == [*first, "-mllvm", RETRY]
    assert f"warning: k (vec) k.cpp compiled only on a retry with -mllvm {RETRY}" in run.err
    assert "stack frame size" in run.err
    assert run.linked == ["k.o"]


def test_a_retry_that_fails_keeps_the_first_diagnostic(npu, toolkit):
    npu.kernels(k="aiv_only")
    toolkit.faults({"match": [RETRY], "fail": "second words"}, {"match": [" -c "], "fail": OVERFLOW})
    error = npu.scons(fails=True).err
    assert [RETRY in call["argv"] for call in toolkit.calls() if "-c" in call["argv"]] == [False, True]
    assert OVERFLOW in error
    assert "second words" not in error
    assert RETRY not in error


def test_a_target_that_cannot_be_planned_is_not_called_up_to_date(npu):
    npu.kernels(good="aiv_only", bad="aiv_only")
    (npu / "bad.cpp").unlink()
    run = npu.scons("-k", "bad", "good", fails=True)
    assert "is up to date" not in run.out
    assert run.linked == ["good.o"]
