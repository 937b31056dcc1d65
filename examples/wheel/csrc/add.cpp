// z = x + y, on one tile of 256 floats for each block.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 256;

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z) {
    GlobalTensor<float> xGlobal, yGlobal, zGlobal;
    xGlobal.SetGlobalBuffer((__gm__ float*)x + GetBlockIdx() * TILE, TILE);
    yGlobal.SetGlobalBuffer((__gm__ float*)y + GetBlockIdx() * TILE, TILE);
    zGlobal.SetGlobalBuffer((__gm__ float*)z + GetBlockIdx() * TILE, TILE);

    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 2 * TILE * sizeof(float));
    LocalTensor<float> left = buffer.Get<float>();
    LocalTensor<float> right = left[TILE];

    DataCopy(left, xGlobal, TILE);
    DataCopy(right, yGlobal, TILE);
    PipeBarrier<PIPE_ALL>();
    Add(left, left, right, TILE);
    PipeBarrier<PIPE_ALL>();
    DataCopy(zGlobal, left, TILE);
}
