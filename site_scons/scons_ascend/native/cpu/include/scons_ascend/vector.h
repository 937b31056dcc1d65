// Element-wise vector operations, each in a counted form and a mask-and-repeat form.
#pragma once

#include "lanes.h"

namespace scons_ascend {

// The element types that A2 and A3 have for each group of operations.
template <class T>
constexpr bool is_real = is_one_of<T, half, float>;
template <class T>
constexpr bool is_number = is_one_of<T, half, float, int16_t, int32_t>;
template <class T>
constexpr bool is_real_or_int32 = is_one_of<T, half, float, int32_t>;

// Arithmetic is done in this type, in which integers cannot overflow.
template <class T>
using Wide = std::conditional_t<std::is_integral_v<T>, int64_t, float>;

template <class T, class Function>
void map_unary(const Lanes& lanes, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src,
               const AscendC::UnaryRepeatParams& params, Function function) {
    const Operand<T> out(lanes, "dst", dst, params.dstBlkStride, params.dstRepStride);
    const Operand<T> in(lanes, "src", src, params.srcBlkStride, params.srcRepStride);
    for_each_lane(lanes, out, [&](uint32_t repeat, uint32_t lane) { return T(function(in(repeat, lane))); });
}

template <class T, class Function>
void map_binary(const Lanes& lanes, const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src0,
                const AscendC::LocalTensor<T>& src1, const AscendC::BinaryRepeatParams& params, Function function) {
    const Operand<T> out(lanes, "dst", dst, params.dstBlkStride, params.dstRepStride);
    const Operand<T> in0(lanes, "src0", src0, params.src0BlkStride, params.src0RepStride);
    const Operand<T> in1(lanes, "src1", src1, params.src1BlkStride, params.src1RepStride);
    for_each_lane(lanes, out,
                  [&](uint32_t repeat, uint32_t lane) { return T(function(in0(repeat, lane), in1(repeat, lane))); });
}

template <class T>
void fill(const Lanes& lanes, const AscendC::LocalTensor<T>& dst, T value, uint32_t block, uint32_t repeat) {
    static_assert(is_number<T> || is_one_of<T, bfloat16_t, uint16_t, uint32_t>,
                  "Duplicate: this element type is outside the CPU subset");
    for_each_lane(lanes, Operand<T>(lanes, "dst", dst, block, repeat), [&](uint32_t, uint32_t) { return value; });
}

}  // namespace scons_ascend

// How every vector operation begins.
#define SCONS_ASCEND_VECTOR_PROLOGUE(Name, type_ok, sets_mask)                                                        \
    static_assert(type_ok, #Name ": this element type is outside the CPU subset");                                    \
    static_assert(sets_mask, #Name ": isSetMask = false is outside the CPU subset");                                  \
    if (!scons_ascend::has_vector_unit()) return

// `formula` is in terms of the element `a` and, where there is one, the second element or the scalar `b`.
#define SCONS_ASCEND_UNARY(Name, accepts, formula)                                                                    \
    template <typename T>                                                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                           \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>, true);                                           \
        scons_ascend::map_unary({#Name, sizeof(T), count}, dst, src, {},                                              \
                                [](scons_ascend::Wide<T> a) { return formula; });                                     \
    }                                                                                                                 \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, scons_ascend::Mask mask, uint8_t repeatTime,      \
              const UnaryRepeatParams& params) {                                                                      \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>, isSetMask);                                      \
        scons_ascend::map_unary({#Name, sizeof(T), mask, repeatTime}, dst, src, params,                               \
                                [](scons_ascend::Wide<T> a) { return formula; });                                     \
    }

