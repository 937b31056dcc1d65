// Synchronisation between the pipes of one core, and between cores.
#pragma once

#include "scons_ascend/machine/sync.h"
#include "tensor.h"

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

enum class CacheLine : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };

}  // namespace AscendC

namespace scons_ascend {

constexpr uint32_t event_kinds = static_cast<uint32_t>(AscendC::HardEvent::MAX);

struct PipePair {
    pipe_t from;
    pipe_t to;
};

// In the order of HardEvent.
inline constexpr PipePair event_pipes[event_kinds] = {
    {PIPE_MTE2, PIPE_V},    {PIPE_V, PIPE_MTE2},    {PIPE_MTE3, PIPE_V},   {PIPE_V, PIPE_MTE3},
    {PIPE_V, PIPE_V},       {PIPE_S, PIPE_V},       {PIPE_V, PIPE_S},      {PIPE_MTE2, PIPE_MTE3},
    {PIPE_MTE3, PIPE_MTE2}, {PIPE_S, PIPE_MTE2},    {PIPE_MTE2, PIPE_S},   {PIPE_S, PIPE_MTE3},
    {PIPE_MTE3, PIPE_S},    {PIPE_MTE2, PIPE_MTE1}, {PIPE_MTE1, PIPE_MTE2}, {PIPE_MTE1, PIPE_M},
    {PIPE_M, PIPE_MTE1},    {PIPE_MTE3, PIPE_MTE1}, {PIPE_MTE1, PIPE_MTE3}, {PIPE_MTE2, PIPE_M},
    {PIPE_M, PIPE_MTE2},    {PIPE_M, PIPE_S},       {PIPE_M, PIPE_FIX},    {PIPE_FIX, PIPE_M},
    {PIPE_MTE2, PIPE_FIX},  {PIPE_FIX, PIPE_MTE2},  {PIPE_FIX, PIPE_S},    {PIPE_FIX, PIPE_MTE3},
    {PIPE_MTE1, PIPE_FIX},  {PIPE_FIX, PIPE_MTE1},  {PIPE_FIX, PIPE_FIX},
};

inline bool has_event(AscendC::HardEvent event) {
    if (event < AscendC::HardEvent::MTE2_MTE3) return has_vector_unit();
    if (event > AscendC::HardEvent::MTE3_S) return has_cube_unit();
    return true;
}

// It takes flags 11 to 14, as on the device, so a kernel that also uses them clashes here too.
inline void meet_all_cores(bool is_one_kind) {
    constexpr uint32_t cubes_met = 11, vecs_ready = 12, released = 13, same_kind_met = 14;
    const ApiCall call("SyncAll");
    const Kind kind = machine::identity().kind;
    machine::barrier(PIPE_ALL);
    if (is_one_kind || kind == Kind::both) {
        machine::set_cross_core(PIPE_MTE3, 0, same_kind_met);
        machine::wait_cross_core(same_kind_met);
    } else if (kind == Kind::vec) {
        machine::set_cross_core(PIPE_MTE3, 2, vecs_ready);
        machine::wait_cross_core(released);
    } else {
        machine::wait_cross_core(vecs_ready);
        machine::set_cross_core(PIPE_FIX, 0, cubes_met);
        machine::wait_cross_core(cubes_met);
        machine::set_cross_core(PIPE_MTE3, 2, released);
    }
}

}  // namespace scons_ascend

namespace AscendC {

template <pipe_t pipe>
void PipeBarrier() {
    pipe_barrier(pipe);
}

template <HardEvent event>
void SetFlag(int32_t eventID) {
    constexpr scons_ascend::PipePair pipes = scons_ascend::event_pipes[static_cast<int>(event)];
    if (scons_ascend::has_event(event)) set_flag(pipes.from, pipes.to, eventID);
}

template <HardEvent event>
void WaitFlag(int32_t eventID) {
    constexpr scons_ascend::PipePair pipes = scons_ascend::event_pipes[static_cast<int>(event)];
    if (scons_ascend::has_event(event)) wait_flag(pipes.from, pipes.to, eventID);
}

template <uint8_t modeId, pipe_t pipe>
void CrossCoreSetFlag(uint16_t flagId) {
    static_assert(modeId <= 2, "CrossCoreSetFlag: modes other than 0, 1 and 2 are outside the CPU subset");
    static_assert(pipe != PIPE_S && pipe != PIPE_ALL, "CrossCoreSetFlag: the device takes neither PIPE_S nor PIPE_ALL");
    scons_ascend::machine::set_cross_core(pipe, modeId, flagId);
}

template <uint8_t modeId = 0, pipe_t pipe = PIPE_S>
void CrossCoreWaitFlag(uint16_t flagId) {
    static_assert(modeId <= 2, "CrossCoreWaitFlag: modes other than 0, 1 and 2 are outside the CPU subset");
    scons_ascend::machine::wait_cross_core(flagId);
}

template <bool isAIVOnly = true>
void SyncAll() {
    scons_ascend::meet_all_cores(isAIVOnly);
}

template <typename T, CacheLine entireType, DcciDst dcciDst = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const GlobalTensor<T>& dst) {
    if (entireType == CacheLine::ENTIRE_DATA_CACHE) {
        scons_ascend::machine::clean_cache();
    } else {
        scons_ascend::machine::clean_cache_line(dst.GetPhyAddr());
    }
}

}  // namespace AscendC
