// The atomic modes, in which a copy to global memory adds to what is there, or compares with it.
#pragma once

#include "scons_ascend/machine/registers.h"
#include "tensor.h"

namespace AscendC {

template <typename T>
void SetAtomicType() {
    static_assert(scons_ascend::is_one_of<T, float, half, bfloat16_t, int8_t, int16_t, int32_t>,
                  "SetAtomicType: the device has no atomic mode for this element type");
    if (std::is_same_v<T, float>) set_atomic_f32();
    if (std::is_same_v<T, half>) set_atomic_f16();
    if (std::is_same_v<T, bfloat16_t>) set_atomic_bf16();
    if (std::is_same_v<T, int8_t>) set_atomic_s8();
    if (std::is_same_v<T, int16_t>) set_atomic_s16();
    if (std::is_same_v<T, int32_t>) set_atomic_s32();
}

template <typename T>
void SetAtomicAdd() {
    set_atomic_add();
    SetAtomicType<T>();
}

template <typename T>
void SetAtomicMax() {
    set_atomic_max();
    SetAtomicType<T>();
}

template <typename T>
void SetAtomicMin() {
    set_atomic_min();
    SetAtomicType<T>();
}

inline void SetAtomicNone() { set_atomic_none(); }

}  // namespace AscendC