#define SCONS_ASCEND_WITH_SCALAR(Name, accepts, formula)                                                              \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, const int32_t& count) {          \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>, isSetMask);                                      \
        scons_ascend::map_unary({#Name, sizeof(T), count}, dst, src, {},                                              \
                                [b = scons_ascend::Wide<T>(scalar)](scons_ascend::Wide<T> a) { return formula; });    \
    }                                                                                                                 \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalar, scons_ascend::Mask mask,         \
              uint8_t repeatTime, const UnaryRepeatParams& params) {                                                  \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>, isSetMask);                                      \
        scons_ascend::map_unary({#Name, sizeof(T), mask, repeatTime}, dst, src, params,                               \
                                [b = scons_ascend::Wide<T>(scalar)](scons_ascend::Wide<T> a) { return formula; });    \
    }

#define SCONS_ASCEND_BINARY(Name, accepts, formula)                                                                   \
    template <typename T>                                                                                             \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                      \
              const int32_t& count) {                                                                                 \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>, true);                                           \
        scons_ascend::map_binary({#Name, sizeof(T), count}, dst, src0, src1, {},                                      \
                                 [](scons_ascend::Wide<T> a, scons_ascend::Wide<T> b) { return formula; });           \
    }                                                                                                                 \
    template <typename T, bool isSetMask = true>                                                                      \
    void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,                      \
              scons_ascend::Mask mask, uint8_t repeatTime, const BinaryRepeatParams& params) {                        \
        SCONS_ASCEND_VECTOR_PROLOGUE(Name, scons_ascend::accepts<T>, isSetMask);                                      \
        scons_ascend::map_binary({#Name, sizeof(T), mask, repeatTime}, dst, src0, src1, params,                       \
                                 [](scons_ascend::Wide<T> a, scons_ascend::Wide<T> b) { return formula; });           \
    }

namespace AscendC {

// `a != a` passes a NaN on.
SCONS_ASCEND_BINARY(Add, is_number, a + b)
SCONS_ASCEND_BINARY(Sub, is_number, a - b)
SCONS_ASCEND_BINARY(Mul, is_number, a * b)
SCONS_ASCEND_BINARY(Div, is_real, a / b)
SCONS_ASCEND_BINARY(Max, is_number, a > b || a != a ? a : b)
SCONS_ASCEND_BINARY(Min, is_number, a < b || a != a ? a : b)

SCONS_ASCEND_WITH_SCALAR(Adds, is_number, a + b)
SCONS_ASCEND_WITH_SCALAR(Muls, is_number, a * b)
SCONS_ASCEND_WITH_SCALAR(Maxs, is_number, a > b || a != a ? a : b)
SCONS_ASCEND_WITH_SCALAR(Mins, is_number, a < b || a != a ? a : b)
SCONS_ASCEND_WITH_SCALAR(LeakyRelu, is_real, a < 0 ? a * b : a)

SCONS_ASCEND_UNARY(Relu, is_real_or_int32, a < 0 ? 0 : a)
SCONS_ASCEND_UNARY(Abs, is_real, __builtin_fabsf(a))
SCONS_ASCEND_UNARY(Exp, is_real, __builtin_expf(a))
SCONS_ASCEND_UNARY(Ln, is_real, __builtin_logf(a))
SCONS_ASCEND_UNARY(Sqrt, is_real, __builtin_sqrtf(a))
SCONS_ASCEND_UNARY(Rsqrt, is_real, 1 / __builtin_sqrtf(a))
SCONS_ASCEND_UNARY(Reciprocal, is_real, 1 / a)

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, const int32_t& count) {
    if (scons_ascend::has_vector_unit()) scons_ascend::fill({"Duplicate", sizeof(T), count}, dst, scalar, 1, 8);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalar, scons_ascend::Mask mask, uint8_t repeatTime,
               uint16_t dstBlockStride, uint8_t dstRepeatStride) {
    SCONS_ASCEND_VECTOR_PROLOGUE(Duplicate, true, isSetMask);
    scons_ascend::fill({"Duplicate", sizeof(T), mask, repeatTime}, dst, scalar, dstBlockStride, dstRepeatStride);
}

}  // namespace AscendC

#undef SCONS_ASCEND_UNARY
#undef SCONS_ASCEND_WITH_SCALAR
#undef SCONS_ASCEND_BINARY
