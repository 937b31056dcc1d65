// Whether an operand lies where it may. These stop the launch if it does not.
#pragma once

#include "state.h"

namespace scons_ascend::machine {

void check_local_bounds(const char* name, const char* role, Memory memory, uint64_t offset, uint64_t extent,
                        uint32_t alignment);

// The last `spare` bytes may lie beyond the tensor and its array.
void check_global_bounds(const char* name, const char* role, uint64_t address, uint64_t extent, uint64_t spare);

}  // namespace scons_ascend::machine
