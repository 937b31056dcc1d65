// The intrinsics that bring matrices and their parameters to the cube unit: into L1, and from there onward.
#pragma once

#include "copies.h"
#include "types.h"

enum pad_t { PAD_NONE, PAD_MODE1, PAD_MODE2, PAD_MODE3, PAD_MODE4, PAD_MODE5, PAD_MODE6, PAD_MODE7, PAD_MODE8 };

namespace scons_ascend::machine {

// Runs of equal length with gaps between them. Each intrinsic has its own units.
struct Runs {
    uint16_t count;
    uint16_t length;
    uint16_t src_gap;
    uint16_t dst_gap;
};

// Row-major matrices, and where their columns of blocks go.
struct RowMajorMatrices {
    uint16_t count;
    uint16_t rows;
    uint16_t columns;
    uint16_t src_matrix_stride;  // In elements.
    uint16_t src_row_stride;     // In elements.
    uint16_t dst_column_stride;  // In blocks.
    uint16_t dst_row_stride;     // In blocks.
    uint16_t dst_matrix_stride;  // In elements.
};

void copy_to_l1_as_blocks(const char* name, void* dst, const void* src, uint32_t element_bytes, RowMajorMatrices shape);
void copy_to_bias_table(uint64_t dst, const void* src, bool widens_halves, Runs runs);
void copy_to_fixpipe_buffer(void* dst, const void* src, Runs runs);

// `config` has the repeats, the blocks of each and the gap after each, in 16 bits apiece.
void fill_matrix(const char* name, Memory memory, void* dst, uint64_t config, uint32_t pattern);

template <int FractionBits>
uint32_t fill_pattern(Float16<FractionBits> value) {
    return uint32_t(value.bits) << 16 | value.bits;
}
inline uint32_t fill_pattern(uint32_t value) { return value; }

}  // namespace scons_ascend::machine

inline void copy_gm_to_cbuf(void* dst, const void* src, uint8_t, uint16_t count, uint16_t length, uint16_t src_gap,
                            uint16_t dst_gap, pad_t padding) {
    using namespace scons_ascend::machine;
    if (padding != PAD_NONE) missing("copy_gm_to_cbuf with padding");
    copy_in("copy_gm_to_cbuf", Memory::L1, dst, src, block_bursts(count, length, src_gap, dst_gap));
}

inline void copy_cbuf_to_gm(void* dst, const void* src, uint8_t, uint16_t count, uint16_t length, uint16_t src_gap,
                            uint16_t dst_gap) {
    using namespace scons_ascend::machine;
    copy_out("copy_cbuf_to_gm", Memory::L1, dst, src, block_bursts(count, length, src_gap, dst_gap));
}

inline void copy_cbuf_to_bt(uint64_t dst, const void* src, uint16_t widens_halves, uint16_t count, uint16_t length,
                            uint16_t src_gap, uint16_t dst_gap) {
    scons_ascend::machine::copy_to_bias_table(dst, src, widens_halves, {count, length, src_gap, dst_gap});
}

inline void copy_cbuf_to_fbuf(void* dst, const void* src, uint16_t count, uint16_t length, uint16_t src_gap,
                              uint16_t dst_gap) {
    scons_ascend::machine::copy_to_fixpipe_buffer(dst, src, {count, length, src_gap, dst_gap});
}

#define SCONS_ASCEND_ND_TO_NZ(name, element_bytes)                                                                    \
    inline void name(void* dst, const void* src, uint8_t, uint16_t count, uint16_t rows, uint16_t columns,            \
                     uint16_t src_matrix_stride, uint16_t src_row_stride, uint16_t dst_column_stride,                 \
                     uint16_t dst_row_stride, uint16_t dst_matrix_stride) {                                           \
        scons_ascend::machine::copy_to_l1_as_blocks(#name, dst, src, element_bytes,                                   \
                                                    {count, rows, columns, src_matrix_stride, src_row_stride,         \
                                                     dst_column_stride, dst_row_stride, dst_matrix_stride});          \
    }
SCONS_ASCEND_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b8, 1)
SCONS_ASCEND_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b16, 2)
SCONS_ASCEND_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b32s, 4)
#undef SCONS_ASCEND_ND_TO_NZ

#define SCONS_ASCEND_FILL(name, memory)                                                             \
    template <class Value>                                                                          \
    void name(void* dst, int64_t config, Value value) {                                             \
        scons_ascend::machine::fill_matrix(#name, scons_ascend::machine::Memory::memory, dst, config, \
                                           scons_ascend::machine::fill_pattern(value));             \
    }
SCONS_ASCEND_FILL(create_cbuf_matrix, L1)
SCONS_ASCEND_FILL(create_cbuf_matrix_bf16, L1)
SCONS_ASCEND_FILL(create_ca_matrix, L0A)
SCONS_ASCEND_FILL(create_ca_matrix_bf16, L0A)
SCONS_ASCEND_FILL(create_cb_matrix, L0B)
SCONS_ASCEND_FILL(create_cb_matrix_bf16, L0B)
#undef SCONS_ASCEND_FILL
