// For the launchers of kernels whose cores wait for each other.
#pragma once

#include "scons_ascend/launch.h"

namespace {

// Returns the address through which the cores do so.
inline void* ffts_address(Launch& launch) {
    void* address = nullptr;
    if (!launch.has_failed()) {
        launch.record(aclrtGetHardwareSyncAddr(&address));
    }
    return address;
}

}  // namespace
