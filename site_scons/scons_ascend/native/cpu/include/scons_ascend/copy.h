// DataCopy and DataCopyPad.
#pragma once

#include "tensor.h"

namespace AscendC {

// A stride here is the gap between the end of one block and the start of the next.
// DataCopy counts lengths and gaps in 32 bytes. DataCopyPad counts in bytes, but for gaps in local memory.
struct DataCopyParams {
    DataCopyParams() {}
    DataCopyParams(uint16_t count, uint16_t len, uint16_t srcGap, uint16_t dstGap)
        : blockCount(count), blockLen(len), srcStride(srcGap), dstStride(dstGap) {}

    uint16_t blockCount = 1, blockLen = 0, srcStride = 0, dstStride = 0;
};

struct DataCopyExtParams {
    DataCopyExtParams() {}
    DataCopyExtParams(uint16_t count, uint32_t len, uint32_t srcGap, uint32_t dstGap, uint32_t reserved)
        : blockCount(count), blockLen(len), srcStride(srcGap), dstStride(dstGap), rsv(reserved) {}

    uint16_t blockCount = 1;
    uint32_t blockLen = 0, srcStride = 0, dstStride = 0, rsv = 0;
};

template <typename T>
struct DataCopyPadExtParams {
    DataCopyPadExtParams() {}
    DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
        : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}

    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = 0;
};

// Its paddingValue holds the bits of an element.
struct DataCopyPadParams : DataCopyPadExtParams<uint64_t> {
    using DataCopyPadExtParams::DataCopyPadExtParams;
};

}  // namespace AscendC

namespace scons_ascend {

// Equal rows at fixed distances, all in bytes.
struct Rows {
    uint64_t count, length, src_pitch, dst_pitch;

    uint64_t extent(uint64_t pitch, uint64_t last) const { return count && length ? (count - 1) * pitch + last : 0; }
    uint64_t src_bytes() const { return extent(src_pitch, length); }
    uint64_t dst_bytes() const { return extent(dst_pitch, length); }

