// Cast, with its rounding modes.
#pragma once

#include "vector.h"

namespace AscendC {
enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
}

namespace scons_ascend {

using AscendC::RoundMode;

// A bit for each RoundMode that A2 and A3 take for the pair; 0 for a pair outside the subset.
template <class To, class From>
constexpr uint32_t cast_modes() {
    constexpr uint32_t none = 0b1, directed = 0b111110, odd = 0b1000000;
    if (std::is_same_v<From, float>) {
        if (std::is_same_v<To, half>) return none | directed | odd;
        if (is_one_of<To, float, bfloat16_t, int16_t, int32_t>) return directed;
    } else if (std::is_same_v<From, half>) {
        if (std::is_same_v<To, float>) return none;
        if (is_one_of<To, int16_t, int32_t>) return directed;
        if (is_one_of<To, int8_t, uint8_t>) return none | directed;
    } else if (std::is_same_v<From, bfloat16_t>) {
        if (std::is_same_v<To, float>) return none;
        if (std::is_same_v<To, int32_t>) return directed;
    } else if (std::is_same_v<To, half>) {
        if (is_one_of<From, int8_t, uint8_t>) return none;
        if (std::is_same_v<From, int16_t>) return none | directed;
    } else if (std::is_same_v<To, float>) {
        if (std::is_same_v<From, int16_t>) return none;
        if (std::is_same_v<From, int32_t>) return none | directed;
    }
    return 0;
}

inline double round_to_integer(double value, RoundMode mode) {
    switch (mode) {
        case RoundMode::CAST_FLOOR: return __builtin_floor(value);
        case RoundMode::CAST_CEIL: return __builtin_ceil(value);
        case RoundMode::CAST_ROUND: return __builtin_round(value);
        case RoundMode::CAST_TRUNC: return __builtin_trunc(value);
        case RoundMode::CAST_ODD: {
            const double below = __builtin_floor(value);
            return below == value || __builtin_fmod(below, 2) != 0 ? below : below + 1;
        }
        default: return __builtin_rint(value);
    }
}

// Rounds to a number of significant bits, with no finer step than 2 to the power `finest`.
inline double round_to_bits(double value, int digits, int finest, RoundMode mode) {
    if (mode <= RoundMode::CAST_RINT || !__builtin_isfinite(value)) return value;  // The conversion rounds that way.
    int exponent;
    __builtin_frexp(value, &exponent);
    const int step = exponent - digits > finest ? exponent - digits : finest;
    return __builtin_ldexp(round_to_integer(__builtin_ldexp(value, -step), mode), step);
}

template <class To, class From>
To convert(From from, RoundMode mode) {
    const double value = from;
    if constexpr (std::is_integral_v<To>) {
        constexpr double high = (1ull << (8 * sizeof(To) - std::is_signed_v<To>)) - 1;
        constexpr double low = std::is_signed_v<To> ? -high - 1 : 0;
        const double whole = round_to_integer(value, mode);
        return To(whole != whole ? 0 : whole < low ? low : whole > high ? high : whole);
    } else if constexpr (std::is_same_v<To, From>) {
        return To(round_to_integer(value, mode));
    } else if constexpr (std::is_same_v<To, half>) {
        return round_to_bits(value, 11, -24, mode);
    } else if constexpr (std::is_same_v<To, bfloat16_t>) {
        return round_to_bits(value, 8, -133, mode);
    } else {
        return To(round_to_bits(value, 24, -149, mode));
    }
}

template <class To, class From>
constexpr size_t wider_size = sizeof(To) > sizeof(From) ? sizeof(To) : sizeof(From);

template <class To, class From>
void cast(const Lanes& lanes, const AscendC::LocalTensor<To>& dst, const AscendC::LocalTensor<From>& src,
          RoundMode mode, const AscendC::UnaryRepeatParams& params) {
    static_assert(cast_modes<To, From>() != 0, "Cast: this pair of element types is outside the CPU subset");
    const char* const names[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    const int index = static_cast<int>(mode);
    check_range("Cast", "roundMode", index, 0, static_cast<int>(RoundMode::CAST_ODD));
    if (!(cast_modes<To, From>() >> index & 1)) {
        fail("Cast", "the device has no CAST_%s for this pair of element types", names[index]);
    }
    const Operand<To> out(lanes, "dst", dst, params.dstBlkStride, params.dstRepStride);
    const Operand<From> in(lanes, "src", src, params.srcBlkStride, params.srcRepStride);
    for_each_lane(lanes, out, [&](uint32_t repeat, uint32_t lane) { return convert<To>(in(repeat, lane), mode); });
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, uint32_t count) {
    if (!scons_ascend::has_vector_unit()) return;
    constexpr size_t size = scons_ascend::wider_size<T, U>;
    scons_ascend::cast({"Cast", size, count}, dst, src, roundMode, {1, 1, 8 * sizeof(T) / size, 8 * sizeof(U) / size});
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, scons_ascend::Mask mask,
          uint8_t repeatTime, const UnaryRepeatParams& params) {
    SCONS_ASCEND_VECTOR_PROLOGUE(Cast, true, isSetMask);
    scons_ascend::cast({"Cast", scons_ascend::wider_size<T, U>, mask, repeatTime}, dst, src, roundMode, params);
}

}  // namespace AscendC
