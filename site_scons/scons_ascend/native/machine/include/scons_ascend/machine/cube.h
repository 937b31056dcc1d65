// The intrinsics of the cube unit, which multiplies matrices into L0C, and of Fixpipe, which takes them out.
#pragma once

#include "core.h"
#include "types.h"

// The modes that begin with V take a parameter for each column. Those after VREQ8 belong to other chips.
enum QuantMode_t {
    NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8,
    DEQS16, VDEQS16, REQ4, VREQ4, QF162B8_PRE, VQF162B8_PRE, QF162S4_PRE, VQF162S4_PRE, QF162S16_PRE, VQF162S16_PRE,
    QF322F16_PRE, VQF322F16_PRE, QF322BF16_PRE, VQF322BF16_PRE, QF322F32_PRE, VQF322F32_PRE, QF322FP8_PRE,
    VQF322FP8_PRE, QF322HIF8_PRE, VQF322HIF8_PRE, QF322HIF8_PRE_HYBRID, VQF322HIF8_PRE_HYBRID, QS322BF16_PRE,
    VQS322BF16_PRE,
};

namespace scons_ascend::machine {

// The elements of the two factors. `other` is any pair that the unit cannot multiply.
enum class Factors : uint8_t { s4, s8, f16, bf16, f32, other };

constexpr Factors factors_at(const int32_t*, const int8_t*, const int8_t*) { return Factors::s8; }
constexpr Factors factors_at(const float*, const Float16<10>*, const Float16<10>*) { return Factors::f16; }
constexpr Factors factors_at(const float*, const Float16<7>*, const Float16<7>*) { return Factors::bf16; }
constexpr Factors factors_at(const float*, const float*, const float*) { return Factors::f32; }
constexpr Factors factors_at(const void*, const void*, const void*) { return Factors::other; }

struct Product {
    Factors factors;
    uint16_t m;
    uint16_t k;
    uint16_t n;
    uint8_t unit_flag;
    bool aligns_k_to_16;
    bool starts_from_bias;
    bool starts_from_zero;  // This goes before the bias. With neither, the product is added to what L0C holds.
};

void multiply(void* c, const void* a, const void* b, uint64_t bias, const Product& product);

// With no parameter for the address of the bias, that is in the high half of the result's.
inline void multiply(void* c, const void* a, const void* b, const Product& product) {
    const uint64_t both = reinterpret_cast<uint64_t>(c);
    if (!product.starts_from_bias) return multiply(c, a, b, 0, product);
    multiply(reinterpret_cast<void*>(both & 0xffffffff), a, b, both >> 32, product);
}

struct ResultCopy {
    Type from;
    Type to;
    uint16_t n;
    uint16_t m;
    uint32_t dst_stride;  // Between rows in elements if the result is row-major, and else between columns in blocks.
    uint16_t src_stride;  // Between columns of fractals, in rows.
    uint8_t unit_flag;
    QuantMode_t quantisation;
    uint8_t relu;
    bool splits_channels;
    bool is_row_major;
};

enum class FixpipeRegister { matrices, quantisation, tables };

void copy_result(const char* name, Memory memory, void* dst, const void* src, const ResultCopy& copy);
void set_fixpipe_register(FixpipeRegister which, uint64_t value);

}  // namespace scons_ascend::machine

template <class Sum, class Left, class Right>
void mad(Sum* c, Left* a, Right* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool aligns_k,
         bool from_bias, bool from_zero) {
    const auto factors = scons_ascend::machine::factors_at(c, a, b);
    scons_ascend::machine::multiply(c, a, b, {factors, m, k, n, unit_flag, aligns_k, from_bias, from_zero});
}

template <class Sum, class Left, class Right>
void mad(Sum* c, Left* a, Right* b, uint64_t bias, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
         bool aligns_k, bool from_bias, bool from_zero) {
    const auto factors = scons_ascend::machine::factors_at(c, a, b);
    scons_ascend::machine::multiply(c, a, b, bias, {factors, m, k, n, unit_flag, aligns_k, from_bias, from_zero});
}

inline void mad_s4(int32_t* c, const void* a, const void* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                   bool aligns_k, bool from_bias, bool from_zero) {
    const auto factors = scons_ascend::machine::Factors::s4;
    scons_ascend::machine::multiply(c, a, b, {factors, m, k, n, unit_flag, aligns_k, from_bias, from_zero});
}

#define SCONS_ASCEND_COPY_RESULT(name, memory)                                                                       \
    template <class To, class From>                                                                                  \
    auto name(To* dst, From* src, uint8_t, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride,         \
              uint8_t unit_flag, uint64_t quantisation, uint8_t relu, bool splits_channels, bool is_row_major)       \
        ->decltype(void(scons_ascend::machine::type_at(dst))) {                                                      \
        namespace machine = scons_ascend::machine;                                                                   \
        machine::copy_result(#name, machine::Memory::memory, dst, src,                                               \
                             {machine::type_at(src), machine::type_at(dst), n, m, dst_stride, src_stride, unit_flag, \
                              QuantMode_t(quantisation), relu, splits_channels, is_row_major});                      \
    }
SCONS_ASCEND_COPY_RESULT(copy_matrix_cc_to_gm, GM)
SCONS_ASCEND_COPY_RESULT(copy_matrix_cc_to_cbuf, L1)
#undef SCONS_ASCEND_COPY_RESULT

#define SCONS_ASCEND_FIXPIPE_REGISTER(name, which)                                                         \
    inline void name(uint64_t value) {                                                                     \
        scons_ascend::machine::set_fixpipe_register(scons_ascend::machine::FixpipeRegister::which, value); \
    }
SCONS_ASCEND_FIXPIPE_REGISTER(set_nd_para, matrices)
SCONS_ASCEND_FIXPIPE_REGISTER(set_quant_pre, quantisation)
SCONS_ASCEND_FIXPIPE_REGISTER(set_fpc, tables)
#undef SCONS_ASCEND_FIXPIPE_REGISTER
