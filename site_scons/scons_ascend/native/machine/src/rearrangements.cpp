#include "scons_ascend/machine/rearrangements.h"

#include <string.h>

#include "lanes.h"

namespace scons_ascend::machine {

namespace {

constexpr uint32_t blocks_per_repeat = repeat_bytes / block_bytes;

// Copies an element from anywhere in UB into a lane.
void take_element(const uint8_t* from, uint32_t size, uint32_t lane, Packed& values, LaneSet& unwritten) {
    memcpy(values.bytes + lane * size, from, size);
    if (has_unwritten(unwritten_marks(Memory::UB, from), size)) unwritten.add(lane);
}

// Reads the bytes that an entry of a table of offsets names.
const uint8_t* gathered(Instruction& instruction, const uint8_t* entry, uint32_t base, uint32_t length) {
    uint32_t offset;
    memcpy(&offset, entry, sizeof offset);
    return instruction.read("src", Memory::UB, local_pointer(Memory::UB, base + offset), {length}, length);
}

bool is_kept(uint32_t pattern, const uint8_t* bits, uint32_t index) {
    if (pattern == 0) return bits[index / 8] >> index % 8 & 1;
    if (pattern <= 2) return index % 2 == pattern - 1;
    if (pattern <= 6) return index % 4 == pattern - 3;
    return true;
}

}  // namespace

void broadcast_to_blocks(const char* name, uint32_t repeats, const VectorOperand& dst, const void* src) {
    const uint32_t size = size_of(dst.type);
    const uint32_t lanes_per_block = block_bytes / size;
    const Lanes lanes = Lanes::all(size, repeats);
    Instruction instruction(name, Pipe::V);
    const uint8_t* from = instruction.read("src", Memory::UB, src, {repeats * blocks_per_repeat * size});
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
        Packed values;
        LaneSet unwritten;
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            const uint32_t element = repeat * blocks_per_repeat + lane / lanes_per_block;
            take_element(from + element * size, size, lane, values, unwritten);
        }
        result.store(repeat, values, unwritten);
    }
}

void gather_elements(const char* name, uint32_t repeats, const VectorOperand& dst, const void* offsets, uint32_t base) {
    const uint32_t size = size_of(dst.type);
    const Lanes lanes = Lanes::masked(size, repeats);
    if (!lanes.repeats) return;
    uint64_t entries = uint64_t(lanes.repeats) * lanes.width;
    while (!lanes.last.has((entries - 1) % lanes.width)) --entries;
    Instruction instruction(name, Pipe::V);
    const uint8_t* table = instruction.read("srcOffset", Memory::UB, offsets, {entries * sizeof(uint32_t)});
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        Packed values;
        LaneSet unwritten;
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            if (!lanes.in(repeat).has(lane)) continue;
            const uint8_t* entry = table + (repeat * lanes.width + lane) * sizeof(uint32_t);
            take_element(gathered(instruction, entry, base, size), size, lane, values, unwritten);
        }
        result.store(repeat, values, unwritten);
    }
}

void gather_blocks(const char* name, uint32_t repeats, const VectorOperand& dst, const void* offsets, uint32_t base) {
    const uint32_t size = size_of(dst.type);
    const uint32_t lanes_per_block = block_bytes / size;
    const Lanes lanes = Lanes::all(size, repeats);
    Instruction instruction(name, Pipe::V);
    const uint64_t entries = repeats * blocks_per_repeat;
    const uint8_t* table = instruction.read("offset", Memory::UB, offsets, {entries * sizeof(uint32_t)});
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
        Packed values;
        LaneSet unwritten;
        for (uint32_t block = 0; block < blocks_per_repeat; ++block) {
            const uint8_t* entry = table + (repeat * blocks_per_repeat + block) * sizeof(uint32_t);
            const uint8_t* from = gathered(instruction, entry, base, block_bytes);
            for (uint32_t index = 0; index < lanes_per_block; ++index) {
                take_element(from + index * size, size, block * lanes_per_block + index, values, unwritten);
            }
        }
        result.store(repeat, values, unwritten);
    }
}

void compress(const char* name, uint32_t repeats, void* dst, const VectorOperand& src, const KeptElements& kept) {
    check_range(name, "the pattern", kept.pattern, 0, 7);
    const uint32_t size = size_of(src.type);
    const uint32_t per_block = block_bytes / size;
    const uint32_t count = registers().get(mask_counts_field) ? uint32_t(registers().mask[0]) : repeat_bytes / size;
    const Rows blocks = {block_bytes, (count + per_block - 1) / per_block, src.block_stride * block_bytes};
    Instruction instruction(name, Pipe::V);
    // The result may overwrite the source, so it is collected first.
    std::vector<uint8_t> values;
    std::vector<uint8_t> marks;
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        const uint64_t start = local_offset(src.address) + repeat * src.repeat_stride * block_bytes;
        const uint8_t* from = instruction.read("src0", Memory::UB, local_pointer(Memory::UB, start), blocks);
        const uint8_t* bits = nullptr;
        if (kept.pattern == 0) {
            const uint64_t bits_start = local_offset(kept.bits) + repeat * kept.bits_repeat_stride * block_bytes;
            const Rows bit_bytes = {(count + 7) / 8};
            bits = instruction.read("src1Pattern", Memory::UB, local_pointer(Memory::UB, bits_start), bit_bytes);
        }
        for (uint32_t index = 0; index < count; ++index) {
            if (!is_kept(kept.pattern, bits, index)) continue;
            const uint8_t* element = from + index / per_block * blocks.pitch + index % per_block * size;
            const uint8_t* element_marks = unwritten_marks(Memory::UB, element);
            values.insert(values.end(), element, element + size);
            marks.insert(marks.end(), element_marks, element_marks + size);
        }
    }
    uint8_t* to = instruction.write("dst", Memory::UB, dst, {values.size()});
    std::copy(values.begin(), values.end(), to);
    std::copy(marks.begin(), marks.end(), unwritten_marks(Memory::UB, to));
    registers().kept_count = values.size() / size;
}

void transpose_square(const char* name, void* dst, const void* src) {
    constexpr uint32_t side = 16;
    struct Square {
        uint16_t at[side][side];
    };
    Instruction instruction(name, Pipe::V);
    Square values, marks;
    const uint8_t* from = instruction.read("src", Memory::UB, src, {sizeof(Square)});
    memcpy(&values, from, sizeof values);
    memcpy(&marks, unwritten_marks(Memory::UB, from), sizeof marks);
    for (uint32_t row = 0; row < side; ++row) {
        for (uint32_t column = 0; column < row; ++column) {
            std::swap(values.at[row][column], values.at[column][row]);
            std::swap(marks.at[row][column], marks.at[column][row]);
        }
    }
    uint8_t* to = instruction.write("dst", Memory::UB, dst, {sizeof(Square)});
    memcpy(to, &values, sizeof values);
    memcpy(unwritten_marks(Memory::UB, to), &marks, sizeof marks);
}

}  // namespace scons_ascend::machine
