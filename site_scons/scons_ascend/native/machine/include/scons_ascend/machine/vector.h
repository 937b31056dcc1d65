// The element-wise vector intrinsics. Each works on repeats of 256 bytes, under the mask registers.
#pragma once

#include "registers.h"

namespace scons_ascend::machine {

constexpr uint32_t repeat_bytes = 256;

// An operand in UB. Its strides count blocks, from start to start.
struct VectorOperand {
    const void* address;
    Type type;
    uint32_t block_stride;
    uint32_t repeat_stride;
};

template <class T>
VectorOperand operand(const T* address, uint32_t block_stride, uint32_t repeat_stride) {
    return {address, type_of<T>, block_stride, repeat_stride};
}

// In terms of the first source `a`, the second source or the scalar `b`, and what the destination held, `d`.
enum class Operation : uint8_t {
    add, subtract, multiply, divide, max, min,
    add_relu, subtract_relu, leaky_relu,
    add_product,       // a * b + d
    scale_and_add,     // a * d + b
    scale_add_relu,    // The same, and then Relu.
    relu, abs, exp, log, reciprocal, sqrt, rsqrt,
    // These work on the bits of any type.
    bit_and, bit_or, bit_not, shift_left, shift_right, shift_right_rounding,
    copy,  // a
    fill,  // b
};

struct VectorCall {
    const char* name;
    Operation operation;
    uint32_t repeats;  // It does not count while the mask is a count.
};

struct Scalar {
    const void* value;
    Type type;
};

void compute(const VectorCall& call, const VectorOperand& dst, const VectorOperand& src);
void compute(const VectorCall& call, const VectorOperand& dst, const VectorOperand& src0, const VectorOperand& src1);
void compute(const VectorCall& call, const VectorOperand& dst, const VectorOperand& src, Scalar scalar);
void compute(const VectorCall& call, const VectorOperand& dst, Scalar scalar);

}  // namespace scons_ascend::machine

