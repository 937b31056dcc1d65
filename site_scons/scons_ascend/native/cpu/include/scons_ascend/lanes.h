// The mask of a vector operation, and its operands.
#pragma once

#include "scons_ascend/machine/vector.h"
#include "tensor.h"

namespace AscendC {

// Strides count blocks, from start to start.
struct UnaryRepeatParams {
    UnaryRepeatParams() {}
    UnaryRepeatParams(uint16_t dstBlk, uint16_t srcBlk, uint8_t dstRep, uint8_t srcRep)
        : dstBlkStride(dstBlk), srcBlkStride(srcBlk), dstRepStride(dstRep), srcRepStride(srcRep) {}

    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
};

struct BinaryRepeatParams {
    BinaryRepeatParams() {}
    BinaryRepeatParams(uint8_t dstBlk, uint8_t src0Blk, uint8_t src1Blk, uint8_t dstRep, uint8_t src0Rep,
                       uint8_t src1Rep)
        : dstBlkStride(dstBlk), src0BlkStride(src0Blk), src1BlkStride(src1Blk),
          dstRepStride(dstRep), src0RepStride(src0Rep), src1RepStride(src1Rep) {}

    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};

enum class MaskMode : uint8_t { NORMAL, COUNTER };

// What to pass for a mask that `isSetMask = false` leaves unused.
constexpr uint64_t MASK_PLACEHOLDER = 0;

}  // namespace AscendC

namespace scons_ascend {

// A mask parameter: either a number of leading lanes, or an array with a bit for each lane.
struct Mask {
    Mask(uint64_t leading_) : leading(leading_) {}
    Mask(const uint64_t* bits_) : bits(bits_) {}

    uint64_t leading = 0;
    const uint64_t* bits = nullptr;
};

inline uint64_t leading_bits(uint64_t count) { return count >= 64 ? ~uint64_t(0) : (uint64_t(1) << count) - 1; }

SCONS_ASCEND_OUTLINE inline void set_lanes(const char* api, size_t element, Mask mask) {
    if (mask.bits) {
        const bool has_high_lanes = element < 4;
        set_vector_mask(has_high_lanes ? mask.bits[1] : 0, mask.bits[0]);
    } else if (machine::registers().get(machine::mask_counts_field)) {
        set_vector_mask(0, mask.leading);
    } else {
        check_range(api, "mask", int64_t(mask.leading), 0, machine::repeat_bytes / element);
        set_vector_mask(mask.leading > 64 ? leading_bits(mask.leading - 64) : 0, leading_bits(mask.leading));
    }
}

inline void reset_lanes() { set_vector_mask(~uint64_t(0), ~uint64_t(0)); }

// One call of a vector operation. With `sets_mask` it sets the mask registers, as the toolkit's functions do.
class VectorApi {
public:
    // On the first `count` elements.
    SCONS_ASCEND_OUTLINE VectorApi(const char* api, bool sets_mask, int64_t count) : call_(api), counts_(sets_mask) {
        check_range(api, "count", count, 0, INT32_MAX);
        if (!sets_mask) return;
        set_mask_count();
        set_vector_mask(0, count);
    }

    SCONS_ASCEND_OUTLINE VectorApi(const char* api, bool sets_mask, size_t element, Mask mask, int32_t repeats)
        : call_(api), repeats_(repeats) {
        check_range(api, "repeatTime", repeats, 0, 255);
        if (sets_mask) set_lanes(api, element, mask);
    }

    SCONS_ASCEND_OUTLINE ~VectorApi() {
        if (!counts_) return;
        set_mask_norm();
        reset_lanes();
    }

    const char* name() const { return call_.name; }
    uint32_t repeats() const { return repeats_; }
    machine::VectorCall call(machine::Operation operation) const { return {call_.name, operation, repeats_}; }

    void* address(const char* role, const LocalSpan& span) { return span.operand(call_, role, Memory::UB); }

    template <class T>
    machine::VectorOperand operand(const char* role, const AscendC::LocalTensor<T>& tensor, uint32_t block_stride,
                                   uint32_t repeat_stride) {
        return {address(role, tensor.span_), machine::type_of<T>, block_stride, repeat_stride};
    }

private:
    ApiCall call_;
    bool counts_ = false;
    uint32_t repeats_ = 1;
};

}  // namespace scons_ascend

namespace AscendC {

inline void SetMaskCount() { set_mask_count(); }
inline void SetMaskNorm() { set_mask_norm(); }
inline void ResetMask() { scons_ascend::reset_lanes(); }

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
    set_vector_mask(maskHigh, maskLow);
}

template <typename T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len) {
    if (mode == MaskMode::COUNTER) {
        set_vector_mask(0, len);
    } else {
        scons_ascend::set_lanes("SetVectorMask", sizeof(T), len);
    }
}

}  // namespace AscendC
