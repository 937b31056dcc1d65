// The vector intrinsics that move elements to other places: broadcast, gather, compress and transpose.
#pragma once

#include "vector.h"

namespace scons_ascend::machine {

// Each repeat takes eight elements, and fills a block with each.
void broadcast_to_blocks(const char* name, uint32_t repeats, const VectorOperand& dst, const void* src);

// `offsets` has a uint32_t for each element or block, which counts bytes from `base` in UB.
void gather_elements(const char* name, uint32_t repeats, const VectorOperand& dst, const void* offsets, uint32_t base);
void gather_blocks(const char* name, uint32_t repeats, const VectorOperand& dst, const void* offsets, uint32_t base);

// Which elements a compression keeps.
//   0: those whose bit is set       1, 2: the first or second of every two
//   7: all                          3 to 6: the first to fourth of every four
struct KeptElements {
    uint32_t pattern;
    const void* bits;
    uint32_t bits_repeat_stride;
};

// Writes the kept elements end to end, and their number to its register. A mask that counts is for each repeat.
void compress(const char* name, uint32_t repeats, void* dst, const VectorOperand& src, const KeptElements& kept);

// Of 16 x 16 elements of 16 bits.
void transpose_square(const char* name, void* dst, const void* src);

}  // namespace scons_ascend::machine

template <class T>
void vbrcb(T* dst, const T* src, uint16_t dst_block, uint16_t dst_repeat, uint8_t repeats) {
    using namespace scons_ascend::machine;
    broadcast_to_blocks("vbrcb", repeats, operand(dst, dst_block, dst_repeat), src);
}

template <class T>
void vgather(T* dst, const uint32_t* offsets, uint32_t base, uint16_t dst_repeat, uint8_t repeats) {
    using namespace scons_ascend::machine;
    gather_elements("vgather", repeats, operand(dst, 1, dst_repeat), offsets, base);
}

template <class T>
void vgatherb(T* dst, const uint32_t* offsets, uint32_t base, uint16_t dst_repeat, uint8_t dst_block, uint8_t repeats) {
    using namespace scons_ascend::machine;
    gather_blocks("vgatherb", repeats, operand(dst, dst_block, dst_repeat), offsets, base);
}

template <class T>
void vreducev2(T* dst, const T* src, const void* bits, uint16_t repeats, uint8_t src_block, uint8_t pattern,
               uint16_t src_repeat, uint8_t bits_repeat) {
    using namespace scons_ascend::machine;
    compress("vreducev2", repeats, dst, operand(src, src_block, src_repeat), {pattern, bits, bits_repeat});
}

inline void vtranspose(void* dst, const void* src) { scons_ascend::machine::transpose_square("vtranspose", dst, src); }
