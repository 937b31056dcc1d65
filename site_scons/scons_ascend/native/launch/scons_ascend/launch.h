// What the generated launchers share. It uses public ACL calls only, and no C++ library, so either C++ ABI will do.
#pragma once

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "acl/acl_rt.h"

// Each generated file has its own copy, so libraries from different releases can share a process.
namespace {

constexpr aclError wrong_soc = 507008;  // ACL_ERROR_RT_SOC_VERSION
constexpr size_t dump_bytes = 75 << 20;

// An image on one device. It stays loaded for the life of the process.
struct Loaded {
    Loaded* next;
    int32_t device;
    aclrtBinHandle binary;
    aclrtFuncHandle* functions;  // Null until first used.
};

struct Kernel {
    const char* name;
    const char* soc;
    const char* const* runs_on;  // Ends with null.
    const char* image;
    size_t image_size;
    uint32_t magic;
    const char* const* functions;
    size_t function_count;

    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    Loaded* loaded = nullptr;

    // Finds a function on the calling thread's device. Nothing is kept of a failure, so the next call tries again.
    aclError find(size_t index, aclrtFuncHandle* function) {
        int32_t device = 0;
        aclError status = aclrtGetDevice(&device);
        if (status) return status;
        pthread_mutex_lock(&mutex);
        Loaded* here = loaded;
        while (here && here->device != device) here = here->next;
        if (!here && !(status = check_chip(device)) && !(status = load(device))) here = loaded;
        if (here && !(*function = here->functions[index])) {
            status = aclrtBinaryGetFunction(here->binary, functions[index], function);
            if (!status) here->functions[index] = *function;
        }
        pthread_mutex_unlock(&mutex);
        return status;
    }

    aclError check_chip(int32_t device) const {
        const char* chip = aclrtGetSocName();
        for (const char* const* each = runs_on; chip && *each; ++each) {
            if (strcasecmp(*each, chip) == 0) return ACL_SUCCESS;
        }
        fprintf(stderr, "ascend: error: the kernel '%s' was built for %s, but device %d is %s\n", name, soc,
                int(device), chip ? chip : "a chip that ACL cannot name");
        if (chip) fprintf(stderr, "  Build it with soc=%s.\n", chip);
        return wrong_soc;
    }

    aclError load(int32_t device) {
        auto* fresh = static_cast<Loaded*>(calloc(1, sizeof(Loaded) + function_count * sizeof(aclrtFuncHandle)));
        if (!fresh) return ACL_ERROR_BAD_ALLOC;
        aclrtBinaryLoadOption option = {};
        option.type = static_cast<aclrtBinaryLoadOptionType>(2);  // ACL_RT_BINARY_LOAD_OPT_MAGIC, or _LAZY_MAGIC
        option.value.magic = magic;
        aclrtBinaryLoadOptions options = {&option, 1};
        if (const aclError status = aclrtBinaryLoadFromData(image, image_size, &options, &fresh->binary)) {
            free(fresh);
            return status;
        }
        fresh->next = loaded;
        fresh->device = device;
        fresh->functions = reinterpret_cast<aclrtFuncHandle*>(fresh + 1);
        loaded = fresh;
        return ACL_SUCCESS;
    }
};

// One call of a launcher. After a failure the later steps do nothing, and `run` returns the first code.
class Launch {
public:
    Launch(Kernel& kernel_, size_t index, aclrtStream stream_, unsigned char* arguments_, size_t size_)
        : kernel(kernel_), stream(stream_), arguments(arguments_), size(size_) {
        status = kernel.find(index, &function);
    }

    void copy(size_t offset, const void* value, size_t bytes, const char* name) {
        if (value) {
            memcpy(arguments + offset, value, bytes);
        } else if (!status) {
            fprintf(stderr, "ascend: error: the argument '%s' of the kernel '%s' is null\n", name, kernel.name);
            status = ACL_ERROR_INVALID_PARAM;
        }
    }

    void supply_ffts(size_t offset) { put(offset, ffts()); }

    void supply_ffts_pointer(size_t offset) {
        void* address = ffts();
        void* cell = allocate(offset, sizeof address);
        if (!status) status = aclrtMemcpy(cell, sizeof address, &address, sizeof address, ACL_MEMCPY_HOST_TO_DEVICE);
    }

    void supply_dump(size_t offset) {
        void* buffer = allocate(offset, dump_bytes);
        if (!status) status = aclrtMemset(buffer, dump_bytes, 0, dump_bytes);
    }

    // Device memory would not survive a reset of the device, so a launch that needs some waits, and frees it.
    uint32_t run(uint32_t blocks) {
        if (!status) {
            status = aclrtLaunchKernelWithHostArgs(function, blocks, stream, nullptr, arguments, size, nullptr, 0);
        }
        if (!status && held_count) status = aclrtSynchronizeStream(stream);
        while (held_count) {
            const aclError freed = aclrtFree(held[--held_count]);
            if (!status) status = freed;
        }
        return static_cast<uint32_t>(status);
    }

private:
    Kernel& kernel;
    aclrtStream stream;
    unsigned char* arguments;
    size_t size;
    aclrtFuncHandle function = nullptr;
    aclError status;
    void* held[2] = {};
    size_t held_count = 0;

    void put(size_t offset, void* address) { memcpy(arguments + offset, &address, sizeof address); }

    void* ffts() {
        void* address = nullptr;
        if (!status) status = aclrtGetHardwareSyncAddr(&address);
        return address;
    }

    void* allocate(size_t offset, size_t bytes) {
        void* address = nullptr;
        if (!status) status = aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
        if (!status) put(offset, held[held_count++] = address);
        return address;
    }
};

inline uint32_t unknown_key(const Kernel& kernel, uint64_t key, const char* keys) {
    fprintf(stderr, "ascend: error: the kernel '%s' has no tiling key %llu; it was built for %s\n", kernel.name,
            static_cast<unsigned long long>(key), keys);
    return ACL_ERROR_INVALID_PARAM;
}

}  // namespace
