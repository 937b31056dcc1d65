// The positions of tensors, and the untyped parts of LocalTensor and GlobalTensor.
#pragma once

#include "core.h"
#include "scons_ascend/machine/sync.h"

namespace AscendC {

enum class TPosition : int32_t { GM, A1, A2, B1, B2, C1, CO1 = 7, VECIN = 9, VECOUT, VECCALC, LCM = VECCALC };
using QuePosition = TPosition;

// Numbered like the machine's memories.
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

constexpr Memory memory_at(TPosition position) { return static_cast<Memory>(GetPhyType(position)); }

constexpr TPosition usual_position(Hardware memory) {
    switch (memory) {
        case Hardware::UB: return TPosition::VECCALC;
        case Hardware::L1: return TPosition::A1;
        case Hardware::L0A: return TPosition::A2;
        case Hardware::L0B: return TPosition::B2;
        case Hardware::L0C: return TPosition::CO1;
        default: return TPosition::GM;
    }
}

SCONS_ASCEND_OUTLINE inline void check_fits(const char* api, Memory memory, uint64_t address, uint64_t bytes) {
    if (memory == Memory::GM) fail(api, "GM is not a local position");
    const uint32_t capacity = machine::options().capacity[static_cast<int>(memory)];
    if (address + bytes <= capacity) return;
    fail(api, "%lu bytes at address %lu do not fit in %s, which has %u", bytes, address, name_of(memory), capacity);
}

// A buffer that a TPipe has handed to a queue or a TBuf.
struct Buffer {
    enum State : uint8_t { idle, held, queued };

    uint32_t address;
    uint32_t size;
    State state;
    machine::Clock handed;  // What the pipe that takes the buffer next has to wait for.
};

// A place within an allocation of local memory.
struct LocalSpan {
    TPosition position = TPosition::GM;  // GM until the tensor is given memory.
    uint32_t start = 0;
    uint32_t size = 0;
    uint64_t offset = 0;
    Buffer* buffer = nullptr;  // Set when the allocation belongs to a queue.

    Memory memory() const { return memory_at(position); }

    Memory checked_memory(const char* api, const char* role) const {
        if (position == TPosition::GM) fail(api, "%s has no memory; it was never allocated", role);
        return memory();
    }

    SCONS_ASCEND_OUTLINE void check_holds(const char* api, const char* role, uint64_t bytes) const {
        const char* name = name_of(checked_memory(api, role));
        if (buffer && buffer->state == Buffer::idle) fail(api, "%s is used after FreeTensor", role);
        if (bytes && offset + bytes > size) {
            fail(api, "%s needs bytes %lu to %lu of its %s allocation, which has %u", role, offset, offset + bytes,
                 name, size);
        }
    }

    // Makes this an operand of a call, and returns its address for the intrinsics.
    SCONS_ASCEND_OUTLINE void* operand(ApiCall& call, const char* role, Memory wanted) const {
        // An intrinsic would take so large an offset for another kind of address.
        const bool is_far_beyond = offset > 16 * uint64_t(machine::options().capacity[static_cast<int>(memory())]);
        check_holds(call.name, role, is_far_beyond ? 1 : 0);
        if (memory() != wanted) {
            fail(call.name, "%s is in %s; it must be in %s", role, name_of(memory()), name_of(wanted));
        }
        call.limit({role, wanted, start, size});
        return reinterpret_cast<void*>(start + offset);
    }
};

// A place within a buffer of global memory.
struct GlobalSpan {
    static constexpr uint64_t unsized = machine::Allocation::unsized;

    uintptr_t origin = 0;  // What SetGlobalBuffer was given.
    uint64_t size = unsized;
    uint64_t offset = 0;

    void* operand(ApiCall& call, const char* role) const {
        call.limit({role, Memory::GM, origin, size});
        return reinterpret_cast<void*>(origin + offset);
    }
};

}  // namespace scons_ascend
