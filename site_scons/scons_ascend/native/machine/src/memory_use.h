// How much of each on-chip memory a launch has used, for the build's report.
#pragma once

#include "scons_ascend/machine/core.h"

namespace scons_ascend::machine {

class MemoryUse {
public:
    // `end` is the address after the last byte that an intrinsic touches.
    void note(Memory memory, uint64_t end, uint64_t capacity) {
        Level& level = levels_[static_cast<int>(memory)];
        if (end > level.end) level = {end, capacity};
    }

    // Adds a line for each memory that was used to the file that SCONS_ASCEND_MEMORY_LOG names, if it names one.
    // formats/memory_log.py reads it.
    void log() const;

private:
    struct Level {
        uint64_t end = 0;
        uint64_t capacity = 0;
    };
    Level levels_[memory_count];
};

}  // namespace scons_ascend::machine
