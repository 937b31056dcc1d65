// What the subset takes from the machine model.
#pragma once

#include "scons_ascend/machine/core.h"

// For checks that are called from many places. Inlining them would only make compiling slow.
#define SCONS_ASCEND_OUTLINE __attribute__((noinline))

namespace scons_ascend {

using machine::ApiCall;
using machine::block_bytes;
using machine::check_range;
using machine::fail;
using machine::has_cube_unit;
using machine::has_vector_unit;
using machine::Kind;
using machine::Memory;
using machine::round_up;
using machine::undefined_use;

inline void check_supported(const char* api, bool supported, const char* what) {
    if (!supported) fail(api, "%s is outside the CPU subset", what);
}

}  // namespace scons_ascend
