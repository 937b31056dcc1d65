// What a write to global memory does while an atomic mode is set.
#pragma once

#include <stdint.h>

namespace scons_ascend::machine {

bool is_atomic();

// Combines a row with what is in global memory, by the core's atomic type and operation.
void update_atomically(const char* api, uint8_t* global, const uint8_t* row, uint64_t length);

}  // namespace scons_ascend::machine
