// The memories of a core, and the checks on every access to them and to global memory.
#pragma once

#include "core.h"

namespace AscendC {

enum class TPosition : int32_t { GM, A1, A2, B1, B2, C1, CO1 = 7, VECIN = 9, VECOUT, VECCALC, LCM = VECCALC };
using QuePosition = TPosition;

enum class Hardware : uint8_t { GM, UB, L1, L0A, L0B, L0C };

constexpr Hardware GetPhyType(TPosition position) {
    switch (position) {
        case TPosition::GM: return Hardware::GM;
        case TPosition::A1:
        case TPosition::B1:
        case TPosition::C1: return Hardware::L1;
        case TPosition::A2: return Hardware::L0A;
        case TPosition::B2: return Hardware::L0B;
        case TPosition::CO1: return Hardware::L0C;
        default: return Hardware::UB;
    }
}

}  // namespace AscendC

namespace scons_ascend {

using AscendC::Hardware;
using AscendC::TPosition;

struct MemoryFacts {
    const char* name;
    uint32_t capacity;  // On A2 and A3.
    TPosition position;
};

constexpr MemoryFacts facts(Hardware memory) {
    switch (memory) {
        case Hardware::UB: return {"UB", 192 << 10, TPosition::VECCALC};
        case Hardware::L1: return {"L1", 512 << 10, TPosition::A1};
        case Hardware::L0A: return {"L0A", 64 << 10, TPosition::A2};
        case Hardware::L0B: return {"L0B", 64 << 10, TPosition::B2};
        case Hardware::L0C: return {"L0C", 128 << 10, TPosition::CO1};
        default: return {"GM", 0, TPosition::GM};
    }
}

inline void check_fits(const char* api, Hardware memory, uint64_t address, uint64_t bytes) {
    const MemoryFacts about = facts(memory);
    if (memory == Hardware::GM) fail(api, "GM is not a local position");
    if (address + bytes <= about.capacity) return;
    fail(api, "%lu bytes at address %lu do not fit in %s, which has %u", bytes, address, about.name, about.capacity);
}

inline uint8_t* local_memory(Hardware memory) {
    uint8_t*& bytes = core().memory[static_cast<int>(memory)];
    if (!bytes) {
        bytes = static_cast<uint8_t*>(__builtin_malloc(facts(memory).capacity));
        if (!bytes) fail("launch", "out of memory");
        // All ones is a NaN in every float type, so a read of unwritten memory shows in the result.
        __builtin_memset(bytes, 0xff, facts(memory).capacity);
    }
    return bytes;
}

// The untyped part of a LocalTensor: a place within an allocation.
struct LocalSpan {
    TPosition position = TPosition::GM;  // GM until the tensor is given memory.
    uint32_t start = 0, size = 0;        // The allocation.
    uint64_t offset = 0;
    Buffer* buffer = nullptr;  // Set when the allocation belongs to a queue.

    Hardware memory() const { return GetPhyType(position); }

    Hardware checked_memory(const char* api, const char* role) const {
        if (position == TPosition::GM) fail(api, "%s has no memory; it was never allocated", role);
        return memory();
    }

    SCONS_ASCEND_OUTLINE uint8_t* access(const char* api, const char* role, Hardware wanted, uint64_t bytes,
                                         uint32_t alignment = block_bytes) const {
        const char* name = facts(checked_memory(api, role)).name;
        if (memory() != wanted) fail(api, "%s is in %s; it must be in %s", role, name, facts(wanted).name);
        if (buffer && buffer->state == Buffer::idle) fail(api, "%s is used after FreeTensor", role);
        if ((start + offset) % alignment) {
            fail(api, "%s is at %s address %lu, which is not a multiple of %u", role, name, start + offset, alignment);
        }
        if (bytes && offset + bytes > size) {
            fail(api, "%s needs bytes %lu to %lu of its %s allocation, which has %u", role, offset, offset + bytes,
                 name, size);
        }
        spend(bytes);
        return local_memory(wanted) + start + (bytes ? offset : 0);
    }
};

// The untyped part of a GlobalTensor.
struct GlobalSpan {
    static constexpr uint64_t unsized = ~uint64_t(0);

    uintptr_t origin = 0;  // What SetGlobalBuffer was given.
    uint64_t size = unsized;
    uint64_t offset = 0;

    // The last `spare` bytes may lie beyond the tensor, and the caller must then not touch them.
    SCONS_ASCEND_OUTLINE uint8_t* access(const char* api, const char* role, uint64_t bytes, bool writes,
                                         uint64_t spare = 0) const {
        if (!bytes) return nullptr;
        if (!origin) fail(api, "%s has no memory; SetGlobalBuffer was not called, or got a null pointer", role);
        if (size != unsized && (offset > size || bytes - spare > size - offset)) {
            fail(api, "%s needs bytes %ld to %ld of global memory, but SetGlobalBuffer gave it %lu", role,
                 int64_t(offset), int64_t(offset + bytes), size);
        }
        check_ranges(api, role, bytes, spare);
        spend(bytes);
        uint8_t* address = reinterpret_cast<uint8_t*>(origin + offset);
        Slice& slice = core().slice;
        if (!slice.first_read) slice.first_read = address;
        slice.rereads += slice.first_read == address;
        slice.wrote |= writes;
        return address;
    }

    // How many of some bytes lie beyond the launch's array in which they start.
    uint64_t bytes_past_array(uint64_t bytes) const {
        const scons_ascend_job& job = *core().launch->job;
        for (uint64_t index = 0; index < job.range_count; ++index) {
            const scons_ascend_range& range = job.ranges[index];
            const uint64_t at = origin + offset - reinterpret_cast<uintptr_t>(range.base);
            if (at >= range.size) continue;
            const uint64_t left = range.size - at;
            return bytes > left ? bytes - left : 0;
        }
        return 0;
    }

private:
    // A tensor stays within the array that it began in, even when another array follows directly.
    void check_ranges(const char* api, const char* role, uint64_t bytes, uint64_t spare) const {
        const scons_ascend_job& job = *core().launch->job;
        const scons_ascend_range* home = nullptr;
        const scons_ascend_range* just_before = nullptr;
        bool in_other = false, lets_pass = false;
        for (uint64_t index = 0; index < job.range_count; ++index) {
            const scons_ascend_range& range = job.ranges[index];
            lets_pass |= !range.base && origin;
            if (!range.base) continue;
            const uint64_t begin = origin - reinterpret_cast<uintptr_t>(range.base), at = begin + offset;
            const bool inside = at <= range.size && bytes - spare <= range.size - at;
            if (begin < range.size && inside) return;
            if (begin < range.size) home = &range;
            if (begin == range.size) just_before = &range;
            in_other |= inside;
        }
        if (!job.range_count || (!home && in_other)) return;
        if (!home) home = just_before;
        if (!home && lets_pass) return;
        if (!home) fail(api, "%s needs %lu bytes of global memory outside every array of the launch", role, bytes);
        const uint64_t at = origin + offset - reinterpret_cast<uintptr_t>(home->base);
        fail(api, "%s needs bytes %ld to %ld of the launch's array %ld, which has %lu", role, int64_t(at),
             int64_t(at + bytes), home - job.ranges, home->size);
    }
};

}  // namespace scons_ascend
