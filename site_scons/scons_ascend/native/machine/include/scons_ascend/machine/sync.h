// The intrinsics that order pipes and cores, and those that tell a core who it is.
#pragma once

#include "core.h"

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX = 10 };
enum event_t : int32_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
enum cache_line_t : uint64_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum dcci_dst_t : uint64_t { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };

namespace scons_ascend::machine {

constexpr uint32_t pipe_count = 7;
constexpr uint32_t event_count = 8;

// For each pipe of a core, how many of its instructions are known to have ended.
struct Clock {
    uint32_t ended[pipe_count];
};

// A flag with no ID, as a queue needs for each buffer: `take_over` holds a pipe until the work that came before
// `hand_over` in another pipe has ended.
Clock hand_over(pipe_t from);
void take_over(pipe_t to, const Clock& handed);

void set_event(pipe_t from, pipe_t to, int64_t id);
void wait_event(pipe_t from, pipe_t to, int64_t id);
void barrier(pipe_t pipe);

// A signal arrives once every core of the sender's group has sent it.
//   mode 0: all cores of one kind, to themselves
//   mode 1: the vector cores of a block, to themselves
//   mode 2: a block's cube core to its vector cores, or its vector cores to the cube core
void set_cross_core(pipe_t pipe, uint32_t mode, uint32_t flag);
void wait_cross_core(uint32_t flag);

// Writes back what the scalar unit has cached of global memory, and drops it.
void clean_cache_line(const void* address);
void clean_cache();

}  // namespace scons_ascend::machine

inline void set_flag(pipe_t from, pipe_t to, int64_t id) { scons_ascend::machine::set_event(from, to, id); }
inline void wait_flag(pipe_t from, pipe_t to, int64_t id) { scons_ascend::machine::wait_event(from, to, id); }
inline void pipe_barrier(pipe_t pipe) { scons_ascend::machine::barrier(pipe); }

inline void ffts_cross_core_sync(pipe_t pipe, uint64_t config) {
    const uint32_t mode = config >> 4 & 0x3;
    const uint32_t flag = config >> 8 & 0xf;
    scons_ascend::machine::set_cross_core(pipe, mode, flag);
}

inline void wait_flag_dev(int64_t flag) { scons_ascend::machine::wait_cross_core(uint32_t(flag)); }

inline void dcci(const volatile void* address, uint64_t extent, uint64_t = CACHELINE_ALL) {
    if (extent == ENTIRE_DATA_CACHE) {
        scons_ascend::machine::clean_cache();
    } else {
        scons_ascend::machine::clean_cache_line(const_cast<const void*>(address));
    }
}

// Holds all later instructions until the scalar unit's accesses have ended.
inline void dsb(mem_dsb_t) { scons_ascend::machine::take_over(PIPE_S, scons_ascend::machine::hand_over(PIPE_S)); }

inline int64_t get_block_idx() { return scons_ascend::machine::identity().block; }
inline int64_t get_block_num() { return scons_ascend::machine::identity().blocks; }
inline int64_t get_subblockid() { return scons_ascend::machine::identity().sub_block; }
inline int64_t get_subblockdim() { return scons_ascend::machine::identity().sub_blocks; }
