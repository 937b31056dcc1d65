#include "memory_use.h"

#include <stdio.h>
#include <stdlib.h>

namespace scons_ascend::machine {

void MemoryUse::log() const {
    const char* path = getenv("SCONS_ASCEND_MEMORY_LOG");
    if (!path) return;
    // The lines go out in one write, so those of launches in other processes do not get between them.
    FILE* file = fopen(path, "a");
    if (!file) return;
    for (uint32_t index = 0; index < memory_count; ++index) {
        const Level& level = levels_[index];
        if (level.end) fprintf(file, "%s %lu %lu\n", name_of(static_cast<Memory>(index)), level.end, level.capacity);
    }
    fclose(file);
}

}  // namespace scons_ascend::machine
