// Bytes together with the marks that tell which of them have no defined value.
#pragma once

#include <string.h>

#include "instruction.h"

namespace scons_ascend::machine {

struct MarkedBytes {
    uint8_t* bytes;
    uint8_t* marks;

    // For bytes that an Instruction has given the address of.
    static MarkedBytes in(Memory memory, const uint8_t* first) {
        return {const_cast<uint8_t*>(first), unwritten_marks(memory, first)};
    }

    MarkedBytes operator+(uint64_t offset) const { return {bytes + offset, marks + offset}; }

    void copy_from(MarkedBytes source, uint64_t length) const {
        memcpy(bytes, source.bytes, length);
        memcpy(marks, source.marks, length);
    }

    // Both indices count elements. Of two 4-bit elements, the earlier is in the low half of their byte.
    void copy_element_from(uint64_t index, MarkedBytes source, uint64_t source_index, uint32_t element_bits) const {
        if (element_bits == 4) {
            const uint32_t value = source.bytes[source_index / 2] >> (source_index % 2 * 4) & 0xf;
            const uint32_t shift = index % 2 * 4;
            bytes[index / 2] = uint8_t((bytes[index / 2] & ~(0xf << shift)) | value << shift);
            marks[index / 2] = source.marks[source_index / 2];
            return;
        }
        const uint64_t size = element_bits / 8;
        for (uint64_t byte = 0; byte < size; ++byte) {
            bytes[index * size + byte] = source.bytes[source_index * size + byte];
            marks[index * size + byte] = source.marks[source_index * size + byte];
        }
    }
};

// Room for an intrinsic's intermediate values. They start with no defined value.
class MarkedBuffer {
public:
    explicit MarkedBuffer(uint64_t size) : bytes_(size, poison), marks_(size, never_written) {}

    MarkedBytes at(uint64_t offset) { return {bytes_.data() + offset, marks_.data() + offset}; }

private:
    std::vector<uint8_t> bytes_;
    std::vector<uint8_t> marks_;
};

}  // namespace scons_ascend::machine
