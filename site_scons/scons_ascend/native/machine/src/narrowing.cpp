#include "scons_ascend/machine/narrowing.h"

#include "lanes.h"
#include "numbers.h"
#include "quantiser.h"

namespace scons_ascend::machine {
namespace {

constexpr uint32_t lanes_of_int16_block = block_bytes / sizeof(int16_t);

// Two lanes of one operand share a lane of the other. This says which.
struct Pairing {
    // For the pairs of a block, or of a whole repeat.
    uint32_t group;
    uint32_t group_stride;
    uint32_t first;

    uint32_t pair_of(uint32_t lane) const { return lane / group * group_stride + first + lane % group / 2; }

    LaneSet pairs_of(const LaneSet& lanes) const {
        LaneSet pairs;
        for (uint32_t lane = 0; lane < most_lanes; ++lane) {
            if (lanes.has(lane)) pairs.add(pair_of(lane));
        }
        return pairs;
    }

    Lanes pairs_of(const Lanes& lanes) const {
        return {lanes.width, lanes.repeats, pairs_of(lanes.usual), pairs_of(lanes.last)};
    }
};

constexpr Pairing nibble_pairing = {most_lanes, 0, 0};

void load_as_reals(Type type, const Packed& packed, float* to, uint32_t count) {
    if (is_real(type)) return load_numbers(type, packed.bytes, to, count);
    int64_t integers[most_lanes];
    load_numbers(type, packed.bytes, integers, count);
    for (uint32_t lane = 0; lane < count; ++lane) to[lane] = float(integers[lane]);
}

float fused_result(Fused operation, float first, float second) {
    if (operation == Fused::multiply) return first * second;
    return larger(operation == Fused::add_relu ? first + second : first - second, 0.0f);
}

}  // namespace

void compute_and_convert(const char* name, Fused operation, uint32_t repeats, const VectorOperand& dst,
                         const VectorOperand& src0, const VectorOperand& src1) {
    const Lanes lanes = Lanes::masked(size_of(src0.type), repeats);
    Instruction instruction(name, Pipe::V);
    const LaneAccess first(instruction, lanes, "src0", src0, Use::read);
    const LaneAccess second(instruction, lanes, "src1", src1, Use::read);
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    result.check_overlap(first, false);
    result.check_overlap(second, false);
    Packed packed;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        LaneSet unwritten;
        float values[most_lanes];
        float others[most_lanes];
        first.load(repeat, packed, unwritten);
        load_as_reals(src0.type, packed, values, lanes.width);
        second.load(repeat, packed, unwritten);
        load_as_reals(src1.type, packed, others, lanes.width);
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            values[lane] = fused_result(operation, values[lane], others[lane]);
            if (is_real(src0.type)) values[lane] = nearest_in(src0.type, values[lane]);
            if (is_real(dst.type)) continue;
            packed.bytes[lane] = uint8_t(saturate(dst.type, round_to_whole(values[lane], Rounding::even)));
        }
        if (is_real(dst.type)) store_numbers(dst.type, values, packed.bytes, lanes.width);
        result.store(repeat, packed, unwritten);
    }
}

void quantise(const char* name, bool by_lane, bool fills_high_half, uint32_t repeats, const VectorOperand& dst,
              const VectorOperand& src) {
    const Pairing pairing = {lanes_of_int16_block, lanes_of_int16_block,
                             fills_high_half ? lanes_of_int16_block / 2 : 0};
    const Lanes lanes = Lanes::masked(sizeof(int16_t), repeats);
    const Lanes pairs = pairing.pairs_of(lanes);
    Instruction instruction(name, Pipe::V);
    const LaneAccess source(instruction, lanes, "src", src, Use::read);
    const LaneAccess result(instruction, pairs, "dst", dst, Use::write);
    const uint64_t* scales = &registers().dequantise_scale;
    if (by_lane) {
        const void* table = reinterpret_cast<void*>(*scales * block_bytes);
        const Rows all = {lanes_of_int16_block * sizeof(uint64_t)};
        scales = reinterpret_cast<const uint64_t*>(instruction.read("the scales", Memory::UB, table, all));
    }
    Packed values;
    Packed bytes;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        LaneSet unwritten;
        source.load(repeat, values, unwritten);
        result.load(repeat, bytes);
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            if (!lanes.in(repeat).has(lane)) continue;
            const Quantiser quantiser = {scales[by_lane ? lane % lanes_of_int16_block : 0]};
            const int16_t value = reinterpret_cast<const int16_t*>(values.bytes)[lane];
            bytes.bytes[2 * pairing.pair_of(lane) + lane % 2] = quantiser.as_byte(value);
        }
        result.store(repeat, bytes, pairing.pairs_of(unwritten));
    }
}

void convert_to_nibbles(const char* name, Rounding rounding, uint32_t repeats, const VectorOperand& dst,
                        const VectorOperand& src) {
    const Lanes lanes = Lanes::masked(size_of(src.type), repeats);
    const Lanes pairs = nibble_pairing.pairs_of(lanes);
    Instruction instruction(name, Pipe::V);
    const LaneAccess source(instruction, lanes, "src", src, Use::read);
    const LaneAccess result(instruction, pairs, "dst", dst, Use::write);
    Packed packed;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        LaneSet unwritten;
        float values[most_lanes];
        source.load(repeat, packed, unwritten);
        load_numbers(src.type, packed.bytes, values, lanes.width);
        result.load(repeat, packed);
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            if (!lanes.in(repeat).has(lane)) continue;
            const int64_t whole = saturate(Type::s8, round_to_whole(values[lane], rounding));
            const uint32_t nibble = std::clamp<int64_t>(whole, -8, 7) & 0xf;
            uint8_t& byte = packed.bytes[lane / 2];
            byte = uint8_t(lane % 2 ? (byte & 0x0f) | nibble << 4 : (byte & 0xf0) | nibble);
        }
        result.store(repeat, packed, nibble_pairing.pairs_of(unwritten));
    }
}

void convert_from_nibbles(const char* name, uint32_t repeats, const VectorOperand& dst, const VectorOperand& src) {
    const Lanes lanes = Lanes::masked(size_of(dst.type), repeats);
    const Lanes pairs = nibble_pairing.pairs_of(lanes);
    Instruction instruction(name, Pipe::V);
    const LaneAccess source(instruction, pairs, "src", src, Use::read);
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    Packed packed;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        LaneSet unwritten_pairs;
        LaneSet unwritten;
        float values[most_lanes];
        source.load(repeat, packed, unwritten_pairs);
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            values[lane] = float(nibble_at(packed.bytes, lane));
            if (unwritten_pairs.has(lane / 2)) unwritten.add(lane);
        }
        store_numbers(dst.type, values, packed.bytes, lanes.width);
        result.store(repeat, packed, unwritten);
    }
}

}  // namespace scons_ascend::machine
