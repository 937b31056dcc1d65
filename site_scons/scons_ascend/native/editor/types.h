// The device compiler's own types, for clangd. Sizes are real; the values of enumerators are placeholders.
#pragma once
#pragma clang system_header

using half = __fp16;
using float16_t = half;
using float32_t = float;

// Classes, because clang 14 has none of these on x86-64. The template copies from an on-chip memory.
#define SCONS_ASCEND_FLOAT(name, Bits)                 \
    struct name {                                      \
        Bits bits;                                     \
        name() = default;                              \
        constexpr name(double) : bits() {}             \
        template <class T, class = decltype(T::bits)>  \
        constexpr name(const T&) : bits() {}           \
        constexpr operator float() const { return 0; } \
        name& operator+=(float);                       \
        name& operator-=(float);                       \
        name& operator*=(float);                       \
        name& operator/=(float);                       \
    }
SCONS_ASCEND_FLOAT(bfloat16_t, uint16_t);
SCONS_ASCEND_FLOAT(hifloat8_t, uint8_t);
SCONS_ASCEND_FLOAT(float8_e4m3_t, uint8_t);
SCONS_ASCEND_FLOAT(float8_e5m2_t, uint8_t);
SCONS_ASCEND_FLOAT(float8_e8m0_t, uint8_t);
SCONS_ASCEND_FLOAT(float4_e1m2x2_t, uint8_t);
SCONS_ASCEND_FLOAT(float4_e2m1x2_t, uint8_t);
#undef SCONS_ASCEND_FLOAT
#define __bf16 bfloat16_t

enum pipe_t {
    PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_MTE4, PIPE_MTE5, PIPE_V2, PIPE_FIX
};
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };
enum atomic_type_t { ATOMIC_NONE, ATOMIC_F32, ATOMIC_F16, ATOMIC_S16, ATOMIC_S32, ATOMIC_S8, ATOMIC_BF16 };
enum atomic_op_t { ATOMIC_SUM };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
enum cache_line_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum QuantMode_t {
    NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, DEQS16, VDEQS16, REQ4, VREQ4, REQ8, VREQ8,
    QF162B8_PRE, VQF162B8_PRE, QF162S4_PRE, VQF162S4_PRE, QF162S16_PRE, VQF162S16_PRE,
    QF322B8_PRE, VQF322B8_PRE, QF322F16_PRE, VQF322F16_PRE, QF322BF16_PRE, VQF322BF16_PRE,
    QF322F32_PRE, VQF322F32_PRE, QF322FP8_PRE, VQF322FP8_PRE, QF322HIF8_PRE, VQF322HIF8_PRE,
    QF322HIF8_PRE_HYBRID, VQF322HIF8_PRE_HYBRID, QS322BF16_PRE, VQS322BF16_PRE, SHIFTS322S16, VSHIFTS322S16
};
enum class mem_t { L0A, L0B, L0C, UB, L1, BT };
enum class vpart_t { L128, H128 };
enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };
enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

namespace __cce_scalar {
enum addr_cal_mode_t { inc, dec };
}
using namespace __cce_scalar;

struct vector_bool {};
struct vector_align {};
struct vector_address {};
