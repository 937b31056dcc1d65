"""Variants, which are separate images, and tiling keys, which share one."""

import re

import numpy
import pytest

from harness import HOST, kernel_source
from scons_ascend import runtime

pytestmark = pytest.mark.slow

LARGEST = 2**64 - 1


def test_a_matrix_cut_to_two_compiles_two_and_a_dry_run_says_so(npu, toolkit):
    npu.write("k.cpp", kernel_source("k", "x[0] = TILE + STAGES + sizeof(T);"))
    npu.manifest("""
        kernels:
          k:
            sources: k.cpp
            type: aiv_only
            variants: {TILE: [16, 32, 64, 128], T: [half, float, int], STAGES: [1, 2]}
            only: [{TILE: [64, 128], T: half}]
            exclude: [{STAGES: 1}]
    """)
    two = ["k.128.half.2 (vec)", "k.64.half.2 (vec)"]
    assert npu.scons("-n").compiled == two
    assert not [call for call in toolkit.calls() if "-c" in call["argv"]]
    assert npu.scons().compiled == two
    assert len([call for call in toolkit.calls() if "k.cpp" in call["argv"]]) == 2
    assert npu.description("k.64.half.2")["scons_ascend"]["defines"] == {"TILE": "64", "T": "half", "STAGES": "2"}


def test_each_variant_is_a_target_with_its_own_settings_type_and_socs(npu):
    npu.write("k.cpp", kernel_source("k", "x[0] = sizeof(DTYPE_X);"))
    npu.manifest("""
        kernels:
          k:
            sources: k.cpp
            type: aiv_only
            variants:
              dtype:
                fp16: {tensors: {x: fp16, y: {dtype: int32, format: fractal_nz}}}
                bf16: {tensors: {x: bfloat16}, socs: [a2], type: aic_only}
    """)
    assert npu.scons("k.fp16").compiled == ["k.fp16 (vec)"]
    assert npu.description("k.fp16")["scons_ascend"]["defines"] == {
        "DTYPE_X": "half",
        "ORIG_DTYPE_X": "DT_FLOAT16",
        "FORMAT_X": "FORMAT_ND",
        "DTYPE_Y": "int32_t",
        "ORIG_DTYPE_Y": "DT_INT32",
        "FORMAT_Y": "FORMAT_FRACTAL_NZ",
    }
    assert npu.scons("k").compiled == ["k.bf16 (cube)"]
    assert npu.scons("soc=310p").compiled == ["k.fp16 (aicore)"]


def test_too_many_variants_are_refused_with_their_count(npu):
    axes = ", ".join(f"{axis}: {list(range(11))}" for axis in "ABCD")
    npu.manifest(f"kernels:\n  k: {{sources: k.cpp, variants: {{{axes}}}}}")
    assert "ascend.yaml:2:3: error: 'k' has 14641 variants; it needs from 1 to 10000" in npu.scons(fails=True).err


KEYED = f"""
    #include "kernel_operator.h"
    #define WIDE {LARGEST}UL
    // Never inlined, so that a linker which kept one key's copy for all would show.
    __attribute__((noinline)) __aicore__ inline int chosen() {{
        if (TILING_KEY_IS(1)) {{ return 10; }} else if (TILING_KEY_IS(2)) {{ return 20; }}
        else if (TILING_KEY_IS(WIDE)) {{ return 30; }}
        return -1;
    }}
    extern "C" __global__ __aicore__ void k(GM_ADDR x) {{
        KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
        KERNEL_TASK_TYPE(2, KERNEL_TYPE_MIX_AIC_1_1);
        KERNEL_TASK_TYPE(WIDE, KERNEL_TYPE_AIC_ONLY);
        x[g_coreType == AscendC::AIV] = chosen();
    }}
"""


