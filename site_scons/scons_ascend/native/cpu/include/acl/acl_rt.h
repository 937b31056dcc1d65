// The run-time calls of the ACL subset. There is one device, which is always current, and every call has finished its
// work when it returns.
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../scons_ascend/process.h"
#include "acl_base.h"

#define ACL_EVENT_SYNC 0x00000001U
#define ACL_EVENT_TIME_LINE 0x00000008U
#define ACL_RT_BINARY_MAGIC_ELF_AICORE 0x43554245U
#define ACL_RT_BINARY_MAGIC_ELF_VECTOR_CORE 0x41415246U
#define ACL_RT_BINARY_MAGIC_ELF_CUBE_CORE 0x41494343U

typedef enum aclrtRunMode { ACL_DEVICE, ACL_HOST } aclrtRunMode;
typedef enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
} aclrtMemMallocPolicy;
typedef enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT,
} aclrtMemcpyKind;
typedef enum aclrtBinaryLoadOptionType {
    ACL_RT_BINARY_LOAD_OPT_LAZY_LOAD = 1,
    ACL_RT_BINARY_LOAD_OPT_MAGIC = 2,
    ACL_RT_BINARY_LOAD_OPT_LAZY_MAGIC = 2,
} aclrtBinaryLoadOptionType;
typedef struct aclrtBinaryLoadOption {
    aclrtBinaryLoadOptionType type;
    union {
        uint32_t isLazyLoad, magic, rsv[4];
    } value;
} aclrtBinaryLoadOption;
typedef struct aclrtBinaryLoadOptions {
    aclrtBinaryLoadOption* options;
    size_t numOpt;
} aclrtBinaryLoadOptions;
typedef struct aclrtLaunchKernelCfg aclrtLaunchKernelCfg;
typedef struct aclrtPlaceHolderInfo aclrtPlaceHolderInfo;

#pragma GCC visibility push(hidden)
namespace scons_ascend {

inline aclError refuse(const char* call, const char* problem) {
    return report(ACL_ERROR_INVALID_PARAM, "%s: %s", call, problem);
}

template <class T, class Value>
aclError give(const char* call, T* result, Value value) {
    if (!result) return refuse(call, "the place for the result is null");
    *result = value;
    return ACL_SUCCESS;
}

inline aclError check_device(const char* call, int32_t device) {
    if (device == 0) return ACL_SUCCESS;
    return report(ACL_ERROR_RT_INVALID_DEVICEID, "%s: the CPU is device 0, not %d", call, device);
}

// As on a device, memory is aligned to 512 bytes and does not start as zeros.
inline aclError allocate(const char* call, void** address, size_t size) {
    if (!address || !size) return refuse(call, size ? "the place for the result is null" : "the size is 0");
    if (posix_memalign(address, 512, size)) return report(ACL_ERROR_BAD_ALLOC, "%s: no room for %zu bytes", call, size);
    memset(*address, 0xff, size);
    return ACL_SUCCESS;
}

// Memory that did not come from aclrtMalloc passes.
inline aclError check_access(const char* call, const void* address, size_t size) {
    if (!address) return refuse(call, "an address is null");
    Locked state;
    for (const scons_ascend_range& range : state->memory) {
        const size_t at = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(range.base);
        if (at >= range.size || size <= range.size - at) continue;
        return report(ACL_ERROR_INVALID_PARAM, "%s: bytes %zu to %zu of an allocation that has %zu", call, at,
                      at + size, size_t(range.size));
    }
    return ACL_SUCCESS;
}

// What a function handle points at.
struct Function {
    Function* next;
    char* name;
    Launcher launcher;
    scons_ascend_job job;
};

// What a binary handle points at.
struct Binary {
    void* library;
    int file;
    Launcher launcher;
    Function* functions;

    template <class Pointer>
    Pointer find(const char* prefix, const char* name, const char* suffix) const {
        char symbol[1100];
        snprintf(symbol, sizeof symbol, "scons_ascend_%s%s%s", prefix, name, suffix);
        return reinterpret_cast<Pointer>(dlsym(library, symbol));
    }
};

}  // namespace scons_ascend
#pragma GCC visibility pop

