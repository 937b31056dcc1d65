// The intrinsics that convert between element types, such as vconv_f322f16r. The last letter is the rounding.
#pragma once

#include "vector.h"

namespace scons_ascend::machine {

// A conversion to an integer type saturates. One from float to float rounds to a whole number.
void convert(const char* name, Rounding rounding, uint32_t repeats, const VectorOperand& dst, const VectorOperand& src);

// From int32_t to half, times the scale in its register.
void dequantise(const char* name, uint32_t repeats, const VectorOperand& dst, const VectorOperand& src);

}  // namespace scons_ascend::machine

#define SCONS_ASCEND_CONVERSION(from, to, letter, rounding)                                                           \
    inline void vconv_##from##2##to##letter(void* dst, const void* src, uint8_t repeats, uint16_t dst_block,          \
                                            uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat) {           \
        using namespace scons_ascend::machine;                                                                        \
        convert("vconv_" #from "2" #to #letter, Rounding::rounding, repeats, {dst, Type::to, dst_block, dst_repeat},  \
                {src, Type::from, src_block, src_repeat});                                                            \
    }

#define SCONS_ASCEND_PLAIN_CONVERSION(from, to) SCONS_ASCEND_CONVERSION(from, to, , usual)

#define SCONS_ASCEND_DIRECTED_CONVERSIONS(from, to) \
    SCONS_ASCEND_CONVERSION(from, to, r, even)      \
    SCONS_ASCEND_CONVERSION(from, to, f, down)      \
    SCONS_ASCEND_CONVERSION(from, to, c, up)        \
    SCONS_ASCEND_CONVERSION(from, to, a, away)      \
    SCONS_ASCEND_CONVERSION(from, to, z, toward_zero)

SCONS_ASCEND_PLAIN_CONVERSION(f32, f16)
SCONS_ASCEND_PLAIN_CONVERSION(f16, f32)
SCONS_ASCEND_PLAIN_CONVERSION(f16, s8)
SCONS_ASCEND_PLAIN_CONVERSION(f16, u8)
SCONS_ASCEND_PLAIN_CONVERSION(bf16, f32)
SCONS_ASCEND_PLAIN_CONVERSION(s8, f16)
SCONS_ASCEND_PLAIN_CONVERSION(u8, f16)
SCONS_ASCEND_PLAIN_CONVERSION(s16, f16)
SCONS_ASCEND_PLAIN_CONVERSION(s16, f32)
SCONS_ASCEND_PLAIN_CONVERSION(s32, f32)
SCONS_ASCEND_PLAIN_CONVERSION(s32, s16)
SCONS_ASCEND_PLAIN_CONVERSION(s32, s64)
SCONS_ASCEND_PLAIN_CONVERSION(s64, s32)

SCONS_ASCEND_DIRECTED_CONVERSIONS(f32, f16)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f32, bf16)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f32, f32)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f32, s16)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f32, s32)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f32, s64)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f16, s8)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f16, u8)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f16, s16)
SCONS_ASCEND_DIRECTED_CONVERSIONS(f16, s32)
SCONS_ASCEND_DIRECTED_CONVERSIONS(bf16, s32)
SCONS_ASCEND_DIRECTED_CONVERSIONS(s16, f16)
SCONS_ASCEND_DIRECTED_CONVERSIONS(s32, f32)
SCONS_ASCEND_DIRECTED_CONVERSIONS(s64, f32)

SCONS_ASCEND_CONVERSION(f32, f16, o, odd)

#undef SCONS_ASCEND_CONVERSION
#undef SCONS_ASCEND_PLAIN_CONVERSION
#undef SCONS_ASCEND_DIRECTED_CONVERSIONS

inline void vconv_deq(void* dst, const void* src, uint8_t repeats, uint16_t dst_block, uint16_t src_block,
                      uint16_t dst_repeat, uint16_t src_repeat) {
    using namespace scons_ascend::machine;
    dequantise("vconv_deq", repeats, {dst, Type::f16, dst_block, dst_repeat}, {src, Type::s32, src_block, src_repeat});
}
