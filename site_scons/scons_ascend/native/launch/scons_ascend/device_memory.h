// For the launchers that pass device memory of their own.
// Such memory would not survive a reset of the device, so each launch allocates it, waits, and frees it.
#pragma once

#include "scons_ascend/launch.h"

namespace {

// Returns null if the launch has failed.
inline void* allocate(Launch& launch, size_t bytes) {
    void* memory = nullptr;
    if (!launch.has_failed()) {
        launch.record(aclrtMalloc(&memory, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    }
    return launch.has_failed() ? nullptr : memory;
}

inline void* cleared_memory(Launch& launch, size_t bytes) {
    void* memory = allocate(launch, bytes);
    if (memory != nullptr) {
        launch.record(aclrtMemset(memory, bytes, 0, bytes));
    }
    return memory;
}

inline void* memory_holding(Launch& launch, void* address) {
    void* memory = allocate(launch, sizeof address);
    if (memory != nullptr) {
        launch.record(aclrtMemcpy(memory, sizeof address, &address, sizeof address,
                                  ACL_MEMCPY_HOST_TO_DEVICE));
    }
    return memory;
}

inline void wait_for_kernel(Launch& launch) {
    if (launch.has_started) {
        launch.record(aclrtSynchronizeStream(launch.stream));
    }
}

inline void release(Launch& launch, void* memory) {
    if (memory != nullptr) {
        launch.record(aclrtFree(memory));
    }
}

}  // namespace
