// c = a @ b for square matrices of 512 halves. Each block computes 64 rows of c, 128 terms at a time.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t SIDE = 512;
constexpr uint32_t FRACTAL = 16;
constexpr uint32_t ROWS = 64;
constexpr uint32_t COLUMNS = 256;
constexpr uint32_t DEPTH = 128;

class Product {
public:
    __aicore__ inline Product(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
        aGlobal.SetGlobalBuffer((__gm__ half*)a + GetBlockIdx() * ROWS * SIDE, ROWS * SIDE);
        bGlobal.SetGlobalBuffer((__gm__ half*)b, SIDE * SIDE);
        cGlobal.SetGlobalBuffer((__gm__ float*)c + GetBlockIdx() * ROWS * SIDE, ROWS * SIDE);
        pipe.InitBuffer(a1Queue, 1, ROWS * DEPTH * sizeof(half));
        pipe.InitBuffer(b1Queue, 1, DEPTH * COLUMNS * sizeof(half));
        pipe.InitBuffer(a2Queue, 1, ROWS * DEPTH * sizeof(half));
        pipe.InitBuffer(b2Queue, 1, DEPTH * COLUMNS * sizeof(half));
        pipe.InitBuffer(cQueue, 1, ROWS * COLUMNS * sizeof(float));
    }

    __aicore__ inline void Run() {
        for (uint32_t column = 0; column < SIDE; column += COLUMNS) {
            LocalTensor<float> sum = cQueue.AllocTensor<float>();
            for (uint32_t term = 0; term < SIDE; term += DEPTH) {
                CopyToL1(term, column);
                LoadToL0();
                Multiply(sum, term == 0);
            }
            cQueue.EnQue(sum);
            sum = cQueue.DeQue<float>();
            Fixpipe(cGlobal[column], sum, FixpipeParamsV220(COLUMNS, ROWS, ROWS, SIDE, false));
            cQueue.FreeTensor(sum);
        }
    }

private:
    __aicore__ inline void CopyToL1(uint32_t term, uint32_t column) {
        LocalTensor<half> a1 = a1Queue.AllocTensor<half>();
        LocalTensor<half> b1 = b1Queue.AllocTensor<half>();
        DataCopy(a1, aGlobal[term], Nd2NzParams(1, ROWS, DEPTH, 0, SIDE, ROWS, 1, 0));
        DataCopy(b1, bGlobal[term * SIDE + column], Nd2NzParams(1, DEPTH, COLUMNS, 0, SIDE, DEPTH, 1, 0));
        a1Queue.EnQue(a1);
        b1Queue.EnQue(b1);
    }

    __aicore__ inline void LoadToL0() {
        LocalTensor<half> a1 = a1Queue.DeQue<half>();
        LocalTensor<half> b1 = b1Queue.DeQue<half>();
        LocalTensor<half> a2 = a2Queue.AllocTensor<half>();
        LocalTensor<half> b2 = b2Queue.AllocTensor<half>();
        for (uint32_t row = 0; row < ROWS / FRACTAL; ++row) {
            LoadData(a2[row * FRACTAL * DEPTH], a1,
                     LoadData2DParams(row, DEPTH / FRACTAL, ROWS / FRACTAL, 0, 0, false, 0));
        }
        for (uint32_t row = 0; row < DEPTH / FRACTAL; ++row) {
            LoadData(b2[row * FRACTAL * COLUMNS], b1,
                     LoadData2DParams(row, COLUMNS / FRACTAL, DEPTH / FRACTAL, 0, 0, true, 0));
        }
        a2Queue.EnQue(a2);
        b2Queue.EnQue(b2);
        a1Queue.FreeTensor(a1);
        b1Queue.FreeTensor(b1);
    }

    __aicore__ inline void Multiply(const LocalTensor<float>& sum, bool isFirst) {
        LocalTensor<half> a2 = a2Queue.DeQue<half>();
        LocalTensor<half> b2 = b2Queue.DeQue<half>();
        Mmad(sum, a2, b2, MmadParams(ROWS, COLUMNS, DEPTH, 0, false, isFirst));
        a2Queue.FreeTensor(a2);
        b2Queue.FreeTensor(b2);
    }

    TPipe pipe;
    GlobalTensor<half> aGlobal, bGlobal;
    GlobalTensor<float> cGlobal;
    TQue<TPosition::A1, 1> a1Queue;
    TQue<TPosition::B1, 1> b1Queue;
    TQue<TPosition::A2, 1> a2Queue;
    TQue<TPosition::B2, 1> b2Queue;
    TQue<TPosition::CO1, 1> cQueue;
};

extern "C" __global__ __aicore__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR c) { Product(a, b, c).Run(); }
