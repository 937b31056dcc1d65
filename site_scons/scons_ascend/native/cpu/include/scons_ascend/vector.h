// Element-wise vector operations, each in a counted form and a mask-and-repeat form.
#pragma once

#include "lanes.h"

namespace scons_ascend {

using machine::Operation;

// The element types that A2 and A3 have for each group of operations.
template <class T>
constexpr bool is_real = is_one_of<T, half, float>;
template <class T>
constexpr bool is_number = is_one_of<T, half, float, int16_t, int32_t>;
template <class T>
constexpr bool is_real_or_int16 = is_one_of<T, half, float, int16_t>;
template <class T>
constexpr bool is_real_or_int32 = is_one_of<T, half, float, int32_t>;
template <class T>
constexpr bool is_16_bit_integer = is_one_of<T, int16_t, uint16_t>;
template <class T>
constexpr bool is_integer = is_one_of<T, int16_t, uint16_t, int32_t, uint32_t>;
template <class T>
constexpr bool is_fillable = is_real<T> || is_integer<T> || std::is_same_v<T, bfloat16_t>;

template <class T>
void map_unary(VectorApi&& api, Operation operation, const AscendC::LocalTensor<T>& dst,
               const AscendC::LocalTensor<T>& src, const AscendC::UnaryRepeatParams& params) {
    const auto to = api.operand("dst", dst, params.dstBlkStride, params.dstRepStride);
    const auto from = api.operand("src", src, params.srcBlkStride, params.srcRepStride);
    compute(api.call(operation), to, from);
}

template <class T>
void map_with_scalar(VectorApi&& api, Operation operation, const AscendC::LocalTensor<T>& dst,
                     const AscendC::LocalTensor<T>& src, const T& scalar, const AscendC::UnaryRepeatParams& params) {
    const auto to = api.operand("dst", dst, params.dstBlkStride, params.dstRepStride);
    const auto from = api.operand("src", src, params.srcBlkStride, params.srcRepStride);
    compute(api.call(operation), to, from, machine::Scalar{&scalar, machine::type_of<T>});
}

template <class T>
void map_binary(VectorApi&& api, Operation operation, const AscendC::LocalTensor<T>& dst,
                const AscendC::LocalTensor<T>& src0, const AscendC::LocalTensor<T>& src1,
                const AscendC::BinaryRepeatParams& params) {
    const auto to = api.operand("dst", dst, params.dstBlkStride, params.dstRepStride);
    const auto first = api.operand("src0", src0, params.src0BlkStride, params.src0RepStride);
    const auto second = api.operand("src1", src1, params.src1BlkStride, params.src1RepStride);
    compute(api.call(operation), to, first, second);
}

template <class T>
void fill(VectorApi&& api, const AscendC::LocalTensor<T>& dst, const T& value, uint32_t block, uint32_t repeat) {
    const auto to = api.operand("dst", dst, block, repeat);
    compute(api.call(Operation::fill), to, machine::Scalar{&value, machine::type_of<T>});
}

}  // namespace scons_ascend

// How every vector operation begins.
#define SCONS_ASCEND_VECTOR_PROLOGUE(Name, type_ok)                                \
    static_assert(type_ok, #Name ": this element type is outside the CPU subset"); \
    if (!scons_ascend::has_vector_unit()) return

#define SCONS_ASCEND_UNARY(Name, accepts, operation)                                                                  \
    template <typename T>                                                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                           \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>);                                                 \
        scons_ascend::map_unary({#Name, true, count}, scons_ascend::Operation::operation, dst, src, {});              \
    }                                                                                                                 \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, scons_ascend::Mask mask, uint8_t repeatTime,      \
              const UnaryRepeatParams& params) {                                                                      \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>);                                                 \
        scons_ascend::map_unary({#Name, isSetMask, sizeof(T), mask, repeatTime}, scons_ascend::Operation::operation,  \
                                dst, src, params);                                                                    \
    }

#define SCONS_ASCEND_WITH_SCALAR(Name, accepts, operation)                                                            \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, const int32_t& count) {          \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>);                                                 \
        scons_ascend::map_with_scalar({#Name, isSetMask, count}, scons_ascend::Operation::operation, dst, src,        \
                                      scalar, {});                                                                    \
    }                                                                                                                 \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, scons_ascend::Mask mask,         \
              uint8_t repeatTime, const UnaryRepeatParams& params) {                                                  \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>);                                                 \
        scons_ascend::map_with_scalar({#Name, isSetMask, sizeof(T), mask, repeatTime},                                \
                                      scons_ascend::Operation::operation, dst, src, scalar, params);                  \
    }

