// The intrinsics that reduce each repeat, each block or each pair to one element.
#pragma once

#include "vector.h"

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

namespace scons_ascend::machine {

// The lanes that give one result.
enum class Group : uint8_t { pair, block, repeat };

// The results of a repeat lie together, and `stride` counts in their length. A group with no active lane leaves its
// result as it was.
struct Results {
    void* address;
    uint32_t stride;
    Group group;
    Order_t order = ONLY_VALUE;
};

// The operation is add, max or min. A sum is a balanced tree, and rounds each partial sum to the element type.
void reduce(const VectorCall& call, const Results& results, const VectorOperand& src);

// Adds the sums of the repeats in turn, and leaves the total in its register.
void accumulate(const char* name, uint32_t repeats, const VectorOperand& src);

}  // namespace scons_ascend::machine

#define SCONS_ASCEND_GROUP_REDUCTION(name, operation, group)                                                          \
    template <class T>                                                                                                \
    void name(T* dst, const T* src, uint8_t repeats, uint16_t dst_repeat, uint16_t src_block, uint16_t src_repeat) {  \
        using namespace scons_ascend::machine;                                                                        \
        reduce({#name, Operation::operation, repeats}, {dst, dst_repeat, Group::group},                               \
               operand(src, src_block, src_repeat));                                                                  \
    }

#define SCONS_ASCEND_EXTREME(name, operation)                                                                         \
    template <class T>                                                                                                \
    void name(T* dst, const T* src, uint8_t repeats, uint16_t dst_repeat, uint16_t src_block, uint16_t src_repeat,    \
              Order_t order) {                                                                                        \
        using namespace scons_ascend::machine;                                                                        \
        reduce({#name, Operation::operation, repeats}, {dst, dst_repeat, Group::repeat, order},                       \
               operand(src, src_block, src_repeat));                                                                  \
    }

SCONS_ASCEND_GROUP_REDUCTION(vcpadd, add, pair)
SCONS_ASCEND_GROUP_REDUCTION(vcgadd, add, block)
SCONS_ASCEND_GROUP_REDUCTION(vcgmax, max, block)
SCONS_ASCEND_GROUP_REDUCTION(vcgmin, min, block)
SCONS_ASCEND_EXTREME(vcmax, max)
SCONS_ASCEND_EXTREME(vcmin, min)

#undef SCONS_ASCEND_GROUP_REDUCTION
#undef SCONS_ASCEND_EXTREME

template <class T>
void vcadd(T* dst, const T* src, uint8_t repeats, uint16_t dst_repeat, uint16_t src_block, uint16_t src_repeat,
           bool to_register) {
    using namespace scons_ascend::machine;
    if (to_register) {
        accumulate("vcadd", repeats, operand(src, src_block, src_repeat));
    } else {
        reduce({"vcadd", Operation::add, repeats}, {dst, dst_repeat, Group::repeat},
               operand(src, src_block, src_repeat));
    }
}
