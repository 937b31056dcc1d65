// What a launcher hands to an image. Images and launchers of different releases meet here, so the layout is fixed.
#pragma once

#include <stddef.h>
#include <stdint.h>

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

namespace scons_ascend::machine {

// The room that a launcher should have for the message of a failure.
constexpr size_t message_room = 16384;

// Runs a job to its end. Returns 0, or 1 with a message in `error`.
int run_job(const scons_ascend_job* job, char* error, size_t error_size);

}  // namespace scons_ascend::machine
