#include "arguments.h"
#include "kernel_operator.h"

// Adds STEP to x in place, and keeps its earlier values.
template <typename T, int STEP>
__global__ __aicore__ void bump_up(GM_ADDR x, GM_ADDR x_out, GM_ADDR before, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(BumpData);
    GET_TILING_DATA(data, tiling);
    static_assert(__is_same(T, DTYPE_X_REF));
    ascendc_assert(data.length < 100, "too long");
    for (uint32_t index = 0; index < data.length; ++index) {
        const T value = ((__gm__ T*)x)[index];
        ((__gm__ T*)before)[index] = value;
        ((__gm__ T*)x_out)[index] = T(float(value) + STEP);
    }
}
