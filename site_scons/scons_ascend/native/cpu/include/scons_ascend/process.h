// What the ACL subset keeps for a whole process: device memory, and the failures that a synchronise has yet to report.
//
// There is no library to hold it, and symbols cannot: a Python module is loaded privately, and may hide them. So each
// program or library has an ELF note that leads to its pointer, and the first that needs the state looks at the others.
#pragma once

#include <link.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "scons_ascend/machine/job.h"

// The note's name has the version of Process' layout. The value is the distance to the pointer.
__asm__(
    ".comm scons_ascend_process, 8, 8\n"
    ".hidden scons_ascend_process\n"
    ".pushsection .note.scons_ascend, \"a\", %note\n"
    ".balign 4\n"
    ".long 16, 4, 1\n"
    ".asciz \"scons-ascend v1\"\n"
    ".long scons_ascend_process - .\n"
    ".popsection\n");

extern "C" __attribute__((visibility("hidden"))) void* scons_ascend_process;

#pragma GCC visibility push(hidden)
namespace scons_ascend {

// Not std::vector, whose layout and allocator may differ between the libraries of a process.
template <class T>
struct List {
    T* items;
    size_t count;

    T* begin() const { return items; }
    T* end() const { return items + count; }
    void remove(T* item) { __builtin_memmove(item, item + 1, (items + --count - item) * sizeof(T)); }
    bool add(T item) {
        T* grown = static_cast<T*>(realloc(items, (count + 1) * sizeof(T)));
        if (grown) (items = grown)[count++] = item;
        return grown;
    }
};

struct Process {
    pthread_mutex_t mutex;
    pthread_key_t chevrons;  // The <<<>>> that the calling thread is in.
    pthread_key_t message;   // The calling thread's last failure.
    bool initialised;
    List<scons_ascend_range> memory;
    List<void*> failed_streams;
};

inline int find_process(dl_phdr_info* module, size_t, void* found) {
    static const char name[16] = "scons-ascend v1";
    for (int index = 0; index < module->dlpi_phnum; ++index) {
        const auto& segment = module->dlpi_phdr[index];
        const uintptr_t start = module->dlpi_addr + segment.p_vaddr, end = start + segment.p_memsz;
        for (uintptr_t at = start; segment.p_type == PT_NOTE && at + sizeof name + 4 <= end; at += 4) {
            if (__builtin_memcmp(reinterpret_cast<const void*>(at), name, sizeof name) != 0) continue;
            const uintptr_t pointer = at + sizeof name + *reinterpret_cast<const int32_t*>(at + sizeof name);
            *static_cast<void**>(found) = __atomic_load_n(reinterpret_cast<void**>(pointer), __ATOMIC_ACQUIRE);
            return *static_cast<void**>(found) != nullptr;
        }
    }
    return 0;
}

// This runs inside dl_iterate_phdr for the sake of its lock, which is one for the whole process.
inline int join_process(dl_phdr_info*, size_t, void*) {
    void* found = nullptr;
    if (!dl_iterate_phdr(find_process, &found)) {
        Process* fresh = static_cast<Process*>(found = calloc(1, sizeof(Process)));
        if (!fresh) abort();
        if (pthread_key_create(&fresh->chevrons, nullptr) || pthread_key_create(&fresh->message, free)) abort();
        pthread_mutex_init(&fresh->mutex, nullptr);
    }
    __atomic_store_n(&scons_ascend_process, found, __ATOMIC_RELEASE);
    return 1;
}

inline Process& process() {
    if (!__atomic_load_n(&scons_ascend_process, __ATOMIC_ACQUIRE)) dl_iterate_phdr(join_process, nullptr);
    return *static_cast<Process*>(__atomic_load_n(&scons_ascend_process, __ATOMIC_ACQUIRE));
}

// The process' state, locked for as long as this lives.
struct Locked {
    Locked() { pthread_mutex_lock(&process().mutex); }
    ~Locked() { pthread_mutex_unlock(&process().mutex); }
    Process* operator->() const { return &process(); }
};

// Prints a failure, since few programs check every call, and keeps it for aclGetRecentErrMsg. Returns `code`.
__attribute__((cold, format(printf, 2, 3))) inline int report(int code, const char* format, ...) {
    char whole[machine::message_room];
    va_list values;
    va_start(values, format);
    vsnprintf(whole, sizeof whole, format, values);
    va_end(values);
    fprintf(stderr, "ascend: error: %s\n", whole);

    // All libraries of a process share this buffer, so its size is part of Process' layout.
    constexpr int room = 640;
    char* kept = static_cast<char*>(pthread_getspecific(process().message));
    if (!kept) kept = static_cast<char*>(malloc(room));
    if (!kept) return code;
    pthread_setspecific(process().message, kept);
    snprintf(kept, room, "%.*s", room - 1, whole);
    return code;
}

inline void fail_stream(void* stream) {
    Locked state;
    for (void* failed : state->failed_streams) {
        if (failed == stream) return;
    }
    if (!state->failed_streams.add(stream)) abort();
}

using Launcher = int (*)(const scons_ascend_job* job, char* error, size_t error_size);

// Runs a job to its end. As on a device, it is the stream's next synchronise that returns a kernel's failure.
inline void run_on_stream(const char* name, Launcher launcher, scons_ascend_job job, void* stream) {
    List<scons_ascend_range> ranges = {};
    {
        Locked state;
        ranges.count = state->memory.count + 1;
        // The last range stays null, which leaves memory from elsewhere unchecked.
        if (!(ranges.items = static_cast<scons_ascend_range*>(calloc(ranges.count, sizeof *ranges.items)))) abort();
        for (size_t index = 0; index + 1 < ranges.count; ++index) ranges.items[index] = state->memory.items[index];
    }
    const char* given = getenv("SCONS_ASCEND_TIMEOUT");
    const double seconds = given && *given ? atof(given) : 10;
    job.timeout_ms = seconds > 0 && seconds < 1e6 ? uint32_t(seconds * 1000 + 1) : 0;
    job.ranges = ranges.items;
    job.range_count = ranges.count;
    char error[machine::message_room];
    fflush(stdout);  // AscendC::printf does not go through this buffer.
    if (launcher(&job, error, sizeof error)) {
        report(0, "the kernel '%s' failed: %s", name, error);
        fail_stream(stream);
    }
    free(ranges.items);
}

}  // namespace scons_ascend
#pragma GCC visibility pop
