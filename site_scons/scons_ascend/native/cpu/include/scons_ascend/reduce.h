// Sums and extremes over a tensor, over each repeat, over each block, and over neighbouring pairs.
#pragma once

#include "scons_ascend/machine/reductions.h"
#include "vector.h"

namespace AscendC {

// Numbered like Order_t.
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

}  // namespace AscendC

namespace scons_ascend {

using machine::Group;

struct Reduction {
    Operation operation;
    Group group;
    int32_t dst_repeat_stride;
    int32_t src_block_stride;
    int32_t src_repeat_stride;
    Order_t order = ONLY_VALUE;
};

template <class T>
void reduce_groups(VectorApi&& api, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
                   const Reduction& reduction) {
    check_range(api.name(), "dstRepStride", reduction.dst_repeat_stride, 0, 65535);
    check_range(api.name(), "srcBlkStride", reduction.src_block_stride, 0, 65535);
    check_range(api.name(), "srcRepStride", reduction.src_repeat_stride, 0, 65535);
    const machine::Results results = {api.address("dst", dst.span_), uint32_t(reduction.dst_repeat_stride),
                                      reduction.group, reduction.order};
    const auto from = api.operand("src", src, reduction.src_block_stride, reduction.src_repeat_stride);
    reduce(api.call(reduction.operation), results, from);
}

// The scalar unit takes a sum from its register to dst, with the flags that this needs on either side.
inline void store_sum(const LocalSpan& dst, size_t element) {
    ApiCall call("ReduceSum");
    take_over(PIPE_S, machine::hand_over(PIPE_V));
    const int64_t bits = get_acc_val();
    __builtin_memcpy(machine::scalar_write(call.name, dst.operand(call, "dst", Memory::UB), element), &bits, element);
    const machine::Clock stored = machine::hand_over(PIPE_S);
    take_over(PIPE_V, stored);
    take_over(PIPE_MTE3, stored);
}

}  // namespace scons_ascend

#define SCONS_ASCEND_GROUP_REDUCTION(Name, operation, group)                                                          \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, scons_ascend::Mask mask,      \
              int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {                                     \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::is_real<T>);                                                 \
        scons_ascend::reduce_groups({#Name, isSetMask, sizeof(T), mask, repeatTime}, dst, src,                        \
                      {scons_ascend::Operation::operation, scons_ascend::Group::group, dstRepStride, srcBlkStride,    \
                       srcRepStride});                                                                                \
    }

#define SCONS_ASCEND_WHOLE_EXTREME(Name, operation)                                                                   \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, scons_ascend::Mask mask, int32_t repeatTime,      \
              int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,                                       \
              ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                                                   \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::is_real<T>);                                                 \
        scons_ascend::reduce_groups({#Name, isSetMask, sizeof(T), mask, repeatTime}, dst, src,                        \
                      {scons_ascend::Operation::operation, scons_ascend::Group::repeat, dstRepStride, srcBlkStride,   \
                       srcRepStride, static_cast<Order_t>(order)});                                                   \
    }

namespace AscendC {

SCONS_ASCEND_GROUP_REDUCTION(PairReduceSum, add, pair)
SCONS_ASCEND_GROUP_REDUCTION(BlockReduceSum, add, block)
SCONS_ASCEND_GROUP_REDUCTION(BlockReduceMax, max, block)
SCONS_ASCEND_GROUP_REDUCTION(BlockReduceMin, min, block)
SCONS_ASCEND_WHOLE_EXTREME(WholeReduceMax, max)
SCONS_ASCEND_WHOLE_EXTREME(WholeReduceMin, min)

template <typename T, bool isSetMask = true>
void WholeReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, scons_ascend::Mask mask, int32_t repeatTime,
                    int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride) {
    SCONS_ASCEND_VECTOR_PROLOGUE(WholeReduceSum, scons_ascend::is_real<T>);
    scons_ascend::reduce_groups(
        {"WholeReduceSum", isSetMask, sizeof(T), mask, repeatTime}, dst, src,
        {scons_ascend::Operation::add, scons_ascend::Group::repeat, dstRepStride, srcBlkStride, srcRepStride});
}

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               int32_t count) {
    SCONS_ASCEND_VECTOR_PROLOGUE(ReduceSum, scons_ascend::is_real<T>);
    if (isSetMask && count == 0) return;
    scons_ascend::VectorApi api("ReduceSum", isSetMask, count);
    sharedTmpBuffer.span_.check_holds(api.name(), "sharedTmpBuffer", sizeof(T));
    scons_ascend::machine::accumulate(api.name(), api.repeats(), api.operand("src", src, 1, 8));
    scons_ascend::store_sum(dst.span_, sizeof(T));
}

}  // namespace AscendC

#undef SCONS_ASCEND_GROUP_REDUCTION
#undef SCONS_ASCEND_WHOLE_EXTREME
