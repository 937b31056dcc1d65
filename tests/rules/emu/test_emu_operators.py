"""Operator packages under run_mode=emu."""

import shutil

import numpy as np
import pytest

from harness import CHECKOUT
from scons_ascend import runtime
from scons_ascend.rules.operator.cpu.tiling_structs import KnownStructs, struct_definitions

pytestmark = pytest.mark.slow

SCALE_KERNEL = """
#include "kernel_operator.h"
#include "scale_tiling.h"

extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA_WITH_STRUCT(ScaleTilingData, data, tiling);
    static_assert(sizeof(float16_t) == 2 && sizeof(float32_t) == 4);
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


def test_host_code_uses_the_headers_of_a_toolkit_that_can_call_it(emu, emu_toolkit, tmp_path):
    toolkit = shutil.copytree(emu_toolkit.root, tmp_path / "newer_toolkit", symlinks=True)
    emu.environment["ASCEND_HOME_PATH"] = str(toolkit)
    emu.write(toolkit / "include/register/op_def_registry.h", "#error read from the toolkit\n#include <stop>\n")
    shutil.copytree(CHECKOUT / "kernels/scale_operator", emu / "scale")
    emu.manifest("packages: {ops: {operators: [scale]}}")
    assert "(host) c_api.cpp" in emu.scons("-n", "soc=a2", "run_mode=emu").text

    emu.write(toolkit / "include/base/context_builder/op_tiling_context_builder.h", "")
    assert "(host) operator_api.cpp" in emu.scons("-n", "soc=a2", "run_mode=emu").text
    assert "read from the toolkit" in emu.scons("-j1", "soc=a2", "run_mode=emu", fails=True).text


def test_a_struct_that_the_kernel_api_has_is_not_defined_again():
    cube = {"name": "CubeTiling", "size": 8, "fields": [{"name": "rows", "type": "int64_t"}]}
    whole = {"name": "Whole", "size": 8, "fields": [{"name": "cube", "type": "CubeTiling", "struct": cube}]}
    lines = struct_definitions([whole], KnownStructs(frozenset({"CubeTiling"}), "api.h"))
    assert lines[0] == '#include "api.h"'
    assert [line for line in lines if line.startswith("struct")] == ["struct alignas(8) Whole {"]
