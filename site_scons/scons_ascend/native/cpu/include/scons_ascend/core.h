// The state of one simulated core, and how a check fails.
//
// The cube and vector halves of a kernel are linked with no symbol in common, so all that they share is reached from
// the Core, and the scheduler is called through its function pointers.
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// For checks that are called from many places. Inlining them would only make compiling slow.
#define SCONS_ASCEND_OUTLINE __attribute__((noinline))

struct scons_ascend_range {
    const void* base;
    uint64_t size;
};

struct scons_ascend_job {
    void (*cube)(void* core, const void* args);
    void (*vec)(void* core, const void* args);
    uint32_t cube_per_block;  // With both counts 0, `cube` runs on one core that has both abilities.
    uint32_t vec_per_block;
    uint32_t blocks;
    uint32_t timeout_ms;  // The longest wait for another core; 0 for no limit.
    const void* args;
    const struct scons_ascend_range* ranges;  // The global memory that the kernel may touch.
    uint64_t range_count;                     // 0 turns that check off. A null range lets other memory pass.
};

namespace scons_ascend {

// Numbered like AscendC::MIX, AIC and AIV.
enum class Kind : int32_t { both, cube, vec };

constexpr uint32_t block_bytes = 32;
constexpr uint32_t memory_count = 6;
constexpr uint32_t flag_count = 16;
constexpr uint32_t flag_limit = 15;
constexpr uint32_t event_kinds = 40;
constexpr uint32_t event_count = 8;
constexpr uint32_t buffer_limit = 64;
constexpr uint64_t slice_bytes = 4 << 20;

// A buffer that a TPipe has handed to a queue or a TBuf.
struct Buffer {
    enum State : uint8_t { idle, held, queued };
    uint32_t address, size;
    State state;
};

// What a core did since the scheduler last let it run.
struct Slice {
    uint64_t work;
    const void* first_read;
    uint32_t rereads;
    bool wrote;
};

struct Core;

struct Launch {
    const scons_ascend_job* job;
    Core** cores;  // Block by block; in a block the vector cores come first.
    uint32_t core_count, per_block;
    void (*pause)(Core&);    // Gives the turn back to the scheduler.
    void (*abandon)(Core&);  // Leaves the kernel; does not return.
    bool used_a_unit, missed_a_unit;  // Whether any vector or cube operation was carried out, or skipped.
    bool failed;
    char error[400];
};

struct Core {
    Launch* launch;
    Kind kind;
    uint32_t block, sub_block;
    Slice slice;

    uint8_t* memory[memory_count];  // By AscendC::Hardware; allocated on first use.
    uint8_t* workspace;
    void* pipe;
    Buffer buffers[buffer_limit];
    uint16_t events[event_kinds][event_count];  // SetFlag calls that no WaitFlag has taken.

    uint32_t flags[flag_count];    // Cross-core signals that have arrived.
    uint32_t sent[3][flag_count];  // By mode: signals that wait for the rest of their group.
    const char* waiting_in;        // The API in which the core is blocked, or null.
    uint32_t waiting_for;
};

inline thread_local Core* current_core = nullptr;

inline Core& core() { return *current_core; }

// On the device, an operation that belongs to the other kind of core is skipped.
inline bool has_unit_unless(Kind other) {
    Core& self = core();
    if (self.kind == other) {
        self.launch->missed_a_unit = true;
        return false;
    }
    self.launch->used_a_unit = true;
    return true;
}
inline bool has_vector_unit() { return has_unit_unless(Kind::cube); }
inline bool has_cube_unit() { return has_unit_unless(Kind::vec); }

// Keeps the first failure of a launch, and says on which core it was.
__attribute__((cold)) inline void record_failure(const Core& at, const char* api, const char* problem) {
    Launch& launch = *at.launch;
    if (launch.failed) return;
    launch.failed = true;
    const char* name = at.kind == Kind::both   ? "core"
                       : at.kind == Kind::cube ? "cube core"
                       : at.sub_block == 0     ? "vector core 0"
                                               : "vector core 1";
    __builtin_snprintf(launch.error, sizeof launch.error, "%s of block %u: %.40s: %.300s", name, at.block, api,
                       problem);
}

[[noreturn]] __attribute__((cold, format(printf, 2, 3))) inline void fail(const char* api, const char* format, ...) {
    char problem[300];
    va_list values;
    va_start(values, format);
    __builtin_vsnprintf(problem, sizeof problem, format, values);
    va_end(values);
    record_failure(core(), api, problem);
    core().launch->abandon(core());
    __builtin_unreachable();
}

inline void check_range(const char* api, const char* name, int64_t value, int64_t low, int64_t high) {
    if (value < low || value > high) fail(api, "%s is %ld; it must be from %ld to %ld", name, value, low, high);
}

inline void check_supported(const char* api, bool supported, const char* what) {
    if (!supported) fail(api, "%s is outside the CPU subset", what);
}

// Counts memory traffic rather than time, so that cores take turns at the same points in every run.
inline void spend(uint64_t bytes) {
    Core& self = core();
    self.slice.work += bytes + 64;
    if (self.slice.work > slice_bytes) self.launch->pause(self);
}

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace scons_ascend