    void copy(uint8_t* dst, const uint8_t* src) const {
        for (uint64_t row = 0; length && row < count; ++row) {
            __builtin_memmove(dst + row * dst_pitch, src + row * src_pitch, length);
        }
    }
};

inline Rows rows_of(const AscendC::DataCopyParams& params) {
    check_range("DataCopy", "blockCount", params.blockCount, 0, 4095);
    const uint64_t length = params.blockLen * block_bytes;
    return {params.blockCount, length, length + params.srcStride * block_bytes,
            length + params.dstStride * block_bytes};
}

inline Rows rows_of(uint32_t count, size_t element) {
    if (count * element % block_bytes) {
        fail("DataCopy", "%u elements are %zu bytes, not a multiple of 32; the device would drop the rest", count,
             count * element);
    }
    return {1, count * element, 0, 0};
}

// Whether this core moves data between the tensor and global memory. UB is the vector cores' job, L1 the cube's.
inline bool is_mover(const LocalSpan& local, const char* role) {
    const Hardware memory = local.checked_memory("DataCopy", role);
    if (memory != Hardware::UB && memory != Hardware::L1) {
        fail("DataCopy", "%s in %s is outside the CPU subset", role, facts(memory).name);
    }
    return memory == Hardware::UB ? has_vector_unit() : has_cube_unit();
}

// The one operation that the wrong core does not skip: it asks the cube core's Matmul server to do the copy.
inline bool is_loader(const LocalSpan& dst) {
#ifndef __NO_KFC_SERVER__
    if (dst.memory() == Hardware::L1 && !has_cube_unit()) {
        fail("DataCopy", "a copy to L1 on a vector core is outside the CPU subset; put it under `if ASCEND_IS_AIC`");
    }
#endif
    return is_mover(dst, "dst");
}

// A device pads its allocations, so the last block of a copy may run over the end of a tensor.
#ifdef SCONS_ASCEND_PADDED_READS
constexpr uint64_t readable_padding = block_bytes - 1;
#else
constexpr uint64_t readable_padding = 0;
#endif

inline void copy_rows(const LocalSpan& dst, const GlobalSpan& src, const Rows& rows) {
    uint8_t* to = dst.access("DataCopy", "dst", dst.memory(), rows.dst_bytes());
    const uint8_t* from = src.access("DataCopy", "src", rows.src_bytes(), false, readable_padding);
    if (!from) return;
    const uint64_t padding = readable_padding ? src.bytes_past_array(rows.src_bytes()) : 0;
    const uint64_t last = rows.count - 1;
    Rows{last, rows.length, rows.src_pitch, rows.dst_pitch}.copy(to, from);
    __builtin_memmove(to + last * rows.dst_pitch, from + last * rows.src_pitch, rows.length - padding);
    // Like memory that was never written, the padding reads as all ones.
    __builtin_memset(to + rows.dst_bytes() - padding, 0xff, padding);
}

inline void copy_rows(const GlobalSpan& dst, const LocalSpan& src, const Rows& rows) {
    const uint8_t* from = src.access("DataCopy", "src", src.memory(), rows.src_bytes());
    rows.copy(dst.access("DataCopy", "dst", rows.dst_bytes(), true), from);
}

inline void copy_rows(const LocalSpan& dst, const LocalSpan& src, const Rows& rows) {
    const bool in_ub = dst.checked_memory("DataCopy", "dst") == Hardware::UB &&
                       src.checked_memory("DataCopy", "src") == Hardware::UB;
    check_supported("DataCopy", in_ub, "a local copy other than UB to UB");
    if (!has_vector_unit()) return;
    uint8_t* to = dst.access("DataCopy", "dst", Hardware::UB, rows.dst_bytes());
    rows.copy(to, src.access("DataCopy", "src", Hardware::UB, rows.src_bytes()));
}

inline void check_pad_rows(const AscendC::DataCopyExtParams& params, size_t element) {
    check_range("DataCopyPad", "blockCount", params.blockCount, 0, 4095);
    if (params.blockLen % element) {
        fail("DataCopyPad", "blockLen is %u bytes, not a multiple of the element's %zu", params.blockLen, element);
    }
}

// `value` is null when the padding is left undefined.
inline void copy_pad_in(const LocalSpan& dst, const GlobalSpan& src, const AscendC::DataCopyExtParams& params,
                        size_t element, uint32_t left, uint32_t right, const void* value) {
    if (!has_vector_unit()) return;
    check_pad_rows(params, element);
    check_range("DataCopyPad", "leftPadding", left, 0, block_bytes / element);
    check_range("DataCopyPad", "rightPadding", right, 0, block_bytes / element);
    const uint64_t length = params.blockLen, padded = round_up(length + (left + right) * element, block_bytes);
    const Rows rows = {params.blockCount, length, length + params.srcStride,
                       padded + uint64_t(params.dstStride) * block_bytes};
    uint8_t* to = dst.access("DataCopyPad", "dst", Hardware::UB, rows.extent(rows.dst_pitch, padded));
    const uint8_t* from = src.access("DataCopyPad", "src", rows.src_bytes(), false);
    if (!from) return;
    const uint64_t undefined = ~uint64_t(0);
    for (uint64_t row = 0; row < rows.count; ++row) {
        // With no padding asked for, the device fills the last block with the row's first element.
        const void* fill = left + right == 0 ? from + row * rows.src_pitch : value ? value : &undefined;
        for (uint64_t at = 0; at < padded; at += element) {
            if (at == left * element) at += length;
            if (at < padded) __builtin_memcpy(to + row * rows.dst_pitch + at, fill, element);
        }
    }
    rows.copy(to + left * element, from);
}

inline void copy_pad_out(const GlobalSpan& dst, const LocalSpan& src, const AscendC::DataCopyExtParams& params,
                         size_t element) {
    if (!has_vector_unit()) return;
    check_pad_rows(params, element);
    const uint64_t length = params.blockLen;
    const Rows rows = {params.blockCount, length,
                       round_up(length, block_bytes) + uint64_t(params.srcStride) * block_bytes,
                       length + params.dstStride};
    const uint8_t* from = src.access("DataCopyPad", "src", Hardware::UB, rows.src_bytes());
    rows.copy(dst.access("DataCopyPad", "dst", rows.dst_bytes(), true), from);
}

inline AscendC::DataCopyExtParams widen(const AscendC::DataCopyParams& params) {
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride, 0};
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count) {
    if (is_loader(dst.span_)) copy_rows(dst.span_, src.span_, scons_ascend::rows_of(count, sizeof(T)));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params) {
    if (is_loader(dst.span_)) copy_rows(dst.span_, src.span_, scons_ascend::rows_of(params));
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    if (is_mover(src.span_, "src")) copy_rows(dst.span_, src.span_, scons_ascend::rows_of(count, sizeof(T)));
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
    if (is_mover(src.span_, "src")) copy_rows(dst.span_, src.span_, scons_ascend::rows_of(params));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    copy_rows(dst.span_, src.span_, scons_ascend::rows_of(count, sizeof(T)));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
    copy_rows(dst.span_, src.span_, scons_ascend::rows_of(params));
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& pad) {
    static_assert(sizeof(T) <= 8, "DataCopyPad: elements have at most 8 bytes");
    copy_pad_in(dst.span_, src.span_, params, sizeof(T), pad.leftPadding, pad.rightPadding,
                pad.isPad ? &pad.paddingValue : nullptr);
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad) {
    static_assert(sizeof(T) <= 8, "DataCopyPad: elements have at most 8 bytes");
    copy_pad_in(dst.span_, src.span_, scons_ascend::widen(params), sizeof(T), pad.leftPadding, pad.rightPadding,
                pad.isPad ? &pad.paddingValue : nullptr);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params) {
    copy_pad_out(dst.span_, src.span_, params, sizeof(T));
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
    copy_pad_out(dst.span_, src.span_, scons_ascend::widen(params), sizeof(T));
}

}  // namespace AscendC
