// c = max(a @ b, 0). In each block a cube core multiplies 16 rows, then two vector cores apply ReLU to 8 rows each.
// This file is compiled twice, once for each kind of core.
//   a: float16 [16 * blocks, 128]    b: float16 [128, 64]    c: float32 [16 * blocks, 64]
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t FRACTAL = 16;  // The cube unit works on fractals of 16 x 16 elements.
constexpr uint32_t ROWS = FRACTAL;
constexpr uint32_t DEPTH = 128;
constexpr uint32_t COLUMNS = 64;
constexpr uint32_t HALF_TILE = ROWS / 2 * COLUMNS;
constexpr uint16_t TILE_READY = 0;  // The cross-core flag.

// The data moves through the cube core's memories in turn. EnQue and DeQue keep its pipelines in step.
__aicore__ inline void MultiplyTile(TPipe& pipe, __gm__ half* a, __gm__ half* b, __gm__ float* c) {
    GlobalTensor<half> aGlobal, bGlobal;
    GlobalTensor<float> cGlobal;
    aGlobal.SetGlobalBuffer(a, ROWS * DEPTH);
    bGlobal.SetGlobalBuffer(b, DEPTH * COLUMNS);
    cGlobal.SetGlobalBuffer(c, ROWS * COLUMNS);

    TQue<TPosition::A1, 1> a1Queue;
    TQue<TPosition::B1, 1> b1Queue;
    TQue<TPosition::A2, 1> a2Queue;
    TQue<TPosition::B2, 1> b2Queue;
    TQue<TPosition::CO1, 1> cQueue;
    pipe.InitBuffer(a1Queue, 1, ROWS * DEPTH * sizeof(half));
    pipe.InitBuffer(b1Queue, 1, DEPTH * COLUMNS * sizeof(half));
    pipe.InitBuffer(a2Queue, 1, ROWS * DEPTH * sizeof(half));
    pipe.InitBuffer(b2Queue, 1, DEPTH * COLUMNS * sizeof(half));
    pipe.InitBuffer(cQueue, 1, ROWS * COLUMNS * sizeof(float));

    // Global memory to L1. The copy cuts each matrix into fractals, and stores them column by column.
    LocalTensor<half> a1 = a1Queue.AllocTensor<half>();
    LocalTensor<half> b1 = b1Queue.AllocTensor<half>();
    DataCopy(a1, aGlobal, Nd2NzParams(1, ROWS, DEPTH, 0, DEPTH, ROWS, 1, 0));
    DataCopy(b1, bGlobal, Nd2NzParams(1, DEPTH, COLUMNS, 0, COLUMNS, DEPTH, 1, 0));
    a1Queue.EnQue(a1);
    b1Queue.EnQue(b1);

    // L1 to L0, which wants the fractals row by row, and those of b transposed.
    a1 = a1Queue.DeQue<half>();
    b1 = b1Queue.DeQue<half>();
    LocalTensor<half> a2 = a2Queue.AllocTensor<half>();
    LocalTensor<half> b2 = b2Queue.AllocTensor<half>();
    LoadData(a2, a1, LoadData2DParams(0, DEPTH / FRACTAL, 1, 0, 0, false, 0));
    for (uint32_t row = 0; row < DEPTH / FRACTAL; ++row) {
        LoadData(b2[row * FRACTAL * COLUMNS], b1,
                 LoadData2DParams(row, COLUMNS / FRACTAL, DEPTH / FRACTAL, 0, 0, true, 0));
    }
    a2Queue.EnQue(a2);
    b2Queue.EnQue(b2);
    a1Queue.FreeTensor(a1);
    b1Queue.FreeTensor(b1);

    // Multiply, starting from zero.
    a2 = a2Queue.DeQue<half>();
    b2 = b2Queue.DeQue<half>();
    LocalTensor<float> product = cQueue.AllocTensor<float>();
    Mmad(product, a2, b2, MmadParams(ROWS, COLUMNS, DEPTH, 0, false, true));
    cQueue.EnQue(product);
    a2Queue.FreeTensor(a2);
    b2Queue.FreeTensor(b2);

    // Back to global memory, as plain rows.
    product = cQueue.DeQue<float>();
    Fixpipe(cGlobal, product, FixpipeParamsV220(COLUMNS, ROWS, ROWS, COLUMNS, false));
    cQueue.FreeTensor(product);
}

__aicore__ inline void ReluHalfTile(TPipe& pipe, __gm__ float* c) {
    GlobalTensor<float> cGlobal;
    cGlobal.SetGlobalBuffer(c, HALF_TILE);

    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(inQueue, 1, HALF_TILE * sizeof(float));
    pipe.InitBuffer(outQueue, 1, HALF_TILE * sizeof(float));

    LocalTensor<float> in = inQueue.AllocTensor<float>();
    DataCopy(in, cGlobal, HALF_TILE);
    inQueue.EnQue(in);

    in = inQueue.DeQue<float>();
    LocalTensor<float> out = outQueue.AllocTensor<float>();
    Relu(out, in, HALF_TILE);
    outQueue.EnQue(out);
    inQueue.FreeTensor(in);

    out = outQueue.DeQue<float>();
    DataCopy(cGlobal, out, HALF_TILE);
    outQueue.FreeTensor(out);
}

extern "C" __global__ __aicore__ void matmul_relu(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
    TPipe pipe;
    if ASCEND_IS_AIC {
        const int64_t row = GetBlockIdx() * ROWS;
        MultiplyTile(pipe, (__gm__ half*)a + row * DEPTH, (__gm__ half*)b, (__gm__ float*)c + row * COLUMNS);
        // Mode 2 signals both vector cores of this block, once the Fixpipe has finished.
        CrossCoreSetFlag<2, PIPE_FIX>(TILE_READY);
    }
    if ASCEND_IS_AIV {
        CrossCoreWaitFlag(TILE_READY);
        // On a vector core, GetBlockIdx() counts vector cores: two for each block.
        ReluHalfTile(pipe, (__gm__ float*)c + GetBlockIdx() * HALF_TILE);
    }
}
