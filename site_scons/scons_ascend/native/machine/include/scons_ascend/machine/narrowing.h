// The vector intrinsics that compute and convert at once, that quantise, or whose elements have 4 bits.
#pragma once

#include "vector.h"

namespace scons_ascend::machine {

enum class Fused : uint8_t { add_relu, subtract_relu, multiply };

void compute_and_convert(const char* name, Fused operation, uint32_t repeats, const VectorOperand& dst,
                         const VectorOperand& src0, const VectorOperand& src1);

// Each block of int16_t fills one half of a block of bytes. With `by_lane` the scale register points at 16 scales.
void quantise(const char* name, bool by_lane, bool fills_high_half, uint32_t repeats, const VectorOperand& dst,
              const VectorOperand& src);

// The operand of 4-bit elements is given as one of bytes.
void convert_to_nibbles(const char* name, Rounding rounding, uint32_t repeats, const VectorOperand& dst,
                        const VectorOperand& src);
void convert_from_nibbles(const char* name, uint32_t repeats, const VectorOperand& dst, const VectorOperand& src);

}  // namespace scons_ascend::machine

#define SCONS_ASCEND_FUSED(name, operation, from, to)                                                                 \
    inline void name##_##from##2##to(void* dst, const void* src0, const void* src1, uint8_t repeats, uint8_t dst_block, \
                                     uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat, uint8_t src0_repeat, \
                                     uint8_t src1_repeat, bool fills_high_half = false) {                             \
        using namespace scons_ascend::machine;                                                                        \
        if (fills_high_half) missing(#name "_" #from "2" #to " into the high half");                                  \
        compute_and_convert(#name "_" #from "2" #to, Fused::operation, repeats, {dst, Type::to, dst_block, dst_repeat}, \
                            {src0, Type::from, src0_block, src0_repeat}, {src1, Type::from, src1_block, src1_repeat}); \
    }
SCONS_ASCEND_FUSED(vaddreluconv, add_relu, f16, s8)
SCONS_ASCEND_FUSED(vaddreluconv, add_relu, f32, f16)
SCONS_ASCEND_FUSED(vaddreluconv, add_relu, s16, s8)
SCONS_ASCEND_FUSED(vsubreluconv, subtract_relu, f16, s8)
SCONS_ASCEND_FUSED(vsubreluconv, subtract_relu, f32, f16)
SCONS_ASCEND_FUSED(vsubreluconv, subtract_relu, s16, s8)
SCONS_ASCEND_FUSED(vmulconv, multiply, f16, s8)
SCONS_ASCEND_FUSED(vmulconv, multiply, f16, u8)
#undef SCONS_ASCEND_FUSED

// The arguments after the name are those of the machine's function that come before the repeats.
#define SCONS_ASCEND_NARROWING(name, from, to, function, ...)                                                        \
    inline void name(void* dst, const void* src, uint8_t repeats, uint16_t dst_block, uint16_t src_block,            \
                     uint16_t dst_repeat, uint16_t src_repeat) {                                                     \
        using namespace scons_ascend::machine;                                                                       \
        function(#name, __VA_ARGS__, repeats, {dst, Type::to, dst_block, dst_repeat},                              \
                 {src, Type::from, src_block, src_repeat});                                                          \
    }
SCONS_ASCEND_NARROWING(vconv_deqs162b8l, s16, u16, quantise, false, false)
SCONS_ASCEND_NARROWING(vconv_deqs162b8h, s16, u16, quantise, false, true)
SCONS_ASCEND_NARROWING(vconv_vdeqs162b8l, s16, u16, quantise, true, false)
SCONS_ASCEND_NARROWING(vconv_vdeqs162b8h, s16, u16, quantise, true, true)
SCONS_ASCEND_NARROWING(vconv_f162s4, f16, u8, convert_to_nibbles, Rounding::usual)
SCONS_ASCEND_NARROWING(vconv_f162s4r, f16, u8, convert_to_nibbles, Rounding::even)
SCONS_ASCEND_NARROWING(vconv_f162s4f, f16, u8, convert_to_nibbles, Rounding::down)
SCONS_ASCEND_NARROWING(vconv_f162s4c, f16, u8, convert_to_nibbles, Rounding::up)
SCONS_ASCEND_NARROWING(vconv_f162s4a, f16, u8, convert_to_nibbles, Rounding::away)
SCONS_ASCEND_NARROWING(vconv_f162s4z, f16, u8, convert_to_nibbles, Rounding::toward_zero)
#undef SCONS_ASCEND_NARROWING

inline void vconv_s42f16(void* dst, const void* src, uint8_t repeats, uint16_t dst_block, uint16_t src_block,
                         uint16_t dst_repeat, uint16_t src_repeat) {
    using namespace scons_ascend::machine;
    convert_from_nibbles("vconv_s42f16", repeats, {dst, Type::f16, dst_block, dst_repeat},
                         {src, Type::u8, src_block, src_repeat});
}
