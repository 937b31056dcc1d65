#include "kernel_operator.h"

using namespace AscendC;

// y gets the second and the last element of a block that is read from x. "seen" gets the tiling data.
extern "C" __global__ __aicore__ void echo(GM_ADDR x, GM_ADDR bias, GM_ADDR sizes, GM_ADDR y, GM_ADDR seen,
                                           GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(data, tiling);
    GlobalTensor<int64_t> scratch;
    scratch.SetGlobalBuffer((__gm__ int64_t*)GetUserWorkspace(workspace));
    scratch.SetValue(0, data.count);
    int64_t* values = (__gm__ int64_t*)seen;
    values[0] = scratch.GetValue(0);

    if (TILING_KEY_IS(1)) {
        GET_TILING_DATA_WITH_STRUCT(EchoData, whole, tiling);
        GET_TILING_DATA_MEMBER(EchoData, chip, chip, tiling);
        const int64_t rest[] = {chip.cores,    chip.ub,       chip.inputs, whole.percent,
                                whole.axes[0], whole.axes[1], whole.size,  bias != nullptr};
        for (int index = 0; index < 8; ++index) values[index + 1] = rest[index];
    } else if (TILING_KEY_IS(2)) {
        GlobalTensor<DTYPE_X> input;
        input.SetGlobalBuffer((__gm__ DTYPE_X*)x);
        LocalTensor<DTYPE_X> block(TPosition::VECCALC, 0, 16);
        DataCopy(block, input, data.count == 16 ? 16 : ONE_BLK_SIZE / sizeof(DTYPE_X));
        pipe_barrier(PIPE_ALL);
        ((__gm__ DTYPE_Y*)y)[0] = block.GetValue(1);
        ((__gm__ DTYPE_Y*)y)[1] = block.GetValue(7);
    }
}
