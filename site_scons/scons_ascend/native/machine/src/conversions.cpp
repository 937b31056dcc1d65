#include "scons_ascend/machine/conversions.h"

#include "lanes.h"
#include "numbers.h"

namespace scons_ascend::machine {

namespace {

struct Conversion {
    Type to;
    Type from;
    Rounding rounding;
    double scale;  // It applies to a conversion from an integer to a real.
};

// A double that rounds to a float as the integer would. Bits that it cannot hold are folded into one that it can.
double without_double_rounding(int64_t value) {
    constexpr int64_t exact_limit = int64_t(1) << 53;
    constexpr int64_t dropped_bits = (1 << 11) - 1;
    if (-exact_limit < value && value < exact_limit) return double(value);
    if (value & dropped_bits) value = (value & ~dropped_bits) | (dropped_bits + 1);
    return double(value);
}

void convert_reals(const Conversion& conversion, Packed& packed, uint32_t count) {
    float reals[most_lanes];
    load_numbers(conversion.from, packed.bytes, reals, count);
    if (!is_real(conversion.to)) {
        int64_t integers[most_lanes];
        for (uint32_t lane = 0; lane < count; ++lane) {
            integers[lane] = saturate(conversion.to, round_to_whole(reals[lane], conversion.rounding));
        }
        store_numbers(conversion.to, integers, packed.bytes, count);
        return;
    }
    if (conversion.to == conversion.from) {
        for (uint32_t lane = 0; lane < count; ++lane) reals[lane] = round_to_whole(reals[lane], conversion.rounding);
    } else if (conversion.rounding > Rounding::even) {  // Storing rounds to the nearest by itself.
        for (uint32_t lane = 0; lane < count; ++lane) {
            reals[lane] = round_to_type(conversion.to, reals[lane], conversion.rounding);
        }
    }
    store_numbers(conversion.to, reals, packed.bytes, count);
}

void convert_integers(const Conversion& conversion, Packed& packed, uint32_t count) {
    int64_t integers[most_lanes];
    load_numbers(conversion.from, packed.bytes, integers, count);
    if (!is_real(conversion.to)) {
        for (uint32_t lane = 0; lane < count; ++lane) integers[lane] = saturate(conversion.to, integers[lane]);
        store_numbers(conversion.to, integers, packed.bytes, count);
        return;
    }
    float reals[most_lanes];
    for (uint32_t lane = 0; lane < count; ++lane) {
        const double value = without_double_rounding(integers[lane]) * conversion.scale;
        reals[lane] = round_to_type(conversion.to, value, conversion.rounding);
    }
    store_numbers(conversion.to, reals, packed.bytes, count);
}

void run_conversion(const char* name, const Conversion& conversion, uint32_t repeats, const VectorOperand& dst,
                    const VectorOperand& src) {
    const Lanes lanes = Lanes::masked(std::max(size_of(dst.type), size_of(src.type)), repeats);
    Instruction instruction(name, Pipe::V);
    const LaneAccess source(instruction, lanes, "src", src, Use::read);
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    result.check_overlap(source, false);
    Packed packed;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        LaneSet unwritten;
        source.load(repeat, packed, unwritten);
        if (is_real(src.type)) {
            convert_reals(conversion, packed, lanes.width);
        } else {
            convert_integers(conversion, packed, lanes.width);
        }
        result.store(repeat, packed, unwritten);
    }
}

}  // namespace

void convert(const char* name, Rounding rounding, uint32_t repeats, const VectorOperand& dst,
             const VectorOperand& src) {
    run_conversion(name, {dst.type, src.type, rounding, 1}, repeats, dst, src);
}

void dequantise(const char* name, uint32_t repeats, const VectorOperand& dst, const VectorOperand& src) {
    float scale;
    load_numbers(Type::f16, &registers().dequantise_scale, &scale, 1);
    run_conversion(name, {dst.type, src.type, Rounding::even, scale}, repeats, dst, src);
}

}  // namespace scons_ascend::machine
