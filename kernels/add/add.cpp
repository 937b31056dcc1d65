// z = x + y for float32 vectors of any length, on any number of vector cores. z must not overlap x or y.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 2048;  // Elements that a core adds at a time.
constexpr uint32_t UNIT = 8;     // DataCopy moves multiples of 32 bytes.
constexpr uint8_t BUFFERS = 2;   // One tile is copied while another is added.

class VectorAdd {
public:
    __aicore__ inline VectorAdd(TPipe& pipe, GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length) : length(length) {
        xGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x), length);
        yGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(y), length);
        zGlobal.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(z), length);
        pipe.InitBuffer(xQueue, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(yQueue, BUFFERS, TILE * sizeof(float));
        pipe.InitBuffer(zQueue, BUFFERS, TILE * sizeof(float));
    }

    __aicore__ inline void Run() {
        // The cores take the tiles in turn.
        const uint64_t whole = length / UNIT * UNIT;
        for (uint64_t start = GetBlockIdx() * TILE; start < whole; start += GetBlockNum() * TILE) {
            AddTile(start, whole - start < TILE ? whole - start : TILE);
        }
        const uint64_t lastTile = whole == 0 ? 0 : (whole - 1) / TILE;
        if (whole == length || lastTile % GetBlockNum() != static_cast<uint64_t>(GetBlockIdx())) {
            return;
        }
        // Less than a unit is left. Step back to make a full one, or else add element by element.
        if (length > UNIT) {
            // That writes some of the last tile again, so this core's copy of the tile must have ended.
            PipeBarrier<PIPE_MTE3>();
            AddTile(length - UNIT, UNIT);
        } else {
            for (uint32_t i = 0; i < length; ++i) {
                zGlobal.SetValue(i, xGlobal.GetValue(i) + yGlobal.GetValue(i));
            }
        }
    }

private:
    // Copying in, adding and copying out run on different pipelines. EnQue and DeQue keep them in step.
    __aicore__ inline void AddTile(uint64_t start, uint32_t count) {
        LocalTensor<float> x = xQueue.AllocTensor<float>();
        LocalTensor<float> y = yQueue.AllocTensor<float>();
        DataCopy(x, xGlobal[start], count);
        DataCopy(y, yGlobal[start], count);
        xQueue.EnQue(x);
        yQueue.EnQue(y);

        x = xQueue.DeQue<float>();
        y = yQueue.DeQue<float>();
        LocalTensor<float> z = zQueue.AllocTensor<float>();
        Add(z, x, y, count);
        zQueue.EnQue(z);
        xQueue.FreeTensor(x);
        yQueue.FreeTensor(y);

        z = zQueue.DeQue<float>();
        DataCopy(zGlobal[start], z, count);
        zQueue.FreeTensor(z);
    }

    uint32_t length;
    GlobalTensor<float> xGlobal, yGlobal, zGlobal;
    TQue<TPosition::VECIN, 1> xQueue, yQueue;
    TQue<TPosition::VECOUT, 1> zQueue;
};

extern "C" __global__ __aicore__ void add(GM_ADDR x, GM_ADDR y, GM_ADDR z, uint32_t length) {
    TPipe pipe;
    VectorAdd(pipe, x, y, z, length).Run();
}