#define SCONS_ASCEND_BINARY(Name, accepts, operation)                                                                 \
    template <typename T>                                                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                      \
              const int32_t& count) {                                                                                 \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>);                                                 \
        scons_ascend::map_binary({#Name, true, count}, scons_ascend::Operation::operation, dst, src0, src1, {});      \
    }                                                                                                                 \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                      \
              scons_ascend::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params) {                        \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>);                                                 \
        scons_ascend::map_binary({#Name, isSetMask, sizeof(T), mask, repeatTime}, scons_ascend::Operation::operation, \
                                 dst, src0, src1, params);                                                            \
    }

// `dst = src0 + src1` works on all of dst.
#define SCONS_ASCEND_SYMBOL(symbol, Name)                                                                             \
    template <typename T>                                                                                             \
    scons_ascend::Expression<T> operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) {             \
        return {Name<T>, src0, src1};                                                                                 \
    }

namespace AscendC {

SCONS_ASCEND_BINARY(Add, is_number, add)
SCONS_ASCEND_BINARY(Sub, is_number, subtract)
SCONS_ASCEND_BINARY(Mul, is_number, multiply)
SCONS_ASCEND_BINARY(Div, is_real, divide)
SCONS_ASCEND_BINARY(Max, is_number, max)
SCONS_ASCEND_BINARY(Min, is_number, min)
SCONS_ASCEND_BINARY(And, is_16_bit_integer, bit_and)
SCONS_ASCEND_BINARY(Or, is_16_bit_integer, bit_or)
SCONS_ASCEND_BINARY(AddRelu, is_real_or_int16, add_relu)
SCONS_ASCEND_BINARY(SubRelu, is_real_or_int16, subtract_relu)
SCONS_ASCEND_BINARY(MulAddDst, is_real, add_product)
SCONS_ASCEND_BINARY(FusedMulAdd, is_real, scale_and_add)

SCONS_ASCEND_WITH_SCALAR(Adds, is_number, add)
SCONS_ASCEND_WITH_SCALAR(Muls, is_number, multiply)
SCONS_ASCEND_WITH_SCALAR(Maxs, is_number, max)
SCONS_ASCEND_WITH_SCALAR(Mins, is_number, min)
SCONS_ASCEND_WITH_SCALAR(LeakyRelu, is_real, leaky_relu)
SCONS_ASCEND_WITH_SCALAR(Axpy, is_real, add_product)
SCONS_ASCEND_WITH_SCALAR(ShiftLeft, is_integer, shift_left)
SCONS_ASCEND_WITH_SCALAR(ShiftRight, is_integer, shift_right)

SCONS_ASCEND_UNARY(Relu, is_real_or_int32, relu)
SCONS_ASCEND_UNARY(Abs, is_real, abs)
SCONS_ASCEND_UNARY(Exp, is_real, exp)
SCONS_ASCEND_UNARY(Ln, is_real, log)
SCONS_ASCEND_UNARY(Sqrt, is_real, sqrt)
SCONS_ASCEND_UNARY(Rsqrt, is_real, rsqrt)
SCONS_ASCEND_UNARY(Reciprocal, is_real, reciprocal)
SCONS_ASCEND_UNARY(Not, is_16_bit_integer, bit_not)

SCONS_ASCEND_SYMBOL(+, Add)
SCONS_ASCEND_SYMBOL(-, Sub)
SCONS_ASCEND_SYMBOL(*, Mul)
SCONS_ASCEND_SYMBOL(/, Div)

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, const int32_t& count) {
    SCONS_ASCEND_VECTOR_PROLOGUE(Duplicate, scons_ascend::is_fillable<T>);
    scons_ascend::fill({"Duplicate", true, count}, dst, scalar, 1, 8);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, scons_ascend::Mask mask, uint8_t repeatTime,
               uint16_t dstBlockStride, uint8_t dstRepeatStride) {
    SCONS_ASCEND_VECTOR_PROLOGUE(Duplicate, scons_ascend::is_fillable<T>);
    scons_ascend::fill({"Duplicate", isSetMask, sizeof(T), mask, repeatTime}, dst, scalar, dstBlockStride,
                       dstRepeatStride);
}

}  // namespace AscendC

#undef SCONS_ASCEND_UNARY
#undef SCONS_ASCEND_WITH_SCALAR
#undef SCONS_ASCEND_BINARY
#undef SCONS_ASCEND_SYMBOL
