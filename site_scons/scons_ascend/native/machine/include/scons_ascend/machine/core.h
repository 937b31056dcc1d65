// What code that runs on a simulated core can ask of the machine, apart from its instructions.
#pragma once

#include "job.h"

namespace scons_ascend::machine {

// Numbered like the kinds of core in Ascend C.
enum class Kind : int32_t { both, cube, vec };

// BT is the bias table, and FB the buffer of Fixpipe's parameters.
enum class Memory : uint8_t { GM, UB, L1, L0A, L0B, L0C, BT, FB };
constexpr uint32_t memory_count = 8;

// Local memory is moved and computed on in blocks of this size.
constexpr uint32_t block_bytes = 32;

enum class Hazards : uint8_t { off, warn, error };

// What the build has chosen for the code of a core. start.h fills it in.
struct Options {
    uint32_t capacity[memory_count];  // In bytes, by Memory.
    uint32_t cube_cores;
    uint32_t vector_cores;
    Hazards hazards;
    bool auto_sync;
    bool padded_reads;
    bool has_cross_core_flags;
};

struct Identity {
    Kind kind;
    uint32_t block;
    uint32_t blocks;
    uint32_t sub_block;
    uint32_t sub_blocks;
};

// The first call of a core's thread. `running` is what the job's function was given.
void start_core(void* running, const Options& options);

const Identity& identity();
const Options& options();
const scons_ascend_job& job();

// The device skips an operation that belongs to the other kind of core. A launch that skips all gets a warning.
bool has_vector_unit();
bool has_cube_unit();

// Failures and hazards. Each is reported with the core and the line of the user's code.

// Stops the launch, whatever the setting `hazards` is.
[[noreturn]] __attribute__((cold, format(printf, 2, 3))) void fail(const char* api, const char* format, ...);

// Stops the launch for an intrinsic, or a mode of one, that the model lacks.
[[noreturn]] __attribute__((cold)) void missing(const char* name);

// Reports a use that the manuals leave undefined, as `hazards` says. The kernel goes on.
__attribute__((cold, format(printf, 2, 3))) void undefined_use(const char* api, const char* format, ...);

void check_range(const char* api, const char* name, int64_t value, int64_t low, int64_t high);

// The memory that an operand must stay within.
struct Allocation {
    static constexpr uint64_t unsized = ~uint64_t(0);

    const char* role;  // Such as "dst".
    Memory memory;
    uint64_t start;  // An offset in local memory, or an address in global memory.
    uint64_t size;   // Only one in global memory may be unsized.
};

// A call of a function that is made of intrinsics. While it lives, reports name that function, and the intrinsics
// fail the launch if an operand leaves the allocation that was given for its role.
class ApiCall {
public:
    explicit ApiCall(const char* api);
    ApiCall(const ApiCall&) = delete;
    ~ApiCall();

    void limit(const Allocation& allocation);

    // The allocation for a role. If there is just one in a memory, it serves any role there.
    const Allocation* allocation_for(const char* role, Memory memory) const;

    const char* const name;

private:
    static constexpr uint32_t most_operands = 4;

    const ApiCall* outer_;
    Allocation allocations_[most_operands];
    uint32_t count_ = 0;
};

// Memory. An intrinsic takes a local address as an offset in its memory, or as a pointer that local_pointer gave.

const char* name_of(Memory memory);

// Where a byte of this core's memory is on the host. The pointer's low 32 bits are the offset.
uint8_t* local_pointer(Memory memory, uint64_t offset);

// Tells the machine of an allocation, which replaces those that it overlaps. An operand that begins in an allocation
// and ends beyond it is a hazard.
void add_buffer(Memory memory, uint64_t offset, uint64_t size);

// Call these before the scalar unit reads or writes UB or global memory. They return the host's address of the bytes.
const void* scalar_read(const char* api, const void* address, uint64_t bytes);
void* scalar_write(const char* api, void* address, uint64_t bytes);

// The same for a reference, through which the kernel may read or write.
void* scalar_reference(const char* api, void* address, uint64_t bytes);

// The same for a dump, which only checks the bounds.
const void* scalar_view(const char* api, const void* address, uint64_t bytes);
const void* view_of(const char* api, Memory memory, const void* address, uint64_t bytes);

// These bracket code in which cores signal through global memory. Its reads order cores, and are no races.
void begin_signalling();
void end_signalling();

// The same for the life of an object.
struct Signalling {
    Signalling() { begin_signalling(); }
    ~Signalling() { end_signalling(); }
    Signalling(const Signalling&) = delete;
    Signalling& operator=(const Signalling&) = delete;
};

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace scons_ascend::machine
