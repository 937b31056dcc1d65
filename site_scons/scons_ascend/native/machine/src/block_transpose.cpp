// Transposing a matrix whose 16 rows are blocks anywhere in UB.
#include "marked_bytes.h"
#include "scons_ascend/machine/block_lists.h"

namespace scons_ascend::machine {
namespace {

constexpr uint32_t addresses_per_register = 8;
constexpr uint32_t listed_blocks = 2 * addresses_per_register;

void* listed_block(ub_addr8_t first_register, uint32_t index, uint64_t blocks_further) {
    const uint32_t offset = core().state->block_addresses[first_register * addresses_per_register + index];
    return reinterpret_cast<void*>(offset + blocks_further * block_bytes);
}

}  // namespace

void set_block_addresses(ub_addr8_t which, const uint64_t* addresses) {
    for (uint32_t index = 0; index < addresses_per_register; ++index) {
        core().state->block_addresses[which * addresses_per_register + index] = uint32_t(addresses[index]);
    }
}

void load_block_addresses(ub_addr8_t which, const void* list, vpart_t part) {
    const uint64_t length = addresses_per_register * sizeof(uint64_t);
    const void* first = reinterpret_cast<void*>(local_offset(list) + part * length);
    const uint8_t* addresses = Instruction("vld_va_reg", Pipe::V).read("src", Memory::UB, first, {length});
    set_block_addresses(which, reinterpret_cast<const uint64_t*>(addresses));
}

void transpose_blocks(const char* name, ub_addr8_t dst, ub_addr8_t src, BlockTranspose transpose) {
    if (dst % 2 || src % 2) fail(name, "an operand must begin in a register with an even number");
    const uint32_t size = transpose.element_bytes;
    const uint64_t used_bytes = size == 1 ? block_bytes / 2 : block_bytes;
    const uint64_t columns = used_bytes / size;
    MarkedBuffer transposed(listed_blocks * used_bytes);
    Instruction instruction(name, Pipe::V);
    for (uint64_t repeat = 0; repeat < transpose.repeats; ++repeat) {
        // A single repeat starts one stride after the listed addresses.
        const uint64_t strides = transpose.repeats == 1 ? 1 : repeat;
        for (uint32_t row = 0; row < listed_blocks; ++row) {
            const void* address = listed_block(src, row, strides * transpose.src_stride);
            const uint8_t* bytes = instruction.read("src", Memory::UB, address, {block_bytes});
            const MarkedBytes block = MarkedBytes::in(Memory::UB, bytes);
            const MarkedBytes from = block + (transpose.reads_high_half ? used_bytes : 0);
            for (uint64_t column = 0; column < columns; ++column) {
                transposed.at(0).copy_element_from(column * listed_blocks + row, from, column, 8 * size);
            }
        }
        for (uint32_t row = 0; row < listed_blocks; ++row) {
            void* address = listed_block(dst, row, strides * transpose.dst_stride);
            uint8_t* block = instruction.locate("dst", Memory::UB, address, block_bytes, Use::write);
            uint8_t* to = block + (transpose.writes_high_half ? used_bytes : 0);
            instruction.touch(Memory::UB, to, used_bytes, Use::write);
            MarkedBytes::in(Memory::UB, to).copy_from(transposed.at(row * used_bytes), used_bytes);
        }
    }
}

}  // namespace scons_ascend::machine
