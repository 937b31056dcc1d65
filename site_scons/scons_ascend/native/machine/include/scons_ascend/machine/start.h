// Hands the build's choices to the machine. The macros come from the toolchain file and the settings.
#pragma once

#include "core.h"

#ifndef SCONS_ASCEND_HAZARDS
#define SCONS_ASCEND_HAZARDS warn
#endif
#ifndef SCONS_ASCEND_AUTO_SYNC
#define SCONS_ASCEND_AUTO_SYNC 0
#endif
#ifndef SCONS_ASCEND_PADDED_READS
#define SCONS_ASCEND_PADDED_READS 0
#endif
#ifndef SCONS_ASCEND_CROSS_CORE_FLAGS
#define SCONS_ASCEND_CROSS_CORE_FLAGS 1
#endif

namespace scons_ascend::machine {

// Each source has its own copy, since each may have its own settings.
static constexpr Options chosen_options = {
    {0, SCONS_ASCEND_UB_BYTES, SCONS_ASCEND_L1_BYTES, SCONS_ASCEND_L0A_BYTES, SCONS_ASCEND_L0B_BYTES,
     SCONS_ASCEND_L0C_BYTES, SCONS_ASCEND_BT_BYTES, SCONS_ASCEND_FB_BYTES},
    SCONS_ASCEND_CUBE_CORES,
    SCONS_ASCEND_VECTOR_CORES,
    Hazards::SCONS_ASCEND_HAZARDS,
    SCONS_ASCEND_AUTO_SYNC,
    SCONS_ASCEND_PADDED_READS,
    SCONS_ASCEND_CROSS_CORE_FLAGS,
};

}  // namespace scons_ascend::machine
