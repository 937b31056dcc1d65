"""Kernels under run_mode=emu."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from harness import kernel_source, need
from scons_ascend import runtime
from scons_ascend.errors import AscendError

pytestmark = pytest.mark.slow

EMU = ("soc=a2", "run_mode=emu")
OUT = "build/ascend910b1/release-emu"

SCALE = """
#include "kernel_operator.h"
using namespace AscendC;

template <pipe_t from, pipe_t to>
__aicore__ inline void Order(bool is_wanted) {
    if (!is_wanted) return;
    set_flag(from, to, EVENT_ID0);
    wait_flag(from, to, EVENT_ID0);
}

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, uint32_t mistake) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    TPipe pipe;
    TBuf first, second;
    pipe.InitBuffer(first, 64);
    pipe.InitBuffer(second, 64);
    LocalTensor<float> values = first.Get<float>();
    GlobalTensor<float> in = {(__gm__ float*)x + 16 * block_idx};
    GlobalTensor<float> out = {(__gm__ float*)y + 16 * block_idx};
    DataCopy(values, in, 16);  // copy in
    Order<PIPE_MTE2, PIPE_V>(mistake != 1);
    Muls(values, values, float(FACTOR), mistake == 2 ? 24 : 16);  // multiply
    Order<PIPE_V, PIPE_S>(mistake != 3);
    values.SetValue(0, values.GetValue(1) + in.GetValue(mistake == 4 ? 99 : 0));  // scalar
    *(__ubuf__ float*)values.GetPhyAddr(2) = min(GetSystemCycle(), 1);
    if (mistake == 5) mad_sp(0, 0);  // sparse
    Order<PIPE_S, PIPE_MTE3>(true);
    DataCopy(out, values, 16);
}
"""


def line_of(comment):
    return f"scale.cpp:{SCALE[: SCALE.index(comment)].count(chr(10))}"


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_kernel_runs_over_the_toolkits_headers_and_its_mistakes_have_lines(emu, emu_toolkit, compiler):
    words = (*EMU, f"cxx={need(compiler)}")
    emu.write("scale.cpp", SCALE)
    emu.manifest("""
        kernels:
          scale:
            sources: scale.cpp
            auto_sync: false
            socs: [a2]
            when: [{socs: [a2], defines: {FACTOR: 3}}, {socs: [host], defines: {FACTOR: 4}}]
    """)
    run = emu.scons(*words)
    assert run.compiled == ["scale (vec)"]
    assert "warning" not in run.text
    assert emu_toolkit.calls() == []
    assert emu.scons(*words).steps == []

    kernel = runtime.load(emu / OUT / "kernels/scale.json")
    x, y = np.arange(32, dtype=np.float32).reshape(2, 16), np.zeros((2, 16), np.float32)
    kernel.launch("scale", 2, x, y, np.uint32(0))
    expected = 3 * x
    expected[:, 0] = expected[:, 1] + x[:, 0]
    expected[:, 2] = 1
    assert_array_equal(y, expected)

    reports = {
        1: ["MTE2_V", line_of("// copy in"), line_of("// multiply")],
        2: ["beyond a buffer", line_of("// multiply")],
        3: ["V_S", line_of("// multiply"), line_of("// scalar")],
        4: ["GetValue", line_of("// scalar")],
        5: ["mad_sp", line_of("// sparse")],
    }
    for mistake, parts in reports.items():
        with pytest.raises(AscendError) as failure:
            kernel.launch("scale", 2, x, y, np.uint32(mistake))
        assert [part for part in parts if part not in str(failure.value)] == [], failure.value


ODDITIES = r"""
#include "kernel_operator.h"
namespace library {
template <class A, class B>
int min(const A&, const B&) { return 100; }
struct Guard {
    [aicore] ~Guard() {}
};
}
using namespace library;

extern "C" __global__ __aicore__ void odd(__gm__ int* out) {
    uint64_t place;
    asm volatile("mov %0, pc \n" : "=l"(place) : :);
    out[0] = min(1, 2) + max(3, 4u) + (place != 0) * __CCE__;
}

void launch_odd(uint32_t blocks, void* stream, int* out) { odd<<<blocks, nullptr, stream>>>(out); }
"""


def test_a_kernel_may_have_a_launcher_its_own_min_and_a_read_of_the_program_counter(emu):
    emu.write("odd.cpp", ODDITIES)
    emu.manifest("kernels: {odd: {sources: odd.cpp, type: mix_aic_1_1, opt_level: 0, hazards: off}}")
    emu.scons(*EMU)
    out = np.zeros(1, np.int32)
    runtime.load(emu / OUT / "kernels/odd.json").launch("odd", 1, out)
    assert out[0] == 105


RELAY = """
#include "kernel_operator.h"
using namespace AscendC;

// Only the toolkit's function of this name is a signal.
__aicore__ inline void PostMessage(LocalTensor<float> to, GlobalTensor<float> from) { DataCopy(to, from, 8); }

