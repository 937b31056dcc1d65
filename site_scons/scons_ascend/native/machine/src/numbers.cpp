#include "numbers.h"

#include <string.h>

namespace scons_ascend::machine {

namespace {

using Half = Float16<10>;
using Brain = Float16<7>;

template <class Element, class Number>
void load_as(const void* from, Number* to, uint64_t count) {
    for (uint64_t index = 0; index < count; ++index) {
        Element element;
        memcpy(&element, static_cast<const uint8_t*>(from) + index * sizeof element, sizeof element);
        to[index] = Number(element);
    }
}

template <class Element, class Number>
void store_as(const Number* from, void* to, uint64_t count) {
    for (uint64_t index = 0; index < count; ++index) {
        const Element element = Element(from[index]);
        memcpy(static_cast<uint8_t*>(to) + index * sizeof element, &element, sizeof element);
    }
}

struct RealFormat {
    int digits;
    int finest_step;  // As a power of 2.
    double largest;
};

RealFormat format_of(Type type) {
    if (type == Type::f16) return {11, -24, 65504};
    if (type == Type::bf16) return {8, -133, 0x1.fep127};
    return {24, -149, 0x1.fffffep127};
}

bool rounds_toward_zero(Rounding rounding, bool is_negative) {
    if (rounding == Rounding::toward_zero || rounding == Rounding::odd) return true;
    return rounding == (is_negative ? Rounding::up : Rounding::down);
}

struct IntegerRange {
    int64_t lowest;
    int64_t highest;
};

IntegerRange range_of(Type type) {
    switch (type) {
        case Type::s8: return {INT8_MIN, INT8_MAX};
        case Type::u8: return {0, UINT8_MAX};
        case Type::s16: return {INT16_MIN, INT16_MAX};
        case Type::u16: return {0, UINT16_MAX};
        case Type::s32: return {INT32_MIN, INT32_MAX};
        case Type::u32: return {0, UINT32_MAX};
        default: return {INT64_MIN, INT64_MAX};
    }
}

}  // namespace

void load_numbers(Type type, const void* from, float* to, uint64_t count) {
    switch (type) {
        case Type::f16: return load_as<Half>(from, to, count);
        case Type::bf16: return load_as<Brain>(from, to, count);
        default: memcpy(to, from, count * sizeof(float));
    }
}

void store_numbers(Type type, const float* from, void* to, uint64_t count) {
    switch (type) {
        case Type::f16: return store_as<Half>(from, to, count);
        case Type::bf16: return store_as<Brain>(from, to, count);
        default: memcpy(to, from, count * sizeof(float));
    }
}

// A real type gives its bits.
void load_numbers(Type type, const void* from, int64_t* to, uint64_t count) {
    switch (type) {
        case Type::s8: return load_as<int8_t>(from, to, count);
        case Type::u8: return load_as<uint8_t>(from, to, count);
        case Type::s16: return load_as<int16_t>(from, to, count);
        case Type::s32: return load_as<int32_t>(from, to, count);
        case Type::u16:
        case Type::f16:
        case Type::bf16: return load_as<uint16_t>(from, to, count);
        case Type::u32:
        case Type::f32: return load_as<uint32_t>(from, to, count);
        default: memcpy(to, from, count * sizeof(int64_t));
    }
}

void store_numbers(Type type, const int64_t* from, void* to, uint64_t count) {
    switch (size_of(type)) {
        case 1: return store_as<uint8_t>(from, to, count);
        case 2: return store_as<uint16_t>(from, to, count);
        case 4: return store_as<uint32_t>(from, to, count);
        default: memcpy(to, from, count * sizeof(int64_t));
    }
}

float nearest_in(Type type, float value) {
    if (type == Type::f16) return Half(value);
    if (type == Type::bf16) return Brain(value);
    return value;
}

double round_to_whole(double value, Rounding rounding) {
    switch (rounding) {
        case Rounding::down: return __builtin_floor(value);
        case Rounding::up: return __builtin_ceil(value);
        case Rounding::away: return __builtin_round(value);
        case Rounding::toward_zero: return __builtin_trunc(value);
        case Rounding::odd: {
            const double below = __builtin_floor(value);
            const bool is_odd = __builtin_fmod(below, 2) != 0;
            return below == value || is_odd ? below : below + 1;
        }
        default: return __builtin_rint(value);
    }
}

float round_to_type(Type type, double value, Rounding rounding) {
    if (rounding == Rounding::usual || rounding == Rounding::even) {
        if (type == Type::f16) return Half(value);
        if (type == Type::bf16) return Brain(value);
        return float(value);
    }
    if (!__builtin_isfinite(value)) return float(value);
    const RealFormat real = format_of(type);
    int exponent;
    __builtin_frexp(value, &exponent);
    const int step = larger(exponent - real.digits, real.finest_step);
    const double rounded = __builtin_ldexp(round_to_whole(__builtin_ldexp(value, -step), rounding), step);
    if (__builtin_fabs(rounded) <= real.largest) return float(rounded);
    const double size = rounds_toward_zero(rounding, value < 0) ? real.largest : __builtin_inf();
    return float(__builtin_copysign(size, value));
}

int64_t saturate(Type type, double whole) {
    const IntegerRange range = range_of(type);
    if (whole != whole) return 0;
    if (whole <= double(range.lowest)) return range.lowest;
    if (whole >= double(range.highest)) return range.highest;
    return int64_t(whole);
}

int64_t saturate(Type type, int64_t value) {
    const IntegerRange range = range_of(type);
    return smaller(larger(value, range.lowest), range.highest);
}

}  // namespace scons_ascend::machine