// Some intrinsics end with two switches for other ways to count strides, which the model lacks.
#define SCONS_ASCEND_PLAIN_STRIDES(name) \
    if (repeat_stride_mode || stride_size_mode) ::scons_ascend::machine::missing(#name " with a stride mode")

#define SCONS_ASCEND_TWO_SOURCES(name, operation)                                                                     \
    template <class T, class U>                                                                                       \
    void name(T* dst, const U* src0, const U* src1, uint8_t repeats, uint8_t dst_block, uint8_t src0_block,           \
              uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat, uint8_t src1_repeat,                       \
              bool repeat_stride_mode = false, bool stride_size_mode = false) {                                       \
        using namespace scons_ascend::machine;                                                                        \
        SCONS_ASCEND_PLAIN_STRIDES(name);                                                                             \
        compute({#name, Operation::operation, repeats}, operand(dst, dst_block, dst_repeat),                          \
                operand(src0, src0_block, src0_repeat), operand(src1, src1_block, src1_repeat));                      \
    }

#define SCONS_ASCEND_ONE_SOURCE(name, operation)                                                                      \
    template <class T>                                                                                                \
    void name(T* dst, const T* src, uint8_t repeats, uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat,     \
              uint16_t src_repeat, bool repeat_stride_mode = false, bool stride_size_mode = false) {                  \
        using namespace scons_ascend::machine;                                                                        \
        SCONS_ASCEND_PLAIN_STRIDES(name);                                                                             \
        compute({#name, Operation::operation, repeats}, operand(dst, dst_block, dst_repeat),                          \
                operand(src, src_block, src_repeat));                                                                 \
    }

// `Held` is the type that the scalar is taken as.
#define SCONS_ASCEND_SOURCE_AND_SCALAR(name, operation, Held)                                                         \
    template <class T, class U, class S>                                                                              \
    void name(T* dst, const U* src, S scalar, uint8_t repeats, uint16_t dst_block, uint16_t src_block,                \
              uint16_t dst_repeat, uint16_t src_repeat, bool repeat_stride_mode = false,                              \
              bool stride_size_mode = false) {                                                                        \
        using namespace scons_ascend::machine;                                                                        \
        SCONS_ASCEND_PLAIN_STRIDES(name);                                                                             \
        const Held value = Held(scalar);                                                                              \
        compute({#name, Operation::operation, repeats}, operand(dst, dst_block, dst_repeat),                          \
                operand(src, src_block, src_repeat), Scalar{&value, type_of<Held>});                                  \
    }

SCONS_ASCEND_TWO_SOURCES(vadd, add)
SCONS_ASCEND_TWO_SOURCES(vsub, subtract)
SCONS_ASCEND_TWO_SOURCES(vmul, multiply)
SCONS_ASCEND_TWO_SOURCES(vdiv, divide)
SCONS_ASCEND_TWO_SOURCES(vmax, max)
SCONS_ASCEND_TWO_SOURCES(vmin, min)
SCONS_ASCEND_TWO_SOURCES(vand, bit_and)
SCONS_ASCEND_TWO_SOURCES(vor, bit_or)
SCONS_ASCEND_TWO_SOURCES(vaddrelu, add_relu)
SCONS_ASCEND_TWO_SOURCES(vsubrelu, subtract_relu)
SCONS_ASCEND_TWO_SOURCES(vmla, add_product)
SCONS_ASCEND_TWO_SOURCES(vmadd, scale_and_add)
SCONS_ASCEND_TWO_SOURCES(vmaddrelu, scale_add_relu)

SCONS_ASCEND_ONE_SOURCE(vrelu, relu)
SCONS_ASCEND_ONE_SOURCE(vabs, abs)
SCONS_ASCEND_ONE_SOURCE(vexp, exp)
SCONS_ASCEND_ONE_SOURCE(vln, log)
SCONS_ASCEND_ONE_SOURCE(vrec, reciprocal)
SCONS_ASCEND_ONE_SOURCE(vsqrt, sqrt)
SCONS_ASCEND_ONE_SOURCE(vrsqrt, rsqrt)
SCONS_ASCEND_ONE_SOURCE(vnot, bit_not)
SCONS_ASCEND_ONE_SOURCE(vcopy, copy)

SCONS_ASCEND_SOURCE_AND_SCALAR(vadds, add, U)
SCONS_ASCEND_SOURCE_AND_SCALAR(vmuls, multiply, U)
SCONS_ASCEND_SOURCE_AND_SCALAR(vmaxs, max, U)
SCONS_ASCEND_SOURCE_AND_SCALAR(vmins, min, U)
SCONS_ASCEND_SOURCE_AND_SCALAR(vlrelu, leaky_relu, U)
SCONS_ASCEND_SOURCE_AND_SCALAR(vaxpy, add_product, U)
SCONS_ASCEND_SOURCE_AND_SCALAR(vshl, shift_left, uint32_t)

#undef SCONS_ASCEND_TWO_SOURCES
#undef SCONS_ASCEND_ONE_SOURCE
#undef SCONS_ASCEND_SOURCE_AND_SCALAR

template <class T>
void vshr(T* dst, const T* src, uint32_t bits, uint8_t repeats, uint16_t dst_block, uint16_t src_block,
          uint16_t dst_repeat, uint16_t src_repeat, bool rounds = false) {
    using namespace scons_ascend::machine;
    const Operation operation = rounds ? Operation::shift_right_rounding : Operation::shift_right;
    compute({"vshr", operation, repeats}, operand(dst, dst_block, dst_repeat), operand(src, src_block, src_repeat),
            Scalar{&bits, Type::u32});
}

// It has the strides of a source, but no source.
template <class T, class S>
void vector_dup(T* dst, S scalar, uint8_t repeats, uint16_t dst_block, uint16_t, uint16_t dst_repeat, uint16_t) {
    using namespace scons_ascend::machine;
    const T value = T(scalar);
    compute({"vector_dup", Operation::fill, repeats}, operand(dst, dst_block, dst_repeat), Scalar{&value, type_of<T>});
}
