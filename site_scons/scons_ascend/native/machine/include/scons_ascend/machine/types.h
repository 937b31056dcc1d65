// The element types, as codes that the untyped functions of the machine take.
#pragma once

#include <stdint.h>

#include "half.h"

namespace scons_ascend::machine {

enum class Type : uint8_t { s8, u8, s16, u16, s32, u32, s64, u64, f16, bf16, f32 };

constexpr Type type_at(const int8_t*) { return Type::s8; }
constexpr Type type_at(const uint8_t*) { return Type::u8; }
constexpr Type type_at(const int16_t*) { return Type::s16; }
constexpr Type type_at(const uint16_t*) { return Type::u16; }
constexpr Type type_at(const int32_t*) { return Type::s32; }
constexpr Type type_at(const uint32_t*) { return Type::u32; }
constexpr Type type_at(const int64_t*) { return Type::s64; }
constexpr Type type_at(const uint64_t*) { return Type::u64; }
constexpr Type type_at(const Float16<10>*) { return Type::f16; }
constexpr Type type_at(const Float16<7>*) { return Type::bf16; }
constexpr Type type_at(const float*) { return Type::f32; }

template <class T>
constexpr Type type_of = type_at(static_cast<const T*>(nullptr));

constexpr uint32_t size_of(Type type) {
    constexpr uint32_t sizes[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4};
    return sizes[static_cast<int>(type)];
}

constexpr bool is_real(Type type) { return type >= Type::f16; }

// How a conversion rounds. Numbered like RoundMode in Ascend C; `usual` is to the nearest, and ties to even.
enum class Rounding : uint8_t { usual, even, down, up, away, toward_zero, odd };

}  // namespace scons_ascend::machine
