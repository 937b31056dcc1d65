// DataCopy and DataCopyPad.
#pragma once

#include "scons_ascend/machine/copies.h"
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

using machine::Bursts;

inline Bursts bursts_of(const AscendC::DataCopyParams& params) {
    return machine::block_bursts(params.blockCount, params.blockLen, params.srcStride, params.dstStride);
}

inline Bursts bursts_of(uint32_t count, size_t element) {
    if (count * element % block_bytes) {
        fail("DataCopy", "%u elements are %zu bytes, not a multiple of 32; the device would drop the rest", count,
             count * element);
    }
    return {1, count * element, 0, 0};
}

// Whether this core moves data between the tensor and global memory. UB is the vector cores' job, L1 the cube's.
inline bool is_mover(const LocalSpan& local, const char* role) {
    const Memory memory = local.checked_memory("DataCopy", role);
    if (memory != Memory::UB && memory != Memory::L1) {
        fail("DataCopy", "%s in %s is outside the CPU subset", role, name_of(memory));
    }
    return memory == Memory::UB ? has_vector_unit() : has_cube_unit();
}

// The one operation that the wrong core does not skip: it asks the cube core's Matmul server to do the copy.
inline bool is_loader(const LocalSpan& dst) {
#ifndef __NO_KFC_SERVER__
    if (dst.memory() == Memory::L1 && !has_cube_unit()) {
        fail("DataCopy", "a copy to L1 on a vector core is outside the CPU subset; put it under `if ASCEND_IS_AIC`");
    }
#endif
    return is_mover(dst, "dst");
}

SCONS_ASCEND_OUTLINE inline void copy_rows(const LocalSpan& dst, const GlobalSpan& src, const Bursts& bursts) {
    ApiCall call("DataCopy");
    void* to = dst.operand(call, "dst", dst.memory());
    copy_in(call.name, dst.memory(), to, src.operand(call, "src"), bursts);
}

SCONS_ASCEND_OUTLINE inline void copy_rows(const GlobalSpan& dst, const LocalSpan& src, const Bursts& bursts) {
    ApiCall call("DataCopy");
    const void* from = src.operand(call, "src", src.memory());
    copy_out(call.name, src.memory(), dst.operand(call, "dst"), from, bursts);
}

SCONS_ASCEND_OUTLINE inline void copy_rows(const LocalSpan& dst, const LocalSpan& src, const Bursts& bursts) {
    ApiCall call("DataCopy");
    const bool in_ub = dst.checked_memory(call.name, "dst") == Memory::UB &&
                       src.checked_memory(call.name, "src") == Memory::UB;
    check_supported(call.name, in_ub, "a local copy other than UB to UB");
    if (!has_vector_unit()) return;
    void* to = dst.operand(call, "dst", Memory::UB);
    copy_within_ub(call.name, to, src.operand(call, "src", Memory::UB), bursts);
}

SCONS_ASCEND_OUTLINE inline void copy_pad_in(const LocalSpan& dst, const GlobalSpan& src,
                                             const AscendC::DataCopyExtParams& params,
                                             const machine::Padding& padding) {
    if (!has_vector_unit()) return;
    ApiCall call("DataCopyPad");
    const uint64_t zero = 0;
    if (padding.element_bytes == sizeof zero && padding.value && __builtin_memcmp(padding.value, &zero, sizeof zero)) {
        undefined_use(call.name, "the padding of 64-bit elements can only be 0");
    }
    void* to = dst.operand(call, "dst", Memory::UB);
    copy_in_padded(call.name, to, src.operand(call, "src"), params.blockCount, params.blockLen, params.srcStride,
                   params.dstStride, padding);
}

SCONS_ASCEND_OUTLINE inline void copy_pad_out(const GlobalSpan& dst, const LocalSpan& src,
                                              const AscendC::DataCopyExtParams& params, size_t element) {
    if (!has_vector_unit()) return;
    ApiCall call("DataCopyPad");
    if (params.blockLen % element) {
        fail(call.name, "blockLen is %u bytes, not a multiple of the element's %zu", params.blockLen, element);
    }
    const void* from = src.operand(call, "src", Memory::UB);
    machine::copy_out_padded(call.name, dst.operand(call, "dst"), from, params.blockCount, params.blockLen,
                             params.srcStride, params.dstStride);
}

template <class T, class Value>
machine::Padding padding_of(const AscendC::DataCopyPadExtParams<Value>& pad) {
    static_assert(sizeof(T) <= 8, "DataCopyPad: elements have at most 8 bytes");
    return {sizeof(T), pad.leftPadding, pad.rightPadding, pad.isPad ? &pad.paddingValue : nullptr};
}

inline AscendC::DataCopyExtParams widen(const AscendC::DataCopyParams& params) {
    return {params.blockCount, params.blockLen, params.srcStride, params.dstStride, 0};
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, uint32_t count) {
    if (is_loader(dst.span_)) copy_rows(dst.span_, src.span_, scons_ascend::bursts_of(count, sizeof(T)));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params) {
    if (is_loader(dst.span_)) copy_rows(dst.span_, src.span_, scons_ascend::bursts_of(params));
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    if (is_mover(src.span_, "src")) copy_rows(dst.span_, src.span_, scons_ascend::bursts_of(count, sizeof(T)));
}

template <typename T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
    if (is_mover(src.span_, "src")) copy_rows(dst.span_, src.span_, scons_ascend::bursts_of(params));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    copy_rows(dst.span_, src.span_, scons_ascend::bursts_of(count, sizeof(T)));
}

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
    copy_rows(dst.span_, src.span_, scons_ascend::bursts_of(params));
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<T>& pad) {
    copy_pad_in(dst.span_, src.span_, params, scons_ascend::padding_of<T>(pad));
}

template <typename T>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad) {
    copy_pad_in(dst.span_, src.span_, scons_ascend::widen(params), scons_ascend::padding_of<T>(pad));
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
