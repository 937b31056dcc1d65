// The vector intrinsics that take lists of addresses: transposing 16 blocks, and sorting.
#pragma once

#include "core.h"
#include "types.h"

// Each of these registers holds the addresses of 8 blocks. An operand of 16 blocks takes two neighbours.
enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };
// The first or the second 8 addresses of a list in UB.
enum vpart_t { L128, H128 };

namespace scons_ascend::machine {

struct BlockTranspose {
    uint32_t element_bytes;
    uint8_t repeats;
    uint16_t dst_stride;  // In blocks.
    uint16_t src_stride;
    // Elements of one byte fill only half of each block.
    bool writes_high_half;
    bool reads_high_half;
};

void set_block_addresses(ub_addr8_t which, const uint64_t* addresses);
void load_block_addresses(ub_addr8_t which, const void* list, vpart_t part);
void transpose_blocks(const char* name, ub_addr8_t dst, ub_addr8_t src, BlockTranspose transpose);

// Sorting works on entries of 8 bytes: a score, and from the fifth byte on an index. The highest score comes first.
void sort_groups(Type type, void* dst, const void* scores, const void* indices, uint8_t repeats);
void merge_lists(Type type, void* dst, const void* const* lists, uint64_t lengths, uint64_t config);
// How many entries the last merge took from each list, in 16 bits apiece.
uint64_t merged_counts();

}  // namespace scons_ascend::machine

inline void set_va_reg_sb(ub_addr8_t which, const uint64_t* addresses) {
    scons_ascend::machine::set_block_addresses(which, addresses);
}

inline void vld_va_reg(ub_addr8_t which, const uint64_t* list, vpart_t part) {
    scons_ascend::machine::load_block_addresses(which, list, part);
}

inline void scatter_vnchwconv_b8(ub_addr8_t dst, ub_addr8_t src, uint8_t repeats, uint16_t dst_stride,
                                 uint16_t src_stride, bool writes_high_half, bool reads_high_half) {
    scons_ascend::machine::transpose_blocks("scatter_vnchwconv_b8", dst, src,
                                            {1, repeats, dst_stride, src_stride, writes_high_half, reads_high_half});
}

inline void scatter_vnchwconv_b16(ub_addr8_t dst, ub_addr8_t src, uint8_t repeats, uint16_t dst_stride,
                                  uint16_t src_stride) {
    scons_ascend::machine::transpose_blocks("scatter_vnchwconv_b16", dst, src,
                                            {2, repeats, dst_stride, src_stride, false, false});
}

inline void scatter_vnchwconv_b32(ub_addr8_t dst, ub_addr8_t src, uint8_t repeats, uint16_t dst_stride,
                                  uint16_t src_stride) {
    scons_ascend::machine::transpose_blocks("scatter_vnchwconv_b32", dst, src,
                                            {4, repeats, dst_stride, src_stride, false, false});
}

template <class T>
void vbitsort(T* dst, const T* scores, const uint32_t* indices, uint8_t repeats) {
    scons_ascend::machine::sort_groups(scons_ascend::machine::type_of<T>, dst, scores, indices, repeats);
}

template <class T>
void vmrgsort4(T* dst, T* const* lists, uint64_t lengths, uint64_t config) {
    const void* const untyped[] = {lists[0], lists[1], lists[2], lists[3]};
    scons_ascend::machine::merge_lists(scons_ascend::machine::type_of<T>, dst, untyped, lengths, config);
}

inline int64_t get_vms4_sr() { return int64_t(scons_ascend::machine::merged_counts()); }
