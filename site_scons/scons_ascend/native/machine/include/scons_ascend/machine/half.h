// The class behind half and bfloat16_t: g++ 10 and clang 14 have no 16-bit float on x86-64.
#pragma once

#include <stdint.h>

#if __has_builtin(__builtin_bit_cast)
#define SCONS_ASCEND_CONSTEXPR constexpr
#else
#define SCONS_ASCEND_CONSTEXPR inline
#endif

namespace scons_ascend {

template <class To, class From>
SCONS_ASCEND_CONSTEXPR To bit_cast(From from) {
#if __has_builtin(__builtin_bit_cast)
    return __builtin_bit_cast(To, from);
#else
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
#endif
}

template <int FractionBits>
struct Float16 {
    static constexpr int bias = (1 << (14 - FractionBits)) - 1;
    static constexpr uint32_t infinity = 0x7fff >> FractionBits << FractionBits;

    uint16_t bits;

    Float16() = default;
    SCONS_ASCEND_CONSTEXPR Float16(double value) : bits(nearest(value)) {}

    SCONS_ASCEND_CONSTEXPR operator float() const {
        const uint32_t sign = uint32_t(bits >> 15) << 31, magnitude = bits & 0x7fff;
        const uint32_t aligned = magnitude << (23 - FractionBits);
        if (magnitude >= infinity) return bit_cast<float>(sign | aligned | 0x7f800000);
        // The product moves the exponent to float's bias, and is exact for subnormal numbers too.
        return bit_cast<float>(sign | aligned) * bit_cast<float>(uint32_t(254 - bias) << 23);
    }

    Float16& operator+=(float other) { return *this = *this + other; }
    Float16& operator-=(float other) { return *this = *this - other; }
    Float16& operator*=(float other) { return *this = *this * other; }
    Float16& operator/=(float other) { return *this = *this / other; }

private:
    // Rounds to nearest, ties to even.
    static SCONS_ASCEND_CONSTEXPR uint16_t nearest(double value) {
        const uint64_t wide = bit_cast<uint64_t>(value);
        const uint32_t sign = uint32_t(wide >> 63) << 15;
        const int exponent = int(wide >> 52 & 0x7ff) - 1023 + bias;
        if (value != value) return uint16_t(sign | infinity | 1 << (FractionBits - 1));
        if (exponent > 2 * bias) return uint16_t(sign | infinity);
        if (exponent < -FractionBits) return uint16_t(sign);
        const int dropped = 52 - FractionBits + (exponent < 1 ? 1 - exponent : 0);
        uint64_t significand = (wide & ((1ull << 52) - 1)) | 1ull << 52;
        significand += (1ull << (dropped - 1)) - 1 + (significand >> dropped & 1);
        // The leading one, and a carry out of the fraction, add into the exponent field.
        return uint16_t(sign | ((exponent < 1 ? 0 : (exponent - 1) << FractionBits) + (significand >> dropped)));
    }
};

}  // namespace scons_ascend
