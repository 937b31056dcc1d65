// Small integers: making bytes of wider numbers, and reading elements of 4 bits.
#pragma once

#include <algorithm>

#include "cube_state.h"
#include "scons_ascend/machine/half.h"

namespace scons_ascend::machine {

// The 64 bits that say how to quantise a tensor, or one of its columns.
struct Quantiser {
    uint64_t bits;

    float scaled(float value) const {
        const uint32_t ten_bits_of_fraction = 0xffffe000;
        return value * bit_cast<float>(uint32_t(bits) & ten_bits_of_fraction);
    }

    float as_real(int32_t value) const {
        const bool shifts = bit_field(bits, 36, 1);
        if (!shifts) return float(value);
        return float(std::clamp(value >> (bit_field(bits, 32, 4) + 1), -32768, 32767));
    }

    uint8_t as_byte(float value) const {
        const int32_t nine_bits = int32_t(bit_field(bits, 37, 9));
        const int32_t offset = nine_bits < 256 ? nine_bits : nine_bits - 512;
        const float product = scaled(value);
        const float limited = product == product ? std::clamp(product, -256.0f, 255.0f) : 0;
        const int32_t sum = int32_t(__builtin_nearbyintf(limited)) + offset;
        const bool is_signed = bit_field(bits, 46, 1);
        return uint8_t(is_signed ? std::clamp(sum, -128, 127) : std::clamp(sum, 0, 255));
    }
};

// Of two elements in a byte, the earlier is in the low half.
inline int nibble_at(const uint8_t* bytes, uint64_t index) {
    const int nibble = bytes[index / 2] >> (index % 2 * 4) & 0xf;
    return nibble < 8 ? nibble : nibble - 16;
}

}  // namespace scons_ascend::machine