// Set-up

SCONS_ASCEND_ACL aclError aclInit(const char*) {
    scons_ascend::Locked state;
    if (state->initialised) return ACL_ERROR_REPEAT_INITIALIZE;
    state->initialised = true;
    return ACL_SUCCESS;
}

SCONS_ASCEND_ACL aclError aclFinalize() {
    scons_ascend::Locked()->initialised = false;
    return ACL_SUCCESS;
}

SCONS_ASCEND_ACL const char* aclGetRecentErrMsg() {
    return static_cast<const char*>(pthread_getspecific(scons_ascend::process().message));
}

SCONS_ASCEND_ACL aclError aclrtGetDeviceCount(uint32_t* count) { return scons_ascend::give(__func__, count, 1u); }
SCONS_ASCEND_ACL aclError aclrtGetDevice(int32_t* device) { return scons_ascend::give(__func__, device, 0); }
SCONS_ASCEND_ACL aclError aclrtSetDevice(int32_t device) { return scons_ascend::check_device(__func__, device); }
SCONS_ASCEND_ACL aclError aclrtResetDevice(int32_t device) { return scons_ascend::check_device(__func__, device); }
SCONS_ASCEND_ACL aclError aclrtGetRunMode(aclrtRunMode* mode) { return scons_ascend::give(__func__, mode, ACL_HOST); }

// Nothing tells contexts apart here, so all are one.
SCONS_ASCEND_ACL aclError aclrtGetCurrentContext(aclrtContext* context) {
    return scons_ascend::give(__func__, context, &scons_ascend::process());
}

SCONS_ASCEND_ACL aclError aclrtCreateContext(aclrtContext* context, int32_t device) {
    return device ? scons_ascend::check_device(__func__, device) : aclrtGetCurrentContext(context);
}

SCONS_ASCEND_ACL aclError aclrtSetCurrentContext(aclrtContext context) {
    return context == &scons_ascend::process() ? ACL_SUCCESS : scons_ascend::refuse(__func__, "that is no context");
}

SCONS_ASCEND_ACL aclError aclrtDestroyContext(aclrtContext context) {
    return context == &scons_ascend::process() ? ACL_SUCCESS : scons_ascend::refuse(__func__, "that is no context");
}

// Streams and events

SCONS_ASCEND_ACL aclError aclrtCreateStream(aclrtStream* stream) { return scons_ascend::allocate(__func__, stream, 1); }

SCONS_ASCEND_ACL aclError aclrtSynchronizeStream(aclrtStream stream) {
    scons_ascend::Locked state;
    for (void*& failed : state->failed_streams) {
        if (failed != stream) continue;
        state->failed_streams.remove(&failed);
        return ACL_ERROR_RT_AICORE_EXCEPTION;
    }
    return ACL_SUCCESS;
}

SCONS_ASCEND_ACL aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) {
    return aclrtSynchronizeStream(stream);
}

SCONS_ASCEND_ACL aclError aclrtSynchronizeDevice() {
    scons_ascend::Locked state;
    const bool failed = state->failed_streams.count;
    state->failed_streams.count = 0;
    return failed ? ACL_ERROR_RT_AICORE_EXCEPTION : ACL_SUCCESS;
}

SCONS_ASCEND_ACL aclError aclrtDestroyStream(aclrtStream stream) {
    if (!stream) return scons_ascend::refuse(__func__, "the stream is null");
    const aclError status = aclrtSynchronizeStream(stream);
    free(stream);
    return status;
}

// An event is the time at which it was recorded.
SCONS_ASCEND_ACL aclError aclrtCreateEvent(aclrtEvent* event) {
    return scons_ascend::allocate(__func__, event, sizeof(timespec));
}

SCONS_ASCEND_ACL aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) { return aclrtCreateEvent(event); }

SCONS_ASCEND_ACL aclError aclrtSynchronizeEvent(aclrtEvent event) {
    return event ? ACL_SUCCESS : scons_ascend::refuse(__func__, "the event is null");
}

