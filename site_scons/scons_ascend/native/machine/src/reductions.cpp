#include "scons_ascend/machine/reductions.h"

#include <string.h>

#include "lanes.h"
#include "numbers.h"

namespace scons_ascend::machine {

namespace {

// What a group of lanes comes to.
struct Reduced {
    bool has_lanes = false;
    bool is_unwritten = false;
    float value = 0;
    uint32_t index = 0;  // The lane of an extreme.
};

// One repeat of a source.
struct RepeatValues {
    Type type;
    LaneSet active;
    LaneSet unwritten;
    float values[most_lanes];

    RepeatValues(const LaneAccess& source, const Lanes& lanes, uint32_t repeat, Type element)
        : type(element), active(lanes.in(repeat)) {
        Packed packed;  // The lanes that are not active stay 0, which leaves a sum as it is.
        source.load(repeat, packed, unwritten);
        load_numbers(type, packed.bytes, values, lanes.width);
    }

    // `count` is a power of 2. This overwrites the values.
    float sum(uint32_t first, uint32_t count) {
        float* level = values + first;
        for (count /= 2; count > 0; count /= 2) {
            for (uint32_t pair = 0; pair < count; ++pair) {
                level[pair] = nearest_in(type, level[2 * pair] + level[2 * pair + 1]);
            }
        }
        return level[0];
    }

    Reduced reduce(Operation operation, uint32_t first, uint32_t count);
};

// The first of equal extremes wins, and a NaN wins over numbers.
bool beats(Operation operation, float value, const Reduced& best) {
    if (!best.has_lanes) return true;
    if (best.value != best.value) return false;
    if (value != value) return true;
    return operation == Operation::max ? value > best.value : value < best.value;
}

Reduced RepeatValues::reduce(Operation operation, uint32_t first, uint32_t count) {
    Reduced result;
    if (operation == Operation::add) {
        result.has_lanes = active.find(true, first) < first + count;
        result.value = sum(first, count);
    } else {
        for (uint32_t lane = first; lane < first + count; ++lane) {
            if (active.has(lane) && beats(operation, values[lane], result)) result = {true, false, values[lane], lane};
        }
    }
    result.is_unwritten = unwritten.find(true, first) < first + count;
    return result;
}

uint32_t lanes_in(Group group, uint32_t element_bytes) {
    if (group == Group::pair) return 2;
    return (group == Group::block ? block_bytes : repeat_bytes) / element_bytes;
}

uint32_t bytes_of_result(Order_t order, uint32_t element_bytes) {
    if (order == ONLY_VALUE) return element_bytes;
    if (order == ONLY_INDEX) return sizeof(uint32_t);
    return 2 * element_bytes;
}

// Beside a value, an index is an integer of the value's size.
void store_result(const Reduced& result, Type type, Order_t order, uint8_t* to) {
    const uint32_t size = size_of(type);
    if (order == ONLY_INDEX) {
        memcpy(to, &result.index, sizeof result.index);
        return;
    }
    store_numbers(type, &result.value, order == INDEX_VALUE ? to + size : to, 1);
    if (order != ONLY_VALUE) memcpy(order == INDEX_VALUE ? to : to + size, &result.index, size);
}

uint64_t bits_of(Type type, float value) {
    uint64_t bits = 0;
    store_numbers(type, &value, &bits, 1);
    return bits;
}

void check_is_real(const char* name, Type type) {
    if (!is_real(type)) fail(name, "the machine model lacks this for the element type");
}

// Where the results of a reduction go.
class ResultPlaces {
public:
    ResultPlaces(Instruction& instruction, const Lanes& lanes, const Results& results, uint32_t element_bytes)
        : group_lanes(lanes_in(results.group, element_bytes)),
          groups(lanes.width / group_lanes),
          result_bytes(bytes_of_result(results.order, element_bytes)),
          pitch_(uint64_t(results.stride) * groups * result_bytes) {
        uint64_t extent = 0;
        for (uint32_t back = 1; back <= 2 && back <= lanes.repeats; ++back) {
            const uint32_t repeat = lanes.repeats - back;
            for (uint32_t group = 0; group < groups; ++group) {
                const bool has_lanes = lanes.in(repeat).find(true, group * group_lanes) < most_lanes;
                if (has_lanes) extent = std::max(extent, repeat * pitch_ + (group + 1) * result_bytes);
            }
        }
        const uint32_t alignment = std::min(groups * result_bytes, block_bytes);
        first_ = instruction.locate("dst", Memory::UB, results.address, extent, Use::write, alignment);
    }

    uint8_t* at(uint32_t repeat, uint32_t group) const { return first_ + repeat * pitch_ + group * result_bytes; }

    const uint32_t group_lanes;
    const uint32_t groups;
    const uint32_t result_bytes;

private:
    const uint64_t pitch_;
    uint8_t* first_;
};

}  // namespace

void reduce(const VectorCall& call, const Results& results, const VectorOperand& src) {
    check_is_real(call.name, src.type);
    const Lanes lanes = Lanes::masked(size_of(src.type), call.repeats);
    Instruction instruction(call.name, Pipe::V);
    const LaneAccess source(instruction, lanes, "src", src, Use::read);
    const ResultPlaces places(instruction, lanes, results, size_of(src.type));
    const bool finds_extreme = call.operation != Operation::add && results.group == Group::repeat;
    Reduced extreme;
    JoinedTouches writes(instruction, Memory::UB, Use::write);
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        RepeatValues values(source, lanes, repeat, src.type);
        for (uint32_t group = 0; group < places.groups; ++group) {
            const Reduced result = values.reduce(call.operation, group * places.group_lanes, places.group_lanes);
            if (!result.has_lanes) continue;
            uint8_t* to = places.at(repeat, group);
            writes.add(to, places.result_bytes);
            store_result(result, src.type, results.order, to);
            const Mark mark = result.is_unwritten ? computed_from_unwritten : written;
            memset(unwritten_marks(Memory::UB, to), mark, places.result_bytes);
            if (finds_extreme && beats(call.operation, result.value, extreme)) {
                extreme = result;
                extreme.index += repeat * lanes.width;
            }
        }
    }
    writes.finish();
    if (extreme.has_lanes) registers().extreme = bits_of(src.type, extreme.value) | uint64_t(extreme.index) << 32;
}

void accumulate(const char* name, uint32_t repeats, const VectorOperand& src) {
    check_is_real(name, src.type);
    const Lanes lanes = Lanes::masked(size_of(src.type), repeats);
    Instruction instruction(name, Pipe::V);
    const LaneAccess source(instruction, lanes, "src", src, Use::read);
    float total = 0;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        const Reduced sum = RepeatValues(source, lanes, repeat, src.type).reduce(Operation::add, 0, lanes.width);
        total = nearest_in(src.type, total + sum.value);
        if (!sum.is_unwritten) continue;
        report_hazard("unwritten memory in a result", instruction.site(),
                      "the sum takes in local memory that was never written", "Write that memory first, or sum less.");
    }
    registers().sum = bits_of(src.type, total);
}

}  // namespace scons_ascend::machine
