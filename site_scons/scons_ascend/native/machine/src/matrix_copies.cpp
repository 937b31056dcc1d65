#include "scons_ascend/machine/matrix_copies.h"

#include <string.h>

#include "instruction.h"

namespace scons_ascend::machine {
namespace {

constexpr uint64_t bias_unit_bytes = 64;
constexpr uint64_t fixpipe_unit_bytes = 128;

Rows rows_of_runs(uint64_t length, uint64_t count, uint64_t gap) { return {length, count, length + gap}; }

}  // namespace

void copy_to_l1_as_blocks(const char* name, void* dst, const void* src, uint32_t element_bytes,
                          RowMajorMatrices shape) {
    const uint64_t row_bytes = shape.columns * element_bytes;
    const Rows read = {row_bytes, shape.rows, uint64_t(shape.src_row_stride) * element_bytes};
    const Rows stored = {block_bytes, shape.rows, uint64_t(shape.dst_row_stride) * block_bytes};
    if (read.is_empty() || !shape.count) return;
    Instruction copy(name, Pipe::MTE2);
    for (uint64_t matrix = 0; matrix < shape.count; ++matrix) {
        const uint8_t* matrix_src = static_cast<const uint8_t*>(src) + matrix * shape.src_matrix_stride * element_bytes;
        const uint8_t* from = copy.read("src", Memory::GM, matrix_src, read);
        const uint64_t last_row_beyond = bytes_past_array(from + read.extent() - row_bytes, row_bytes);
        uint64_t column_dst = local_offset(dst) + matrix * shape.dst_matrix_stride * element_bytes;
        for (uint64_t done = 0; done < row_bytes; done += block_bytes) {
            uint8_t* to = copy.write("dst", Memory::L1, reinterpret_cast<void*>(column_dst), stored);
            const uint64_t length = std::min<uint64_t>(block_bytes, row_bytes - done);
            for (uint64_t row = 0; row < shape.rows; ++row) {
                uint8_t* block = to + row * stored.pitch;
                // A row that ends within a block is filled up with zeros.
                memset(block, 0, block_bytes);
                const uint64_t present = row + 1 == shape.rows ? row_bytes - last_row_beyond : row_bytes;
                if (done < present) memcpy(block, from + row * read.pitch + done, std::min(length, present - done));
            }
            column_dst += uint64_t(shape.dst_column_stride) * block_bytes;
        }
    }
}

void copy_to_bias_table(uint64_t dst, const void* src, bool widens_halves, Runs runs) {
    const uint64_t length = runs.length * bias_unit_bytes;
    const uint64_t growth = widens_halves ? 2 : 1;
    const Rows read = rows_of_runs(length, runs.count, runs.src_gap * block_bytes);
    const Rows stored = rows_of_runs(length * growth, runs.count, runs.dst_gap * bias_unit_bytes);
    if (read.is_empty()) return;
    Instruction copy("copy_cbuf_to_bt", Pipe::MTE1);
    const uint8_t* from = copy.read("src", Memory::L1, src, read);
    uint8_t* to = copy.write("dst", Memory::BT, reinterpret_cast<void*>(dst), stored, bias_unit_bytes);
    for (uint64_t run = 0; run < runs.count; ++run) {
        const uint8_t* values = from + run * read.pitch;
        uint8_t* table = to + run * stored.pitch;
        const uint8_t* value_marks = unwritten_marks(Memory::L1, values);
        uint8_t* table_marks = unwritten_marks(Memory::BT, table);
        for (uint64_t byte = 0; byte < stored.length; ++byte) table_marks[byte] = value_marks[byte / growth];
        if (!widens_halves) {
            memcpy(table, values, length);
            continue;
        }
        for (uint64_t index = 0; index < length / 2; ++index) {
            reinterpret_cast<float*>(table)[index] = reinterpret_cast<const Float16<10>*>(values)[index];
        }
    }
}

void copy_to_fixpipe_buffer(void* dst, const void* src, Runs runs) {
    const uint64_t length = runs.length * fixpipe_unit_bytes;
    const Rows read = rows_of_runs(length, runs.count, runs.src_gap * block_bytes);
    const Rows stored = rows_of_runs(length, runs.count, runs.dst_gap * fixpipe_unit_bytes);
    if (read.is_empty()) return;
    Instruction copy("copy_cbuf_to_fbuf", Pipe::FIX);
    const uint8_t* from = copy.read("src", Memory::L1, src, read);
    uint8_t* to = copy.write("dst", Memory::FB, dst, stored, fixpipe_unit_bytes);
    for (uint64_t run = 0; run < runs.count; ++run) {
        const uint8_t* values = from + run * read.pitch;
        uint8_t* table = to + run * stored.pitch;
        memcpy(table, values, length);
        memcpy(unwritten_marks(Memory::FB, table), unwritten_marks(Memory::L1, values), length);
    }
}

void fill_matrix(const char* name, Memory memory, void* dst, uint64_t config, uint32_t pattern) {
    const bool is_l1 = memory == Memory::L1;
    const uint64_t unit = is_l1 ? block_bytes : fractal_bytes;
    const uint64_t repeats = bit_field(config, 0, 15);
    const Rows stored = rows_of_runs(bit_field(config, 16, 15) * unit, repeats, bit_field(config, 32, 15) * unit);
    if (stored.is_empty()) return;
    Instruction fill(name, is_l1 ? Pipe::MTE2 : Pipe::MTE1);
    uint8_t* to = fill.write("dst", memory, dst, stored, unit);
    for (uint64_t repeat = 0; repeat < repeats; ++repeat) {
        for (uint64_t byte = 0; byte < stored.length; byte += sizeof pattern) {
            memcpy(to + repeat * stored.pitch + byte, &pattern, sizeof pattern);
        }
    }
}

}  // namespace scons_ascend::machine
