#pragma once

#include "kernel_operator.h"

using namespace AscendC;

#define KERNEL extern "C" __global__ __aicore__ void

template <class T>
GlobalTensor<T> global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(address));
    return tensor;
}

// UB as separate tensors of 32 KiB.
template <class T>
LocalTensor<T> ub(uint32_t slot) {
    return LocalTensor<T>(TPosition::VECCALC, slot * 32768, 32768 / sizeof(T));
}

template <class T>
LocalTensor<T> load(uint32_t slot, GM_ADDR from, uint32_t count) {
    DataCopy(ub<T>(slot), global<T>(from), count);
    return ub<T>(slot);
}
