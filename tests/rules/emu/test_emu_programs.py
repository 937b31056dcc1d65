"""Single-source programs, libraries and operators under run_mode=emu."""

import shutil

import numpy as np
import pytest

from harness import CHECKOUT, need
from scons_ascend import runtime

pytestmark = pytest.mark.slow

EMU = ("soc=a2", "run_mode=emu")
BIN = "build/ascend910b1/release-emu/bin"

MAIN = r"""
#include <stdio.h>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "tiling/platform/platform_ascendc.h"

enum HostType { DT_FLOAT };
static int greeted = puts("constructed");
void launch_other(int* out);

// The other file has these names too, and only vector cores.
__aicore__ inline int core_type() { return g_coreType; }
static __global__ __cube__ void mark(__gm__ int* out) { out[0] = core_type(); }

template <int base, class... Rest>
__global__ __mix__(1, 2) void both(__gm__ int* out, int, char unused_by_cube, Rest... rest) {
#ifdef __DAV_C220_CUBE__
    out[0] = base + (rest + ...);
#else
    out[1 + get_subblockid()] = base + unused_by_cube;
#endif
}

__global__ void skip(__gm__ int64_t* out, __kfc_workspace__ GM_ADDR workspace) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIC_ONLY);
    printf("%d cores\n", SCONS_ASCEND_CUBE_CORES);
    out[0] = workspace - standin_workspace;
}

int main() {
    int out[8] = {};
    mark<<<1, nullptr, nullptr>>>(out);
    launch_other(out + 1);
    both<100><<<1>>>(out + 2, 0, 7, 1, 2);
    both<200><<<1>>>(out + 5, 0, 8, 4);
    for (int value : out) printf("%d ", value);
    printf("%s %s\n", aclrtGetSocName(), platform_ascendc::PlatformAscendCManager::GetInstance()->soc);
    int64_t skipped = 0;
    skip<<<1>>>(&skipped, (uint8_t*)out);
    printf("%ld\n", skipped);
    return aclrtSynchronizeStream(nullptr);
}
"""
OTHER = """
#include "kernel_operator.h"
__aicore__ inline int core_type() { return g_coreType; }
static __global__ __vector__ void mark(__gm__ int* out) { out[0] = core_type(); }
void launch_other(int* out) { mark<<<1>>>(out); }
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_each_core_gets_its_own_view_of_a_file_with_host_code(emu, compiler):
    words = (*EMU, f"cxx={need(compiler)}")
    emu.write("main.asc", MAIN)
    emu.write("other.asc", OTHER)
    emu.manifest("""
        defaults: {dump: true, opt_level: 0}
        libraries: {other: {sources: other.asc, kind: static}}
        programs: {demo: {sources: main.asc, libraries: [other]}}
    """)
    assert "warning" not in emu.scons(*words).text
    lines = emu.command(emu / BIN / "demo").out.splitlines()
    assert lines == [
        "constructed",
        "1 2 103 107 107 204 208 208 Ascend910B1 Ascend910B1",
        "[Block 0] 24 cores",
        str(16 * 1024 * 1024),
    ]
    assert emu.scons(*words).steps == []


def test_a_header_that_only_the_cube_core_reads_is_followed(emu):
    emu.write("cube.h", "constexpr int value = 1;\n")
    emu.write(
        "k.asc",
        """
        #ifdef __DAV_CUBE__
        #include "cube.h"
        #endif
        __global__ __cube__ void k(int* out) { *out = value; }
        """,
    )
    emu.manifest("libraries: {k: {sources: k.asc, kind: static, opt_level: 0}}")
    emu.scons(*EMU)
    emu.write("cube.h", "constexpr int value = missing;\n")
    assert "cube.h:1" in emu.scons(*EMU, fails=True).text


SCALE_KERNEL = """
#include "kernel_operator.h"
#include "scale_tiling.h"

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA_WITH_STRUCT(ScaleTilingData, data, tiling);
    if (block_idx > 0) return;
    AscendC::GlobalTensor<DTYPE_X> in = {(__gm__ DTYPE_X*)x};
    AscendC::GlobalTensor<DTYPE_Y> out = {(__gm__ DTYPE_Y*)y};
    out.SetValue(0, in.GetValue(0) * data.factor);
    out.SetValue(1, block_num);
}
"""


def test_an_operator_is_tiled_for_the_chip_and_runs(emu):
    shutil.copytree(CHECKOUT / "kernels/scale_operator", emu / "scale")
    emu.write("scale/op_kernel/scale.cpp", SCALE_KERNEL)
    emu.manifest("packages: {ops: {operators: [scale], opt_level: 0}}")
    emu.scons("soc=ascend910b3", "run_mode=emu")
    package = runtime.load_package(emu / "build/ascend910b3/release-emu/vendors/ops")
    # The sample's tiling gives each vector core the same count of tiles, and this chip has 40 cores.
    y = package.run("Scale", np.full(4096 * 240, 3, np.float16), factor=2.5)
    assert list(y[:2]) == [7.5, 40]
