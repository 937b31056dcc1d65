// The intrinsics that compare elements into bits, and that select elements by such bits.
#pragma once

#include "vector.h"

namespace scons_ascend::machine {

enum class Relation : uint8_t { lt, gt, eq, le, ge, ne };

struct Comparison {
    const char* name;
    Relation relation;
    uint32_t repeats;
};

// These write a bit for each lane, end to end. A mask of lanes has no effect on them.
void compare(const Comparison& call, void* bits, const VectorOperand& src0, const VectorOperand& src1);
void compare(const Comparison& call, void* bits, const VectorOperand& src, Scalar scalar);

void compare_to_register(const Comparison& call, const VectorOperand& src0, const VectorOperand& src1);
void load_comparison(const void* src);
void store_comparison(void* dst);

// A set bit takes src0's element. The comparison register holds
//   mode 0: the bits, which serve every repeat
//   mode 1: a scalar to take in place of src1's element; src1 is the bits
//   mode 2: the address of the bits
void select_lanes(const char* name, uint32_t mode, uint32_t repeats, const VectorOperand& dst,
                  const VectorOperand& src0, const VectorOperand& src1);

}  // namespace scons_ascend::machine

#define SCONS_ASCEND_COMPARISONS(relation)                                                                            \
    template <class T>                                                                                                \
    void vcmp_##relation(const T* src0, const T* src1, uint8_t repeats, uint8_t, uint8_t src0_block,                  \
                         uint8_t src1_block, uint8_t, uint8_t src0_repeat, uint8_t src1_repeat) {                     \
        using namespace scons_ascend::machine;                                                                        \
        compare_to_register({"vcmp_" #relation, Relation::relation, repeats}, operand(src0, src0_block, src0_repeat), \
                            operand(src1, src1_block, src1_repeat));                                                  \
    }                                                                                                                 \
    template <class T>                                                                                                \
    void vcmpv_##relation(void* dst, const T* src0, const T* src1, uint8_t repeats, uint8_t, uint8_t src0_block,      \
                          uint8_t src1_block, uint8_t, uint8_t src0_repeat, uint8_t src1_repeat) {                    \
        using namespace scons_ascend::machine;                                                                        \
        compare({"vcmpv_" #relation, Relation::relation, repeats}, dst, operand(src0, src0_block, src0_repeat),       \
                operand(src1, src1_block, src1_repeat));                                                              \
    }                                                                                                                 \
    template <class T, class S>                                                                                       \
    void vcmpvs_##relation(void* dst, const T* src, S scalar, uint8_t repeats, uint16_t, uint16_t src_block,          \
                           uint16_t, uint16_t src_repeat) {                                                           \
        using namespace scons_ascend::machine;                                                                        \
        const T value = T(scalar);                                                                                    \
        compare({"vcmpvs_" #relation, Relation::relation, repeats}, dst, operand(src, src_block, src_repeat),         \
                Scalar{&value, type_of<T>});                                                                          \
    }

SCONS_ASCEND_COMPARISONS(lt)
SCONS_ASCEND_COMPARISONS(gt)
SCONS_ASCEND_COMPARISONS(eq)
SCONS_ASCEND_COMPARISONS(le)
SCONS_ASCEND_COMPARISONS(ge)
SCONS_ASCEND_COMPARISONS(ne)

#undef SCONS_ASCEND_COMPARISONS

inline void set_cmpmask(const void* src) { scons_ascend::machine::load_comparison(src); }
inline void get_cmpmask(void* dst) { scons_ascend::machine::store_comparison(dst); }

template <class T>
void vsel(T* dst, const T* src0, const void* src1, uint8_t repeats, uint8_t dst_block, uint8_t src0_block,
          uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat, uint8_t src1_repeat, uint8_t mode = 0) {
    using namespace scons_ascend::machine;
    select_lanes("vsel", mode, repeats, operand(dst, dst_block, dst_repeat), operand(src0, src0_block, src0_repeat),
                 {src1, type_of<T>, src1_block, src1_repeat});
}
