// y = x * factor. This file is compiled once for each dtype of the definition, which DTYPE_X names.
#include "kernel_operator.h"
#include "scale_tiling.h"

using namespace AscendC;

template <typename T>
class ScaleKernel {
public:
    __aicore__ inline ScaleKernel(GM_ADDR x, GM_ADDR y, const ScaleTilingData& tiling) : tiling_(tiling) {
        x_.SetGlobalBuffer((__gm__ T*)x, tiling.length);
        y_.SetGlobalBuffer((__gm__ T*)y, tiling.length);
        pipe_.InitBuffer(inputs_, 2, tiling.tile_length * sizeof(T));
        pipe_.InitBuffer(outputs_, 2, tiling.tile_length * sizeof(T));
    }

    __aicore__ inline void Run() {
        const uint64_t start = GetBlockIdx() * tiling_.block_length;
        const uint64_t end = Smaller(start + tiling_.block_length, tiling_.length);
        for (uint64_t offset = start; offset < end; offset += tiling_.tile_length) {
            const uint32_t count = Smaller(tiling_.tile_length, end - offset);
            CopyIn(offset, count);
            Compute(count);
            CopyOut(offset, count);
        }
    }

private:
    __aicore__ static inline uint64_t Smaller(uint64_t a, uint64_t b) { return a < b ? a : b; }

    __aicore__ static inline DataCopyExtParams OneRow(uint32_t count) {
        return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline void CopyIn(uint64_t offset, uint32_t count) {
        LocalTensor<T> x = inputs_.template AllocTensor<T>();
        DataCopyPad(x, x_[offset], OneRow(count), DataCopyPadExtParams<T>{false, 0, 0, 0});
        inputs_.EnQue(x);
    }

    __aicore__ inline void Compute(uint32_t count) {
        LocalTensor<T> x = inputs_.template DeQue<T>();
        LocalTensor<T> y = outputs_.template AllocTensor<T>();
        Muls(y, x, static_cast<T>(tiling_.factor), count);
        outputs_.EnQue(y);
        inputs_.FreeTensor(x);
    }

    __aicore__ inline void CopyOut(uint64_t offset, uint32_t count) {
        LocalTensor<T> y = outputs_.template DeQue<T>();
        DataCopyPad(y_[offset], y, OneRow(count));
        outputs_.FreeTensor(y);
    }

    const ScaleTilingData& tiling_;
    TPipe pipe_;
    TQue<TPosition::VECIN, 2> inputs_;
    TQue<TPosition::VECOUT, 2> outputs_;
    GlobalTensor<T> x_;
    GlobalTensor<T> y_;
};

// The parameters are the definition's inputs and outputs, and then these two.
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(ScaleTilingData);
    GET_TILING_DATA(tiling_data, tiling);
    ScaleKernel<DTYPE_X> kernel(x, y, tiling_data);
    kernel.Run();
}
