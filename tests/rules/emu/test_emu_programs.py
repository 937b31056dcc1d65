"""Single-source programs and libraries under run_mode=emu."""

import pytest

from harness import need

pytestmark = pytest.mark.slow

EMU = ("soc=a2", "run_mode=emu")
BIN = "build/ascend910b1/release-emu/bin"

MAIN = r"""
#include <stdio.h>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "platform/platform_ascendc.h"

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
