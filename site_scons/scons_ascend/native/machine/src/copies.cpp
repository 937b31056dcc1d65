#include "scons_ascend/machine/copies.h"

#include <string.h>

#include "instruction.h"

namespace scons_ascend::machine {

namespace {

constexpr int64_t most_bursts = 4095;

Rows source_rows(const Bursts& bursts) { return {bursts.length, bursts.count, bursts.src_pitch}; }
Rows destination_rows(const Bursts& bursts) { return {bursts.length, bursts.count, bursts.dst_pitch}; }

// Copies one row from global memory. What lies beyond the array is the device's padding, which reads as poison.
void load_row(uint8_t* to, const uint8_t* from, uint64_t length, const uint8_t* array_end) {
    const uint64_t present = from < array_end ? std::min<uint64_t>(length, array_end - from) : 0;
    memcpy(to, from, present);
    memset(to + present, poison, length - present);
}

const uint8_t* end_of_readable(const uint8_t* first, const Rows& rows) {
    return first + rows.extent() - bytes_past_array(first, rows.extent());
}

void fill_padding(uint8_t* to, uint64_t length, const void* element, uint32_t element_bytes) {
    if (!element) {
        memset(to, poison, length);
        memset(unwritten_marks(Memory::UB, to), never_written, length);
        return;
    }
    for (uint64_t at = 0; at < length; at += element_bytes) memcpy(to + at, element, element_bytes);
}

}  // namespace

const void* padding_register() { return &registers().padding; }

void copy_in(const char* name, Memory memory, void* dst, const void* src, const Bursts& bursts) {
    check_range(name, "blockCount", bursts.count, 0, most_bursts);
    if (source_rows(bursts).is_empty()) return;
    Instruction copy(name, Pipe::MTE2);
    uint8_t* to = copy.write("dst", memory, dst, destination_rows(bursts));
    const uint8_t* from = copy.read("src", Memory::GM, src, source_rows(bursts));
    const uint8_t* array_end = end_of_readable(from, source_rows(bursts));
    for (uint64_t row = 0; row < bursts.count; ++row) {
        load_row(to + row * bursts.dst_pitch, from + row * bursts.src_pitch, bursts.length, array_end);
    }
}

void copy_out(const char* name, Memory memory, void* dst, const void* src, const Bursts& bursts) {
    check_range(name, "blockCount", bursts.count, 0, most_bursts);
    if (source_rows(bursts).is_empty()) return;
    Instruction copy(name, Pipe::MTE3);
    const uint8_t* from = copy.read("src", memory, src, source_rows(bursts));
    const uint8_t* marks = unwritten_marks(memory, from);
    uint8_t* to = copy.locate("dst", Memory::GM, dst, destination_rows(bursts).extent(), Use::write);
    for (uint64_t row = 0; row < bursts.count; ++row) {
        const uint64_t at = row * bursts.src_pitch;
        copy.store("dst", to + row * bursts.dst_pitch, from + at, bursts.length, marks + at);
    }
}

void copy_within_ub(const char* name, void* dst, const void* src, const Bursts& bursts) {
    check_range(name, "blockCount", bursts.count, 0, most_bursts);
    if (source_rows(bursts).is_empty()) return;
    Instruction copy(name, Pipe::V);
    const uint8_t* from = copy.read("src", Memory::UB, src, source_rows(bursts));
    uint8_t* to = copy.locate("dst", Memory::UB, dst, destination_rows(bursts).extent(), Use::write);
    for (uint64_t row = 0; row < bursts.count; ++row) {
        uint8_t* row_to = to + row * bursts.dst_pitch;
        const uint8_t* row_from = from + row * bursts.src_pitch;
        copy.touch(Memory::UB, row_to, bursts.length, Use::write);
        memmove(row_to, row_from, bursts.length);
        memmove(unwritten_marks(Memory::UB, row_to), unwritten_marks(Memory::UB, row_from), bursts.length);
    }
}

void copy_in_padded(const char* name, void* dst, const void* src, uint64_t count, uint64_t length, uint64_t src_gap,
                    uint64_t dst_gap, const Padding& padding) {
    const uint32_t element = padding.element_bytes;
    check_range(name, "blockCount", count, 0, most_bursts);
    check_range(name, "leftPadding", padding.left, 0, block_bytes / element);
    check_range(name, "rightPadding", padding.right, 0, block_bytes / element);
    if (length % element) fail(name, "blockLen is %lu bytes, not a multiple of the element's %u", length, element);
    if (!count || !length) return;

    const uint64_t before = padding.left * element;
    const uint64_t padded = round_up(before + length + padding.right * element, block_bytes);
    const Rows to_rows = {padded, count, padded + dst_gap * block_bytes};
    const Rows from_rows = {length, count, length + src_gap};
    Instruction copy(name, Pipe::MTE2);
    uint8_t* to = copy.write("dst", Memory::UB, dst, to_rows);
    const uint8_t* from = copy.read("src", Memory::GM, src, from_rows);
    const uint8_t* array_end = end_of_readable(from, from_rows);
    for (uint64_t row = 0; row < count; ++row) {
        uint8_t* row_to = to + row * to_rows.pitch;
        load_row(row_to + before, from + row * from_rows.pitch, length, array_end);
        // With no padding asked for, the device fills the last block with the row's first element.
        const void* fill = padding.left || padding.right ? padding.value : row_to;
        fill_padding(row_to, before, fill, element);
        fill_padding(row_to + before + length, padded - before - length, fill, element);
    }
}

void copy_out_padded(const char* name, void* dst, const void* src, uint64_t count, uint64_t length, uint64_t src_gap,
                     uint64_t dst_gap) {
    const uint64_t src_pitch = round_up(length, block_bytes) + src_gap * block_bytes;
    copy_out(name, Memory::UB, dst, src, {count, length, src_pitch, length + dst_gap});
}

}  // namespace scons_ascend::machine
