#include "scons_ascend/machine/comparisons.h"

#include <string.h>

#include <optional>

#include "lanes.h"
#include "numbers.h"

namespace scons_ascend::machine {

namespace {

constexpr uint32_t comparison_bytes = sizeof(Registers::comparison);

// A double holds every element of the types that can be compared.
void load_comparable(Type type, const void* from, double* to, uint32_t count) {
    if (is_real(type)) {
        float reals[most_lanes];
        load_numbers(type, from, reals, count);
        std::copy(reals, reals + count, to);
    } else {
        int64_t integers[most_lanes];
        load_numbers(type, from, integers, count);
        std::copy(integers, integers + count, to);
    }
}

bool relates(Relation relation, double a, double b) {
    switch (relation) {
        case Relation::lt: return a < b;
        case Relation::gt: return a > b;
        case Relation::eq: return a == b;
        case Relation::le: return a <= b;
        case Relation::ge: return a >= b;
        default: return a != b;
    }
}

// Compares a source with a second one, or else with a scalar.
class Comparer {
public:
    Comparer(Instruction& instruction, const Lanes& lanes, Relation relation, const VectorOperand& src0,
             const VectorOperand* src1, const void* scalar)
        : lanes_(lanes), relation_(relation), type_(src0.type), first_(instruction, lanes, "src0", src0, Use::read) {
        if (src1) {
            second_.emplace(instruction, lanes, "src1", *src1, Use::read);
        } else {
            load_comparable(type_, scalar, right_, 1);
            std::fill(right_ + 1, right_ + most_lanes, right_[0]);
        }
    }

    LaneSet bits(uint32_t repeat, LaneSet& unwritten) {
        Packed packed;
        double left[most_lanes];
        first_.load(repeat, packed, unwritten);
        load_comparable(type_, packed.bytes, left, lanes_.width);
        if (second_) {
            second_->load(repeat, packed, unwritten);
            load_comparable(type_, packed.bytes, right_, lanes_.width);
        }
        LaneSet result;
        for (uint32_t lane = 0; lane < lanes_.width; ++lane) {
            if (lanes_.in(repeat).has(lane) && relates(relation_, left[lane], right_[lane])) result.add(lane);
        }
        return result;
    }

private:
    const Lanes& lanes_;
    Relation relation_;
    Type type_;
    LaneAccess first_;
    std::optional<LaneAccess> second_;
    double right_[most_lanes];
};

// How many bytes hold a bit for each lane up to the last active one.
uint64_t bytes_for_bits(const Lanes& lanes) {
    if (!lanes.repeats) return 0;
    uint32_t last_bytes = 0;
    while (lanes.last.find(true, last_bytes * 8) < most_lanes) ++last_bytes;
    return uint64_t(lanes.repeats - 1) * lanes.width / 8 + last_bytes;
}

void compare_to_memory(const Comparison& call, void* bits, const VectorOperand& src0, const VectorOperand* src1,
                       const void* scalar) {
    const uint32_t size = size_of(src0.type);
    const bool counts = registers().get(mask_counts_field);
    const Lanes lanes = counts ? Lanes::masked(size, call.repeats) : Lanes::all(size, call.repeats);
    Instruction instruction(call.name, Pipe::V);
    Comparer comparer(instruction, lanes, call.relation, src0, src1, scalar);
    const uint64_t length = bytes_for_bits(lanes);
    uint8_t* to = instruction.locate("dst", Memory::UB, bits, length, Use::write);
    instruction.touch(Memory::UB, to, length, Use::write);
    uint8_t* marks = unwritten_marks(Memory::UB, to);
    uint64_t at = 0;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        LaneSet unwritten;
        const LaneSet result = comparer.bits(repeat, unwritten);
        for (uint32_t lane = 0; lane < lanes.width && at < length; lane += 8, ++at) {
            to[at] = uint8_t(result.words[lane / 64] >> lane % 64);
            // A byte of which some bits are defined may well be used for those alone.
            const bool is_all_unwritten = unwritten.find(false, lane) >= lane + 8;
            marks[at] = is_all_unwritten ? computed_from_unwritten : written;
        }
    }
}

enum SelectMode : uint32_t { bits_in_register, scalar_in_register, address_in_register };

}  // namespace

void compare(const Comparison& call, void* bits, const VectorOperand& src0, const VectorOperand& src1) {
    compare_to_memory(call, bits, src0, &src1, nullptr);
}

void compare(const Comparison& call, void* bits, const VectorOperand& src, Scalar scalar) {
    compare_to_memory(call, bits, src, nullptr, scalar.value);
}

void compare_to_register(const Comparison& call, const VectorOperand& src0, const VectorOperand& src1) {
    const Lanes lanes = Lanes::masked(size_of(src0.type), call.repeats);
    Instruction instruction(call.name, Pipe::V);
    Comparer comparer(instruction, lanes, call.relation, src0, &src1, nullptr);
    if (!lanes.repeats) return;
    LaneSet unwritten;
    const LaneSet result = comparer.bits(lanes.repeats - 1, unwritten);
    memcpy(registers().comparison, result.words, comparison_bytes);
}

void load_comparison(const void* src) {
    Instruction instruction("set_cmpmask", Pipe::V);
    const uint8_t* from = instruction.read("src", Memory::UB, src, {comparison_bytes}, comparison_bytes);
    memcpy(registers().comparison, from, comparison_bytes);
}

void store_comparison(void* dst) {
    Instruction instruction("get_cmpmask", Pipe::V);
    uint8_t* to = instruction.write("dst", Memory::UB, dst, {comparison_bytes}, comparison_bytes);
    memcpy(to, registers().comparison, comparison_bytes);
}

void select_lanes(const char* name, uint32_t mode, uint32_t repeats, const VectorOperand& dst,
                  const VectorOperand& src0, const VectorOperand& src1) {
    check_range(name, "the mode", mode, bits_in_register, address_in_register);
    const uint32_t size = size_of(dst.type);
    const Lanes lanes = Lanes::masked(size, repeats);
    const uint64_t* held = registers().comparison;
    Instruction instruction(name, Pipe::V);

    const uint8_t* bits = reinterpret_cast<const uint8_t*>(held);
    uint32_t bits_pitch = 0;
    if (mode != bits_in_register) {
        const void* address = mode == scalar_in_register ? src1.address : local_pointer(Memory::UB, held[0]);
        bits = instruction.read("selMask", Memory::UB, address, {bytes_for_bits(lanes)}, 1);
        bits_pitch = lanes.width / 8;
    }
    const LaneAccess first(instruction, lanes, "src0", src0, Use::read);
    std::optional<LaneAccess> second;
    Packed others;
    if (mode == scalar_in_register) {
        for (uint32_t lane = 0; lane < lanes.width; ++lane) memcpy(others.bytes + lane * size, held, size);
    } else {
        second.emplace(instruction, lanes, "src1", src1, Use::read);
    }
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    result.check_overlap(first, false);
    if (second) result.check_overlap(*second, false);

    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        Packed values;
        LaneSet first_unwritten, second_unwritten, unwritten;
        first.load(repeat, values, first_unwritten);
        if (second) second->load(repeat, others, second_unwritten);
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            if (!lanes.in(repeat).has(lane)) continue;
            const bool takes_first = bits[repeat * bits_pitch + lane / 8] >> lane % 8 & 1;
            if (!takes_first) memcpy(values.bytes + lane * size, others.bytes + lane * size, size);
            if ((takes_first ? first_unwritten : second_unwritten).has(lane)) unwritten.add(lane);
        }
        result.store(repeat, values, unwritten);
    }
}

}  // namespace scons_ascend::machine
