// Synchronisation between the pipelines of one core, and between cores.
#pragma once

#include "core.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

inline void pipe_barrier(pipe_t) { scons_ascend::spend(0); }

namespace AscendC {

using TEventID = int8_t;

enum class HardEvent : uint8_t {
    // Vector cores only.
    MTE2_V, V_MTE2, MTE3_V, V_MTE3, V_V, S_V, V_S,
    // Both kinds.
    MTE2_MTE3, MTE3_MTE2, S_MTE2, MTE2_S, S_MTE3, MTE3_S,
    // Cube cores only.
    MTE2_MTE1, MTE1_MTE2, MTE1_M, M_MTE1, MTE3_MTE1, MTE1_MTE3, MTE2_M, M_MTE2, M_S,
    M_FIX, FIX_M, MTE2_FIX, FIX_MTE2, FIX_S, FIX_MTE3, MTE1_FIX, FIX_MTE1, FIX_FIX,
    MAX
};

}  // namespace AscendC

namespace scons_ascend {

static_assert(static_cast<uint32_t>(AscendC::HardEvent::MAX) <= event_kinds);

// Null when this kind of core has no such event.
inline uint16_t* event_counter(const char* api, AscendC::HardEvent event, int32_t id) {
    if (event < AscendC::HardEvent::MTE2_MTE3 && !has_vector_unit()) return nullptr;
    if (event > AscendC::HardEvent::MTE3_S && !has_cube_unit()) return nullptr;
    check_range(api, "the event ID", id, 0, event_count - 1);
    return &core().events[static_cast<int>(event)][id];
}

// A signal arrives once every core of the sender's group has sent it.
//   mode 0: all cores of one kind, to themselves
//   mode 1: the vector cores of a block, to themselves
//   mode 2: a block's cube core to its vector cores, or its vector cores to the cube core
inline void set_cross_core(const char* api, uint32_t mode, uint32_t flag) {
    Core& self = core();
    const Launch& launch = *self.launch;
    check_range(api, "the flag", flag, 0, flag_count - 1);
    if (mode == 1 && self.kind != Kind::vec) fail(api, "flag %u has mode 1, which is for vector cores", flag);
    if (mode == 2 && launch.per_block == 1) {
        fail(api, "flag %u has mode 2, which needs a kernel type with cube and vector cores", flag);
    }
    Core** first = launch.cores + (mode == 0 ? 0 : self.block * launch.per_block);
    Core** last = first + (mode == 0 ? launch.core_count : launch.per_block);
    spend(0);
    ++self.sent[mode][flag];
    for (Core** each = first; each != last; ++each) {
        if ((*each)->kind == self.kind && !(*each)->sent[mode][flag]) return;
    }
    for (Core** each = first; each != last; ++each) {
        const bool sender = (*each)->kind == self.kind;
        if (sender) --(*each)->sent[mode][flag];
        if (sender != (mode == 2)) ++(*each)->flags[flag];
    }
}

inline void wait_cross_core(const char* api, uint32_t flag) {
    Core& self = core();
    check_range(api, "the flag", flag, 0, flag_count - 1);
    if (!self.flags[flag]) {
        self.waiting_in = api;
        self.waiting_for = flag;
        self.launch->pause(self);
        self.waiting_in = nullptr;
    }
    --self.flags[flag];
}

}  // namespace scons_ascend

namespace AscendC {

// Every operation has finished when it returns, so there is nothing to wait for within a core.
template <pipe_t pipe>
void PipeBarrier() {
    scons_ascend::spend(0);
}

template <HardEvent event>
void SetFlag(int32_t eventID) {
    if (uint16_t* counter = scons_ascend::event_counter("SetFlag", event, eventID)) ++*counter;
}

template <HardEvent event>
void WaitFlag(int32_t eventID) {
    uint16_t* counter = scons_ascend::event_counter("WaitFlag", event, eventID);
    if (!counter) return;
    if (!*counter) scons_ascend::fail("WaitFlag", "event %d has no SetFlag of the same HardEvent before it", eventID);
    --*counter;
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId) {
    static_assert(modeId <= 2, "CrossCoreSetFlag: modes other than 0, 1 and 2 are outside the CPU subset");
    static_assert(pipe != PIPE_S && pipe != PIPE_ALL, "CrossCoreSetFlag: the device takes neither PIPE_S nor PIPE_ALL");
    scons_ascend::set_cross_core("CrossCoreSetFlag", modeId, flagId);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId) {
    static_assert(modeId <= 2, "CrossCoreWaitFlag: modes other than 0, 1 and 2 are outside the CPU subset");
    scons_ascend::wait_cross_core("CrossCoreWaitFlag", flagId);
}

// Takes flags 11 to 14, as on the device, so a kernel that also uses them clashes here too.
template <bool isAIVOnly = true>
void SyncAll() {
    using namespace scons_ascend;
    constexpr uint32_t cubes_met = 11, vecs_ready = 12, released = 13, same_kind_met = 14;
    if (isAIVOnly || core().kind == Kind::both) {
        set_cross_core("SyncAll", 0, same_kind_met);
        wait_cross_core("SyncAll", same_kind_met);
    } else if (core().kind == Kind::vec) {
        set_cross_core("SyncAll", 2, vecs_ready);
        wait_cross_core("SyncAll", released);
    } else {
        wait_cross_core("SyncAll", vecs_ready);
        set_cross_core("SyncAll", 0, cubes_met);
        wait_cross_core("SyncAll", cubes_met);
        set_cross_core("SyncAll", 2, released);
    }
}

}  // namespace AscendC