extern "C" __global__ __aicore__ void relay(GM_ADDR words, bool waits) {
    const GlobalTensor<float> source = {(__gm__ float*)words};
    const GlobalTensor<float> target = {source.address + 16}, mailbox = {source.address + 32};
    const LocalTensor<float> values = {0}, spare = {32};
    if (block_idx == 1) {
        DataCopy(values, source, 8);
        pipe_barrier(PIPE_ALL);
        DataCopy(target, values, 8);
        PostMessage((__gm__ KfcMsg*)mailbox.address, spare);
        return;
    }
    if (waits) WaitPreBlockCalc(mailbox, spare);
    PostMessage(values, target);
    asc_dump_gm<float>(source.address + 1, 7, 2);
    asc_dump_ubuf<float>((__ubuf__ float*)values.GetPhyAddr(), 8, 3);
}
"""


def test_the_toolkits_signals_through_memory_order_cores_and_pointers_can_be_dumped(emu, capfd):
    emu.write("relay.cpp", RELAY)
    emu.manifest("kernels: {relay: {sources: relay.cpp, type: aiv_only, dump: true, opt_level: 0}}")
    emu.scons(*EMU)
    kernel = runtime.load(emu / OUT / "kernels/relay.json")
    words = np.zeros(40, np.float32)
    words[:3] = [4, 5, 6]
    kernel.launch("relay", 2, words.copy(), True)
    assert capfd.readouterr().out.splitlines() == [
        "DumpTensor: desc=7",
        "5.000000, 6.000000",
        "DumpTensor: desc=8",
        "4.000000, 5.000000, 6.000000",
    ]
    with pytest.raises(AscendError, match="race between cores"):
        kernel.launch("relay", 2, words, False)


SCALARS = """
#include "kernel_operator.h"
extern "C" __global__ __aicore__ void scalars(GM_ADDR words, GM_ADDR reals, GM_ADDR results, uint32_t count) {
    if ASCEND_IS_AIC {
        st_dev(SCONS_ASCEND_CUBE_CORES, (__gm__ int64_t*)results, 0);
        return;
    }
    if (get_subblockid() == 1) return;
    __ubuf__ uint8_t first[40];
    __ubuf__ float second[8];
    st_dev((uint8_t*)second - first, (__gm__ int64_t*)results + 1, 0);
    __gm__ int64_t* out = (__gm__ int64_t*)results + 8;
    for (uint32_t index = 0; index < count; ++index) {
        const uint64_t word = ld_dev((__gm__ uint64_t*)words + index, 0);
        const float real = ((__gm__ float*)reals)[index];
        const int64_t row[] = {bcnt0(word), bcnt1(word), clz(word), sff0(word), sff1(word), sflbits(word),
                               int64_t(sbitset0(word, index)), int64_t(sbitset1(word, index)),
                               conv_f322s32r(real), conv_f322s32a(real), conv_f322s32f(real), conv_f322s32c(real),
                               conv_f322f16o(real).bits};
        for (int64_t value : row) *out++ = value;
    }
}
"""


def expected_bit_results(word, index):
    bits = f"{word:064b}"
    leading = len(bits) - len(bits.lstrip(bits[0]))
    counts = [bits.count("0"), bits.count("1"), 64 - word.bit_length(), bits[::-1].find("0"), bits[::-1].find("1")]
    changed = np.array([word & ~(1 << index), word | 1 << index], np.uint64).view(np.int64)
    return [*counts, -1 if leading == 64 else leading - 1, *changed]


def expected_conversions(real):
    value = float(real)
    wholes = [np.rint(value), np.trunc(value + np.copysign(0.5, value)), np.floor(value), np.ceil(value)]
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(float)
    below = np.searchsorted(halves, abs(value), side="right") - 1
    odd = below | (halves[below] != abs(value)) | (value < 0) << 15
    return [*np.clip(wholes, -(2**31), 2**31 - 1), odd]


def test_scalar_intrinsics_in_a_mixed_kernel_for_a_smaller_chip(emu):
    emu.write("scalars.cpp", SCALARS)
    emu.manifest("kernels: {scalars: {sources: scalars.cpp, type: mix_aic_1_2}}")
    assert emu.scons("soc=ascend910b3", "run_mode=emu").compiled == ["scalars (cube)", "scalars (vec)"]
    random = np.random.default_rng(16)
    words = random.integers(0, 2**64, 32, np.uint64) >> random.integers(0, 64, 32, np.uint64)
    words[:3] = [0, 2**64 - 1, 2**64 - 9]
    reals = np.float32([0.5, -1.5, 2.5, 3e9, -3e9, 1e-9, 2, *random.normal(0, 50, 25)])
    results = np.zeros(8 + 32 * 13, np.int64)
    kernel = runtime.load(emu / "build/ascend910b3/release-emu/kernels/scalars.json")
    kernel.launch("scalars", 1, words, reals, results, np.uint32(32))
    assert list(results[:2]) == [20, 64]
    for index, row in enumerate(results[8:].reshape(32, 13)):
        assert list(row) == expected_bit_results(int(words[index]), index) + expected_conversions(reals[index])


def test_other_families_and_unknown_chips_get_one_error(emu):
    emu.kernels(add="aiv_only")
    run = emu.scons("soc=310p", "run_mode=emu", fails=True)
    assert "run_mode=emu has no model of Ascend310P" in run.err
    assert "It models A2, A3." in run.err
    run = emu.scons("soc=ascend910b4", "run_mode=emu", fails=True)
    assert "Ascend910B4.ini: error: this file is missing" in run.err


def test_the_build_for_the_npu_is_left_alone(npu):
    npu.write("add.cpp", kernel_source("add"))
    npu.manifest("kernels: {add: {sources: add.cpp, type: aiv_only}}")
    npu.scons()
    npu.scons("-c", *EMU)
    assert npu.scons().steps == []


def test_with_no_toolkit_the_mode_says_that_it_has_no_effect(project):
    project.kernels(add="aiv_only")
    assert "run_mode=emu has no effect on 'host'" in project.scons("soc=host", "run_mode=emu").text
