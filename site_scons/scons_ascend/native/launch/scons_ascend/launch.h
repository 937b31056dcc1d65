// What all generated launchers share. The other headers of this folder have what only some need.
// It uses public ACL calls only, and no C++ library, so either C++ ABI will do.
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
// Toolkits call it ACL_RT_BINARY_LOAD_OPT_MAGIC or ACL_RT_BINARY_LOAD_OPT_LAZY_MAGIC.
constexpr int magic_load_option = 2;

// An image on one device. It stays loaded for the life of the process.
struct LoadedImage {
    LoadedImage* next;
    int32_t device;
    aclrtBinHandle binary;
};

struct Kernel {
    // The generated file gives these values, in this order.
    const char* name;
    const char* soc;
    const char* const* runs_on;  // The list ends with null.
    const char* image;
    size_t image_size;
    uint32_t magic;
    const char* const* function_names;

    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    // A linked list, with an item for each device that has the image.
    LoadedImage* loaded_images = nullptr;

    // Finds a function on the calling thread's device.
    // Nothing is kept of a failure, so the next call tries again.
    aclError find(size_t index, aclrtFuncHandle* function) {
        int32_t device = 0;
        aclError status = aclrtGetDevice(&device);
        if (status != ACL_SUCCESS) {
            return status;
        }
        pthread_mutex_lock(&mutex);
        status = find_on_device(device, index, function);
        pthread_mutex_unlock(&mutex);
        return status;
    }

private:
    aclError find_on_device(int32_t device, size_t index, aclrtFuncHandle* function) {
        if (image_on(device) == nullptr) {
            const aclError status = load(device);
            if (status != ACL_SUCCESS) {
                return status;
            }
        }
        // The handle is not kept: after a reset of the device, only a lookup puts the image back.
        return aclrtBinaryGetFunction(image_on(device)->binary, function_names[index], function);
    }

    LoadedImage* image_on(int32_t device) const {
        for (LoadedImage* loaded = loaded_images; loaded != nullptr; loaded = loaded->next) {
            if (loaded->device == device) {
                return loaded;
            }
        }
        return nullptr;
    }

    bool can_run_on(const char* chip) const {
        for (const char* const* known = runs_on; *known != nullptr; ++known) {
            if (strcasecmp(*known, chip) == 0) {
                return true;
            }
        }
        return false;
    }

    void report_wrong_chip(int32_t device, const char* chip) const {
        fprintf(stderr, "ascend: error: the kernel '%s' was built for %s, but device %d is %s\n",
                name, soc, int(device), chip);
    }

    aclError check_chip(int32_t device) const {
        const char* chip = aclrtGetSocName();
        if (chip == nullptr) {
            report_wrong_chip(device, "a chip that ACL cannot name");
            return wrong_soc;
        }
        if (!can_run_on(chip)) {
            report_wrong_chip(device, chip);
            fprintf(stderr, "  Build it with soc=%s.\n", chip);
            return wrong_soc;
        }
        return ACL_SUCCESS;
    }

    // Loads the image onto the current device, and adds it to the list.
    aclError load(int32_t device) {
        aclError status = check_chip(device);
        if (status != ACL_SUCCESS) {
            return status;
        }
        auto* loaded = static_cast<LoadedImage*>(calloc(1, sizeof(LoadedImage)));
        if (loaded == nullptr) {
            return ACL_ERROR_BAD_ALLOC;
        }
        aclrtBinaryLoadOption option = {};
        option.type = static_cast<aclrtBinaryLoadOptionType>(magic_load_option);
        option.value.magic = magic;
        aclrtBinaryLoadOptions options = {&option, 1};
        status = aclrtBinaryLoadFromData(image, image_size, &options, &loaded->binary);
        if (status != ACL_SUCCESS) {
            free(loaded);
            return status;
        }
        loaded->device = device;
        loaded->next = loaded_images;
        loaded_images = loaded;
        return ACL_SUCCESS;
    }
};

// One call of a launcher. Its methods fill the buffer of arguments, and `start` starts the kernel.
// After a failure no new work is begun, and `result` is the first error code.
class Launch {
public:
    Launch(Kernel& kernel_, size_t index, aclrtStream stream_, unsigned char* arguments_,
           size_t arguments_size_)
        : kernel(kernel_), stream(stream_), arguments(arguments_), arguments_size(arguments_size_) {
        status = kernel.find(index, &function);
    }

    // Copies one of the caller's arguments.
    void copy(size_t offset, const void* value, size_t bytes, const char* name) {
        if (has_failed()) {
            return;
        }
        if (value == nullptr) {
            fprintf(stderr, "ascend: error: the argument '%s' of the kernel '%s' is null\n", name,
                    kernel.name);
            status = ACL_ERROR_INVALID_PARAM;
            return;
        }
        memcpy(arguments + offset, value, bytes);
    }

    // Passes an address that the caller does not give.
    void supply(size_t offset, void* address) {
        memcpy(arguments + offset, &address, sizeof address);
    }

    void start(uint32_t blocks) {
        if (has_failed()) {
            return;
        }
        status = aclrtLaunchKernelWithHostArgs(function, blocks, stream, nullptr, arguments,
                                               arguments_size, nullptr, 0);
        has_started = !has_failed();
    }

    // Takes note of what an ACL call returned.
    void record(aclError call_status) {
        if (!has_failed()) {
            status = call_status;
        }
    }

    bool has_failed() const {
        return status != ACL_SUCCESS;
    }

    uint32_t result() const {
        return static_cast<uint32_t>(status);
    }

    Kernel& kernel;
    aclrtStream stream;
    bool has_started = false;

private:
    unsigned char* arguments;
    size_t arguments_size;
    aclrtFuncHandle function = nullptr;
    aclError status;
};

inline uint32_t unknown_key(const Kernel& kernel, uint64_t key, const char* keys) {
    fprintf(stderr, "ascend: error: the kernel '%s' has no tiling key %llu; it was built for %s\n",
            kernel.name, static_cast<unsigned long long>(key), keys);
    return ACL_ERROR_INVALID_PARAM;
}

}  // namespace
