// Cast, with its rounding modes.
#pragma once

#include "scons_ascend/machine/conversions.h"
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
        if (is_one_of<To, float, bfloat16_t, int16_t, int32_t, int64_t>) return directed;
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

template <class To, class From>
constexpr size_t wider_size = sizeof(To) > sizeof(From) ? sizeof(To) : sizeof(From);

template <class To, class From>
void cast(VectorApi&& api, const AscendC::LocalTensor<To>& dst, const AscendC::LocalTensor<From>& src,
          RoundMode mode, const AscendC::UnaryRepeatParams& params) {
    static_assert(cast_modes<To, From>() != 0, "Cast: this pair of element types is outside the CPU subset");
    const char* const names[] = {"NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC", "ODD"};
    const int index = static_cast<int>(mode);
    check_range("Cast", "roundMode", index, 0, static_cast<int>(RoundMode::CAST_ODD));
    if (!(cast_modes<To, From>() >> index & 1)) {
        fail("Cast", "the device has no CAST_%s for this pair of element types", names[index]);
    }
    const auto to = api.operand("dst", dst, params.dstBlkStride, params.dstRepStride);
    const auto from = api.operand("src", src, params.srcBlkStride, params.srcRepStride);
    convert(api.name(), static_cast<machine::Rounding>(mode), api.repeats(), to, from);
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, uint32_t count) {
    if (!scons_ascend::has_vector_unit()) return;
    constexpr size_t size = scons_ascend::wider_size<T, U>;
    scons_ascend::cast({"Cast", true, count}, dst, src, roundMode, {1, 1, 8 * sizeof(T) / size, 8 * sizeof(U) / size});
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, scons_ascend::Mask mask,
          uint8_t repeatTime, const UnaryRepeatParams& params) {
    SCONS_ASCEND_VECTOR_PROLOGUE(Cast, true);
    scons_ascend::cast({"Cast", isSetMask, scons_ascend::wider_size<T, U>, mask, repeatTime}, dst, src, roundMode,
                       params);
}

}  // namespace AscendC
