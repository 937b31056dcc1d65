// Reading, writing and rounding elements of any type. Reals are computed on as float, and integers as int64_t.
#pragma once

#include "scons_ascend/machine/types.h"

namespace scons_ascend::machine {

// The bytes need no alignment. Storing rounds a real to the nearest, and keeps the low bits of an integer.
void load_numbers(Type type, const void* from, float* to, uint64_t count);
void store_numbers(Type type, const float* from, void* to, uint64_t count);
void load_numbers(Type type, const void* from, int64_t* to, uint64_t count);
void store_numbers(Type type, const int64_t* from, void* to, uint64_t count);

// The nearest value that a real type has.
float nearest_in(Type type, float value);

// A value that a real type has, chosen as the mode says. A mode that rounds toward zero never reaches infinity.
float round_to_type(Type type, double value, Rounding rounding);

double round_to_whole(double value, Rounding rounding);

// Clamps to the range of an integer type. A NaN becomes 0.
int64_t saturate(Type type, double whole);
int64_t saturate(Type type, int64_t value);

// These pass a NaN on.
template <class Number>
Number larger(Number a, Number b) {
    return a > b || a != a ? a : b;
}
template <class Number>
Number smaller(Number a, Number b) {
    return a < b || a != a ? a : b;
}

}  // namespace scons_ascend::machine