def test_each_key_is_compiled_for_its_cores_into_one_image_and_takes_its_branch(npu):
    npu.write("k.cpp", KEYED)
    npu.manifest("kernels: {k: {sources: k.cpp, tiling_keys: auto}}")
    run = npu.scons()
    assert run.compiled == [f"k (cube, key {LARGEST})", "k (cube, key 2)", "k (vec, key 1)", "k (vec, key 2)"]
    assert (run.linked, run.err) == (["k.o"], "")
    described = npu.description("k")
    assert [(e["kernelName"], e["tilingKey"], e["taskRation"]) for e in described["kernelList"]] == [
        ("k_1", 1, "0:1"),
        ("k_2", 2, "1:1"),
        (f"k_{LARGEST}", LARGEST, "1:0"),
    ]
    assert (described["taskRation"], described["magic"]) == ("tilingKey", "RT_DEV_BINARY_MAGIC_ELF")
    assert described["scons_ascend"]["entries"][1]["symbols"] == {"cube": "k_2_mix_aic", "vec": "k_2_mix_aiv"}
    assert npu.scons().steps == []

    npu.scons("soc=host")
    kernel = runtime.load(npu / HOST / "kernels/k.json")
    for key, expected in ((1, [0, 10]), (2, [20, 20]), (LARGEST, [30, 0])):
        kernel.launch("k", 1, x := numpy.zeros(2, numpy.uint8), tiling_key=key)
        assert x.tolist() == expected


def test_changing_the_list_of_keys_compiles_only_the_new_one(npu):
    npu.write("k.cpp", KEYED)
    npu.manifest("kernels: {k: {sources: k.cpp, type: aiv_only, tiling_keys: [1, 2]}}")
    assert npu.scons().compiled == ["k (cube, key 2)", "k (vec, key 1)", "k (vec, key 2)"]
    npu.replace("ascend.yaml", "[1, 2]", "[1, 0x10]")
    run = npu.scons()
    assert run.compiled == ["k (vec, key 16)"]
    assert "lists the tiling key 16, which its source never tests" in run.err
    assert [entry["kernelName"] for entry in npu.description("k")["kernelList"]] == ["k_1", "k_16"]


def test_branches_that_would_vanish_draw_a_warning(npu):
    test = "if (TILING_KEY_IS(3)) x[0] = 1;"
    npu.write("k.cpp", kernel_source("k", test))
    npu.write("plain.cpp", kernel_source("k"))
    npu.write("helper.cpp", f'#include "kernel_operator.h"\n__aicore__ void help(GM_ADDR x) {{ {test} }}')
    npu.manifest("""
        kernels:
          unlisted: {sources: k.cpp, type: aiv_only}
          zero: {sources: k.cpp, type: aiv_only, tiling_keys: [0]}
          apart: {sources: [plain.cpp, helper.cpp], type: aiv_only, tiling_keys: auto}
    """)
    warned = re.findall(r"^(\S+): warning: .*?'(\w+)'.* tiling key 0 alone", npu.scons().err, re.MULTILINE)
    assert sorted(warned) == [("helper.cpp:2", "apart"), ("k.cpp:3", "unlisted"), ("k.cpp:3", "zero")]
    assert [entry["kernelName"] for entry in npu.description("apart")["kernelList"]] == ["k_0"]


def test_a_key_must_be_a_64_bit_number(npu):
    npu.write("test.cpp", kernel_source("k", "if (TILING_KEY_IS(FIRST)) x[0] = 1;", "constexpr int FIRST = 1;"))
    npu.write("type.cpp", kernel_source("k", "KERNEL_TASK_TYPE(FIRST, KERNEL_TYPE_AIC_ONLY);"))
    npu.manifest("kernels: {a: {sources: test.cpp, tiling_keys: auto}, b: {sources: type.cpp, tiling_keys: [1]}}")
    run = npu.scons("-k", fails=True)
    for name in ("test", "type"):
        assert f"{name}.cpp:3: error: the tiling key 'FIRST' is not a number" in run.err
    npu.replace("ascend.yaml", "[1]", f"[{LARGEST + 1}]")
    assert "does not fit in 64 bits" in npu.scons(fails=True).err
