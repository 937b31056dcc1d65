// The first thing that a core's thread does.
#pragma once

#include "keywords.h"
#include "scons_ascend/machine/start.h"

namespace scons_ascend {

// It is static, since the options are each source's own.
[[maybe_unused]] static void become(void* running) {
    machine::start_core(running, machine::chosen_options);
    ::block_idx = machine::identity().block;
    ::block_num = machine::identity().blocks;
}

}  // namespace scons_ascend
