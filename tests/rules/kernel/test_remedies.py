"""Errors of the device compiler that the toolchain file has a remedy for, and sources that it must not get."""

import pytest

from harness import kernel_source

JUMP = "k.cpp:2:1: error: out of jump/jumpc imm range"
EXPAND = "-cce-aicore-jump-expand=true"


def compiles(toolkit, source):
    return [call["argv"] for call in toolkit.calls() if "-c" in call["argv"] and source in call["argv"]]


def test_a_long_jump_is_retried_in_kernels_and_single_source_files(npu, toolkit):
    npu.write("k.cpp", kernel_source("k"))
    npu.write("lib.cpp", kernel_source("other"))
    npu.manifest("""
        kernels: {k: {sources: k.cpp, type: aiv_only, flags: [-mllvm, -cce-aicore-jump-expand=false]}}
        libraries: {ops: {sources: lib.cpp}}
    """)
    toolkit.faults(*({"match": [" -c ", name], "unless": [EXPAND], "fail": JUMP} for name in ("k.cpp", "lib.cpp")))
    run = npu.scons()
    assert run.err.count(f"compiled only on a retry with -mllvm {EXPAND}\n") == 2
    first, second = compiles(toolkit, "k.cpp")
    place = first.index("-cce-aicore-jump-expand=false")
    assert second == [*first[: place - 1], *first[place + 1 :], "-mllvm", EXPAND]


def test_remedies_add_up_and_one_that_does_not_help_gives_its_advice(npu, toolkit):
    npu.kernels(k="aiv_only")
    overflow = {"match": [" -c "], "unless": ["-disable-machine-licm"], "fail": "error: stack size exceeded"}
    toolkit.faults(overflow, {"match": [" -c "], "fail": JUMP})
    error = npu.scons(fails=True).err
    first, second, third = compiles(toolkit, "k.cpp")
    assert (second, third) == ([*first, "-mllvm", "-disable-machine-licm"], [*second, "-mllvm", EXPAND])
    assert "error: stack size exceeded" in error
    assert "note: the kernel is too large for short jumps" in error
    assert "note: to need less stack" in error


@pytest.mark.parametrize("target", ["libraries: {t: {sources: k.aicpu}}", "kernels: {t: {sources: '*.aicpu'}}"])
def test_ai_cpu_code_is_refused(npu, toolkit, target):
    npu.write("k.aicpu", "unsigned k(void*) { return 0; }")
    npu.manifest(target)
    assert "error: k.aicpu is code for the AI CPU" in npu.scons(fails=True).err
    assert compiles(toolkit, "k.aicpu") == []