SCONS_ASCEND_ACL aclError aclrtStreamWaitEvent(aclrtStream, aclrtEvent event) { return aclrtSynchronizeEvent(event); }

SCONS_ASCEND_ACL aclError aclrtRecordEvent(aclrtEvent event, aclrtStream) {
    if (event) clock_gettime(CLOCK_MONOTONIC, static_cast<timespec*>(event));
    return aclrtSynchronizeEvent(event);
}

SCONS_ASCEND_ACL aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
    const timespec *from = static_cast<timespec*>(start), *to = static_cast<timespec*>(end);
    if (!from || !to || from->tv_sec < 0 || to->tv_sec < 0) return scons_ascend::refuse(__func__, "record both events");
    const double elapsed = double(to->tv_sec - from->tv_sec) * 1e3 + double(to->tv_nsec - from->tv_nsec) / 1e6;
    return scons_ascend::give(__func__, ms, float(elapsed));
}

SCONS_ASCEND_ACL aclError aclrtDestroyEvent(aclrtEvent event) {
    const aclError status = aclrtSynchronizeEvent(event);
    free(event);
    return status;
}

// Memory

SCONS_ASCEND_ACL aclError aclrtMalloc(void** address, size_t size, aclrtMemMallocPolicy) {
    if (const aclError status = scons_ascend::allocate(__func__, address, size)) return status;
    if (scons_ascend::Locked()->memory.add({*address, size})) return ACL_SUCCESS;
    free(*address);
    return ACL_ERROR_BAD_ALLOC;
}

SCONS_ASCEND_ACL aclError aclrtFree(void* address) {
    scons_ascend::Locked state;
    for (scons_ascend_range& range : state->memory) {
        if (range.base != address) continue;
        state->memory.remove(&range);
        free(address);
        return ACL_SUCCESS;
    }
    return scons_ascend::refuse(__func__, "the address is not from aclrtMalloc, or has been freed");
}

SCONS_ASCEND_ACL aclError aclrtMallocHost(void** address, size_t size) {
    return scons_ascend::allocate(__func__, address, size);
}

SCONS_ASCEND_ACL aclError aclrtFreeHost(void* address) {
    if (!address) return scons_ascend::refuse(__func__, "the address is null");
    free(address);
    return ACL_SUCCESS;
}

SCONS_ASCEND_ACL aclError aclrtMemcpy(void* target, size_t room, const void* source, size_t size, aclrtMemcpyKind) {
    if (size > room) return scons_ascend::refuse(__func__, "the count is larger than the room given for it");
    if (!size) return ACL_SUCCESS;
    if (const aclError status = scons_ascend::check_access(__func__, target, size)) return status;
    if (const aclError status = scons_ascend::check_access(__func__, source, size)) return status;
    memmove(target, source, size);
    return ACL_SUCCESS;
}

SCONS_ASCEND_ACL aclError aclrtMemset(void* target, size_t room, int32_t value, size_t size) {
    if (size > room) return scons_ascend::refuse(__func__, "the count is larger than the room given for it");
    if (!size) return ACL_SUCCESS;
    if (const aclError status = scons_ascend::check_access(__func__, target, size)) return status;
    memset(target, value, size);
    return ACL_SUCCESS;
}

SCONS_ASCEND_ACL aclError aclrtMemcpyAsync(void* target, size_t room, const void* source, size_t size,
                                           aclrtMemcpyKind kind, aclrtStream) {
    return aclrtMemcpy(target, room, source, size, kind);
}

SCONS_ASCEND_ACL aclError aclrtMemsetAsync(void* target, size_t room, int32_t value, size_t size, aclrtStream) {
    return aclrtMemset(target, room, value, size);
}

// Kernels. An image is the shared library that a kernel is built into on soc=host.

SCONS_ASCEND_ACL aclError aclrtGetHardwareSyncAddr(void** address) {
    return scons_ascend::give(__func__, address, nullptr);
}

