// What the generated launchers share.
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
constexpr size_t dump_bytes = 75 << 20;
// Toolkits call it ACL_RT_BINARY_LOAD_OPT_MAGIC or ACL_RT_BINARY_LOAD_OPT_LAZY_MAGIC.
constexpr int magic_load_option = 2;

// An image on one device. It stays loaded for the life of the process.
struct LoadedImage {
    LoadedImage* next;
    int32_t device;
    aclrtBinHandle binary;
    // A handle for each function of the kernel. It is null until the function is first used.
    aclrtFuncHandle* functions;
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
    size_t function_count;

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
        LoadedImage* loaded = image_on(device);
        if (loaded->functions[index] == nullptr) {
            aclrtFuncHandle found = nullptr;
            const aclError status =
                aclrtBinaryGetFunction(loaded->binary, function_names[index], &found);
            if (status != ACL_SUCCESS) {
                return status;
            }
            loaded->functions[index] = found;
        }
        *function = loaded->functions[index];
        return ACL_SUCCESS;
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
        // One block of memory holds the record, and the function handles right after it.
        const size_t bytes = sizeof(LoadedImage) + function_count * sizeof(aclrtFuncHandle);
        auto* loaded = static_cast<LoadedImage*>(calloc(1, bytes));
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
        loaded->functions = reinterpret_cast<aclrtFuncHandle*>(loaded + 1);
        loaded->next = loaded_images;
        loaded_images = loaded;
        return ACL_SUCCESS;
    }
};

// One call of a launcher. Its methods fill the buffer of arguments, and `run` starts the kernel.
// After a failure the later methods make no new ACL call, and `run` returns the first error code.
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

    // Passes the FFTS address, which cores need to wait for each other.
    void supply_ffts(size_t offset) {
        put_address(offset, ffts_address());
    }

    // Passes device memory that holds the FFTS address.
    void supply_ffts_pointer(size_t offset) {
        void* address = ffts_address();
        void* buffer = allocate(sizeof address);
        if (has_failed()) {
            return;
        }
        put_address(offset, buffer);
        status = aclrtMemcpy(buffer, sizeof address, &address, sizeof address,
                             ACL_MEMCPY_HOST_TO_DEVICE);
    }

    // Passes cleared device memory for what the kernel prints.
    void supply_dump(size_t offset) {
        void* buffer = allocate(dump_bytes);
        if (has_failed()) {
            return;
        }
        put_address(offset, buffer);
        status = aclrtMemset(buffer, dump_bytes, 0, dump_bytes);
    }

    uint32_t run(uint32_t blocks) {
        if (!has_failed()) {
            status = aclrtLaunchKernelWithHostArgs(function, blocks, stream, nullptr, arguments,
                                                   arguments_size, nullptr, 0);
        }
        // Device memory would not survive a reset of the device, so it is not kept for later.
        // A launch that has some waits for the kernel, and then frees it.
        if (!has_failed() && buffer_count > 0) {
            status = aclrtSynchronizeStream(stream);
        }
        free_buffers();
        return static_cast<uint32_t>(status);
    }

private:
    Kernel& kernel;
    aclrtStream stream;
    unsigned char* arguments;
    size_t arguments_size;
    aclrtFuncHandle function = nullptr;
    aclError status;
    // The device memory of this launch: at most the FFTS address and the dump.
    void* buffers[2] = {};
    size_t buffer_count = 0;

    bool has_failed() const {
        return status != ACL_SUCCESS;
    }

    void put_address(size_t offset, void* address) {
        memcpy(arguments + offset, &address, sizeof address);
    }

    void* ffts_address() {
        void* address = nullptr;
        if (!has_failed()) {
            status = aclrtGetHardwareSyncAddr(&address);
        }
        return address;
    }

    void* allocate(size_t bytes) {
        if (has_failed()) {
            return nullptr;
        }
        void* buffer = nullptr;
        status = aclrtMalloc(&buffer, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
        if (has_failed()) {
            return nullptr;
        }
        buffers[buffer_count] = buffer;
        ++buffer_count;
        return buffer;
    }

    void free_buffers() {
        while (buffer_count > 0) {
            --buffer_count;
            const aclError free_status = aclrtFree(buffers[buffer_count]);
            if (!has_failed()) {
                status = free_status;
            }
        }
    }
};

inline uint32_t unknown_key(const Kernel& kernel, uint64_t key, const char* keys) {
    fprintf(stderr, "ascend: error: the kernel '%s' has no tiling key %llu; it was built for %s\n",
            kernel.name, static_cast<unsigned long long>(key), keys);
    return ACL_ERROR_INVALID_PARAM;
}

}  // namespace
