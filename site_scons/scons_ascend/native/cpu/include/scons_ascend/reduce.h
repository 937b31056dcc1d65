// Sums over a tensor, over each block, and over neighbouring pairs.
#pragma once

#include "vector.h"

namespace scons_ascend {

// Adds in a balanced tree, and rounds each partial sum to the element type.
template <class T>
T tree_sum(const T* values, uint32_t count) {
    if (count == 1) return values[0];
    uint32_t left = 1;
    while (left * 2 < count) left *= 2;
    return T(tree_sum(values, left) + tree_sum(values + left, count - left));
}

// Sums each run of `group` lanes. The results of a repeat lie together, and `dst_stride` counts in their length.
// A run with no active lane leaves its result as it was.
template <class T>
void sum_groups(const Lanes& lanes, uint32_t group, const AscendC::LocalTensor<T>& dst,
                const AscendC::LocalTensor<T>& src, int32_t dst_stride, int32_t src_block, int32_t src_repeat) {
    check_range(lanes.api, "dstRepStride", dst_stride, 0, 65535);
    check_range(lanes.api, "srcBlkStride", src_block, 0, 65535);
    check_range(lanes.api, "srcRepStride", src_repeat, 0, 65535);
    const Operand<T> in(lanes, "src", src, src_block, src_repeat);
    const uint32_t groups = lanes.width / group, result_bytes = groups * sizeof(T);
    const uint64_t pitch = uint64_t(dst_stride) * groups;
    bool active[repeat_bytes / 4] = {};
    uint64_t extent = 0;
    for (uint32_t lane = 0; lane < lanes.width; ++lane) {
        if (!lanes.has(0, lane)) continue;
        active[lane / group] = true;
        extent = ((lanes.repeats - 1) * pitch + lane / group + 1) * sizeof(T);
    }
    const uint32_t alignment = result_bytes < block_bytes ? result_bytes : block_bytes;
    T* out = reinterpret_cast<T*>(dst.span_.access(lanes.api, "dst", Hardware::UB, extent, alignment));
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        T values[repeat_bytes / 2] = {};
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            if (lanes.has(repeat, lane)) values[lane] = in(repeat, lane);
        }
        for (uint32_t index = 0; index < groups; ++index) {
            if (active[index]) out[repeat * pitch + index] = tree_sum(values + index * group, group);
        }
    }
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               int32_t count) {
    SCONS_ASCEND_VECTOR_PROLOGUE(ReduceSum, scons_ascend::is_real<T>, isSetMask);
    scons_ascend::check_range("ReduceSum", "count", count, 1, INT32_MAX);
    sharedTmpBuffer.span_.access("ReduceSum", "sharedTmpBuffer", Hardware::UB, sizeof(T));
    const uint8_t* in = src.span_.access("ReduceSum", "src", Hardware::UB, count * sizeof(T));
    uint8_t* out = dst.span_.access("ReduceSum", "dst", Hardware::UB, sizeof(T), sizeof(T));
    *reinterpret_cast<T*>(out) = scons_ascend::tree_sum(reinterpret_cast<const T*>(in), count);
}

template <typename T, bool isSetMask = true>
void BlockReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, scons_ascend::Mask mask,
                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
    SCONS_ASCEND_VECTOR_PROLOGUE(BlockReduceSum, scons_ascend::is_real<T>, isSetMask);
    scons_ascend::sum_groups({"BlockReduceSum", sizeof(T), mask, repeatTime}, scons_ascend::block_bytes / sizeof(T),
                             dst, src, dstRepStride, srcBlkStride, srcRepStride);
}

template <typename T, bool isSetMask = true>
void PairReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, scons_ascend::Mask mask,
                   int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
    SCONS_ASCEND_VECTOR_PROLOGUE(PairReduceSum, scons_ascend::is_real<T>, isSetMask);
    scons_ascend::sum_groups({"PairReduceSum", sizeof(T), mask, repeatTime}, 2, dst, src, dstRepStride, srcBlkStride,
                             srcRepStride);
}

}  // namespace AscendC
