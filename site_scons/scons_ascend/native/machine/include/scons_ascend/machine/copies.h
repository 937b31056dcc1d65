// The intrinsics that copy to, from and within UB.
#pragma once

#include "core.h"

namespace scons_ascend::machine {

// Rows of equal length, each at a pitch from the start of the one before. All but `count` are in bytes.
struct Bursts {
    uint64_t count;
    uint64_t length;
    uint64_t src_pitch;
    uint64_t dst_pitch;
};

// A length and the gaps between rows, all in blocks.
inline Bursts block_bursts(uint64_t count, uint64_t length, uint64_t src_gap, uint64_t dst_gap) {
    return {count, length * block_bytes, (length + src_gap) * block_bytes, (length + dst_gap) * block_bytes};
}

// What goes before and after each row, in elements. The row then fills whole blocks.
struct Padding {
    uint32_t element_bytes;
    uint32_t left;
    uint32_t right;
    const void* value;  // Null leaves the padding undefined.
};

void copy_in(const char* name, Memory memory, void* dst, const void* src, const Bursts& bursts);
void copy_out(const char* name, Memory memory, void* dst, const void* src, const Bursts& bursts);
void copy_within_ub(const char* name, void* dst, const void* src, const Bursts& bursts);

// Lengths and gaps in global memory count bytes. Gaps in UB count blocks.
void copy_in_padded(const char* name, void* dst, const void* src, uint64_t count, uint64_t length, uint64_t src_gap,
                    uint64_t dst_gap, const Padding& padding);
void copy_out_padded(const char* name, void* dst, const void* src, uint64_t count, uint64_t length, uint64_t src_gap,
                     uint64_t dst_gap);

const void* padding_register();

}  // namespace scons_ascend::machine

inline void copy_gm_to_ubuf(void* dst, const void* src, uint8_t, uint16_t count, uint16_t length, uint16_t src_gap,
                            uint16_t dst_gap) {
    using namespace scons_ascend::machine;
    copy_in("copy_gm_to_ubuf", Memory::UB, dst, src, block_bursts(count, length, src_gap, dst_gap));
}

inline void copy_ubuf_to_gm(void* dst, const void* src, uint8_t, uint16_t count, uint16_t length, uint16_t src_gap,
                            uint16_t dst_gap) {
    using namespace scons_ascend::machine;
    copy_out("copy_ubuf_to_gm", Memory::UB, dst, src, block_bursts(count, length, src_gap, dst_gap));
}

inline void copy_ubuf_to_ubuf(void* dst, const void* src, uint8_t, uint16_t count, uint16_t length, uint16_t src_gap,
                              uint16_t dst_gap) {
    using namespace scons_ascend::machine;
    copy_within_ub("copy_ubuf_to_ubuf", dst, src, block_bursts(count, length, src_gap, dst_gap));
}

#define SCONS_ASCEND_PADDED_COPIES(bits)                                                                              \
    inline void copy_gm_to_ubuf_align_b##bits(void* dst, const void* src, uint8_t, uint16_t count, uint32_t length,   \
                                              uint8_t left, uint8_t right, uint32_t src_gap, uint32_t dst_gap) {      \
        using namespace scons_ascend::machine;                                                                        \
        const Padding padding = {bits / 8, left, right, padding_register()};                                          \
        copy_in_padded("copy_gm_to_ubuf_align_b" #bits, dst, src, count, length, src_gap, dst_gap, padding);          \
    }                                                                                                                 \
    inline void copy_ubuf_to_gm_align_b##bits(void* dst, const void* src, uint8_t, uint16_t count, uint32_t length,   \
                                              uint8_t left, uint8_t right, uint32_t src_gap, uint32_t dst_gap) {      \
        using namespace scons_ascend::machine;                                                                        \
        if (left || right) missing("copy_ubuf_to_gm_align_b" #bits " with padding");                                  \
        copy_out_padded("copy_ubuf_to_gm_align_b" #bits, dst, src, count, length, src_gap, dst_gap);                  \
    }

SCONS_ASCEND_PADDED_COPIES(8)
SCONS_ASCEND_PADDED_COPIES(16)
SCONS_ASCEND_PADDED_COPIES(32)

#undef SCONS_ASCEND_PADDED_COPIES