SCONS_ASCEND_ACL aclError aclrtBinaryLoadFromData(const void* data, size_t size, const aclrtBinaryLoadOptions*,
                                                  aclrtBinHandle* handle) {
    if (!data || !handle) return scons_ascend::refuse(__func__, "an address is null");
    // The file stays open: the loader would take the next file with its number for this one.
    scons_ascend::Binary binary = {nullptr, memfd_create("ascend-kernel", MFD_CLOEXEC), nullptr, nullptr};
    // A debugger opens the same path, so it must not say "self".
    char process[32] = {}, path[64];
    const bool written = binary.file >= 0 && write(binary.file, data, size) == ssize_t(size) &&
                         readlink("/proc/self", process, sizeof process - 1) > 0;
    snprintf(path, sizeof path, "/proc/%s/fd/%d", process, binary.file);
    const char* problem = !written                                                  ? strerror(errno)
                          : !(binary.library = dlopen(path, RTLD_NOW | RTLD_LOCAL)) ? dlerror()
                                                                                    : "it holds no kernel";
    if (binary.library && (binary.launcher = binary.find<scons_ascend::Launcher>("launch", "", ""))) {
        *handle = new scons_ascend::Binary(binary);
        return ACL_SUCCESS;
    }
    scons_ascend::report(0, "%s: cannot load this as an image for soc=host: %s", __func__, problem);
    if (binary.file >= 0 && !binary.library) close(binary.file);
    return ACL_ERROR_INVALID_FILE;
}

SCONS_ASCEND_ACL aclError aclrtBinaryGetFunction(const aclrtBinHandle handle, const char* name,
                                                 aclrtFuncHandle* function) {
    if (!handle || !name || !function) return scons_ascend::refuse(__func__, "an argument is null");
    auto& binary = *static_cast<scons_ascend::Binary*>(handle);
    const uint32_t* cores = binary.find<const uint32_t*>("cores_", name, "");
    if (!cores) return scons_ascend::report(ACL_ERROR_RT_KERNEL_LOOKUP, "%s: the image has no '%s'", __func__, name);
    scons_ascend_job job = {};
    job.cube = job.vec = binary.find<decltype(job.cube)>("entry_", name, "");
    if (!job.cube) {
        job.cube = binary.find<decltype(job.cube)>("entry_", name, "_mix_aic");
        job.vec = binary.find<decltype(job.vec)>("entry_", name, "_mix_aiv");
    }
    job.cube_per_block = cores[0];
    job.vec_per_block = cores[1];
    scons_ascend::Locked state;
    scons_ascend::Function* known = binary.functions;
    while (known && strcmp(known->name, name) != 0) known = known->next;
    if (!known) binary.functions = new scons_ascend::Function{binary.functions, strdup(name), binary.launcher, job};
    *function = known ? known : binary.functions;
    return ACL_SUCCESS;
}

// The library stays loaded, and its file open, until the process ends.
SCONS_ASCEND_ACL aclError aclrtBinaryUnLoad(aclrtBinHandle handle) {
    if (!handle) return scons_ascend::refuse(__func__, "the handle is null");
    auto* binary = static_cast<scons_ascend::Binary*>(handle);
    while (scons_ascend::Function* function = binary->functions) {
        binary->functions = function->next;
        free(function->name);
        delete function;
    }
    delete binary;
    return ACL_SUCCESS;
}

SCONS_ASCEND_ACL aclError aclrtLaunchKernelWithHostArgs(aclrtFuncHandle handle, uint32_t blocks, aclrtStream stream,
                                                        aclrtLaunchKernelCfg*, void* arguments, size_t size,
                                                        aclrtPlaceHolderInfo*, size_t place_holder_count) {
    if (!handle || !arguments || !size) return scons_ascend::refuse(__func__, "the function or its arguments are null");
    if (blocks < 1 || blocks > 65535) return scons_ascend::refuse(__func__, "the block count must be from 1 to 65535");
    if (place_holder_count) return scons_ascend::refuse(__func__, "place holders are outside the CPU subset");
    const auto& function = *static_cast<scons_ascend::Function*>(handle);
    scons_ascend_job job = function.job;
    job.blocks = blocks;
    job.args = arguments;
    scons_ascend::run_on_stream(function.name, function.launcher, job, stream);
    return ACL_SUCCESS;
}
