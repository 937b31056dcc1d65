// The state of a launch and of its cores.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <vector>

#include "access_log.h"
#include "cube_state.h"
#include "memories.h"
#include "memory_use.h"
#include "reports.h"
#include "scons_ascend/machine/registers.h"

namespace scons_ascend::machine {

constexpr uint32_t cross_core_flag_count = 16;
constexpr uint32_t cross_core_mode_count = 3;
constexpr uint64_t cache_line_bytes = 64;

struct LocalMemory {
    std::unique_ptr<Storage> storage;  // Made on first use.
    AccessLog accesses;
    std::map<uint64_t, uint64_t> buffers;  // From the start of each allocation to its end.
};

// One flag between two pipes.
struct Event {
    uint32_t pending = 0;
    Clock clock = {};
    SiteId set_at = 0;
};

// What a core did since the scheduler last let it run.
struct Slice {
    uint64_t work = 0;
    const void* first_read = nullptr;
    uint32_t rereads = 0;
    bool wrote = false;

    void note_access(const void* global_address, Use use) {
        if (!first_read) first_read = global_address;
        if (first_read == global_address) ++rereads;
        if (use != Use::read) wrote = true;
    }
    bool is_polling() const { return !wrote && rereads >= 64; }
};

// What a core needs only while it runs.
struct CoreState {
    Registers registers;
    CubeRegisters cube_registers;
    uint32_t block_addresses[64] = {};  // The registers VA0 to VA7.
    uint64_t merged_counts = 0;
    LocalMemory memories[memory_count];
    Event events[pipe_count][pipe_count][event_count];
    std::vector<uint64_t> dirty_lines;
    uint64_t cleaned_line = 0;  // The cache line that was dropped last.
    uint32_t signalling_depth = 0;
};

// A cross-core signal that a core has yet to wait for.
struct Arrival {
    std::shared_ptr<const Peers> news;
    SiteId set_at;
};

struct Core {
    Launch* launch = nullptr;
    uint32_t index = 0;
    Identity identity = {};
    Options options = {};
    Slice slice;
    Ordering ordering;
    CoreState* state = nullptr;
    const ApiCall* call = nullptr;
    const void* stack_top = nullptr;

    std::map<uint32_t, std::deque<Arrival>> arrived;  // By flag.
    std::map<uint32_t, std::deque<Message>> sent;    // By mode and flag: those that wait for the rest of their group.
    bool is_waiting = false;
    uint32_t waiting_for = 0;
    SiteId paused_at = 0;

    bool is_checked() const { return options.hazards != Hazards::off; }
    bool is_signalling() const { return state->signalling_depth > 0; }
    bool has_signal(uint32_t flag) const;
};

// The last scalar write to a line of global memory.
struct CachedWrite {
    Access access;
    Bytes bytes;  // They cover all that its core has written to the line since the last write-back.
    bool is_written_back;
};

struct Launch {
    const scons_ascend_job* job = nullptr;
    std::vector<Core> cores;  // Block by block; in a block the vector cores come first.
    uint32_t cores_per_block = 0;
    bool used_a_unit = false;    // Whether any vector or cube operation was carried out.
    bool missed_a_unit = false;  // Whether any was skipped.

    // Ended cores leave their memories to later ones, which spares the system the work of mapping them.
    std::vector<std::unique_ptr<Storage>> spare_storage[memory_count];

    MemoryUse memory_use;
    Reports reports;
    std::vector<Conflict> conflicts;  // Room for the search for races.
    AccessLog global_accesses;
    std::map<uint64_t, CachedWrite> cached_writes;  // By the address of the line.
    std::map<uint64_t, Message> cleaned_lines;      // What the core that last cleaned a line knew.
};

// The core that the calling thread runs.
Core& core();

// The scheduler's side of a core.

// Lets other cores run.
void pause_core(const char* api);
// Leaves the kernel.
[[noreturn]] void abandon_core();
// Counts memory traffic rather than time, so that cores take turns at the same points in every run.
void spend(const char* api, uint64_t bytes);

// The checks at the end of a core's kernel, and at the end of a launch.
void check_events_left_set();
void check_signals_left(const Core& ended);

}  // namespace scons_ascend::machine
