// How a vector instruction walks its operands: repeats of 256 bytes, in blocks of 32, under a mask.
#pragma once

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

}  // namespace AscendC

namespace scons_ascend {

constexpr uint32_t repeat_bytes = 256;

// A mask parameter: either a number of leading lanes, or an array with a bit for each lane.
struct Mask {
    Mask(uint64_t leading_) : leading(leading_) {}
    Mask(const uint64_t* bits_) : bits(bits_) {}

    uint64_t leading = 0;
    const uint64_t* bits = nullptr;
};

// The lanes that one call works on.
struct Lanes {
    const char* api;
    uint32_t width;  // Lanes in a repeat.
    uint32_t repeats = 0;
    uint32_t total = 0;  // Repeats laid end to end are cut off here.
    uint64_t bits[2] = {};

    // The first `count` elements.
    Lanes(const char* api_, size_t element, int64_t count) : api(api_), width(uint32_t(repeat_bytes / element)) {
        check_range(api, "count", count, 0, INT32_MAX);
        total = uint32_t(count);
        repeats = (total + width - 1) / width;
        bits[0] = bits[1] = ~uint64_t(0);
    }

    Lanes(const char* api_, size_t element, Mask mask, int32_t repeats_)
        : api(api_), width(uint32_t(repeat_bytes / element)), repeats(repeats_), total(repeats * width) {
        check_range(api, "repeatTime", repeats_, 0, 255);
        if (mask.bits) {
            bits[0] = mask.bits[0];
            bits[1] = width > 64 ? mask.bits[1] : 0;
            return;
        }
        check_range(api, "mask", int64_t(mask.leading), 0, width);
        for (uint32_t lane = 0; lane < mask.leading; ++lane) bits[lane / 64] |= uint64_t(1) << lane % 64;
    }

    bool has(uint32_t repeat, uint32_t lane) const {
        return (bits[lane / 64] >> lane % 64 & 1) && repeat * width + lane < total;
    }
};

// Where the lanes of one operand lie. Making one checks that all active lanes are within the tensor.
struct Layout {
    uint64_t block_stride, repeat_stride;
    uint8_t* base;

    SCONS_ASCEND_OUTLINE
    Layout(const Lanes& lanes, const char* role, const LocalSpan& span, size_t element, uint32_t block, uint32_t repeat)
        : block_stride(block), repeat_stride(repeat) {
        // No stride is negative and only the last repeat can be short, so that one reaches furthest.
        uint64_t extent = 0;
        for (uint32_t lane = 0; lanes.repeats && lane < lanes.width; ++lane) {
            const uint64_t end = offset(lanes.repeats - 1, lane * element) + element;
            if (lanes.has(lanes.repeats - 1, lane) && end > extent) extent = end;
        }
        base = span.access(lanes.api, role, Hardware::UB, extent);
    }

    uint64_t offset(uint32_t repeat, uint64_t byte) const {
        return (repeat * repeat_stride + byte / block_bytes * block_stride) * block_bytes + byte % block_bytes;
    }
};

template <class T>
struct Operand : Layout {
    Operand(const Lanes& lanes, const char* role, const AscendC::LocalTensor<T>& tensor, uint32_t block,
            uint32_t repeat)
        : Layout(lanes, role, tensor.span_, sizeof(T), block, repeat) {}

    T& operator()(uint32_t repeat, uint32_t lane) const {
        return *reinterpret_cast<T*>(base + offset(repeat, lane * sizeof(T)));
    }
};

// Stores compute(repeat, lane) in each active lane. A repeat is read in full before any of it is written.
template <class T, class Compute>
void for_each_lane(const Lanes& lanes, const Operand<T>& dst, Compute compute) {
    T results[repeat_bytes / 2] = {};
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            if (lanes.has(repeat, lane)) results[lane] = compute(repeat, lane);
        }
        for (uint32_t lane = 0; lane < lanes.width; ++lane) {
            if (lanes.has(repeat, lane)) dst(repeat, lane) = results[lane];
        }
    }
}

}  // namespace scons_ascend
