// For the launchers of kernels that print into a buffer, which the toolkit's dump library decodes.
#pragma once

#include <dlfcn.h>

#include "scons_ascend/launch.h"

namespace {

// Adx::AdumpPrintWorkSpace. It is sought at run time, so that a program needs no other library to link.
using DumpPrinter = void (*)(const void* buffer, size_t bytes, aclrtStream stream,
                             const char* kernel, bool waits);

inline DumpPrinter find_dump_printer() {
    void* library = dlopen("libascend_dump.so", RTLD_LAZY);
    if (library == nullptr) {
        return nullptr;
    }
    return reinterpret_cast<DumpPrinter>(dlsym(library, "_ZN3Adx19AdumpPrintWorkSpaceEPKvmPvPKcb"));
}

// This is also tried after the kernel has failed, because the buffer then has the text of its assert.
inline void print_dump(const Launch& launch, const void* buffer, size_t bytes) {
    if (!launch.has_started) {
        return;
    }
    const DumpPrinter print = find_dump_printer();
    if (print == nullptr) {
        fprintf(stderr, "ascend: warning: what the kernel '%s' printed is lost: %s\n",
                launch.kernel.name, dlerror());
        return;
    }
    print(buffer, bytes, launch.stream, launch.kernel.name, false);
}

}  // namespace
