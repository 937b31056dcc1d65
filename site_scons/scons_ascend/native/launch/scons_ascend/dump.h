// For the launchers of kernels that print into a buffer, which the toolkit's dump library decodes.
#pragma once

#include <dlfcn.h>

#include "scons_ascend/launch.h"

namespace {

// Finds a function of the dump library, or of the runtime that it links.
// This is done at run time, so that a program needs no other library to link.
template <class Function>
Function* find_dump_function(const char* name) {
    void* library = dlopen("libascend_dump.so", RTLD_LAZY);
    if (library == nullptr) {
        return nullptr;
    }
    return reinterpret_cast<Function*>(dlsym(library, name));
}

// The runtime's rtArgsSizeInfo_t.
struct ArgumentTable {
    uint64_t* words;
    uint32_t serial;
};

// The text of a failed assert is printed only by a handler of the dump library. It finds the buffer through a table,
// which the thread's next launch takes with it: a serial number, a count, and a word for each 8 bytes of arguments.
inline void expect_asserts(const Launch& launch, size_t buffer_offset, uint64_t bytes) {
    constexpr uint32_t head_words = 2;
    constexpr uint64_t buffer_mark = uint64_t{4} << 56;
    if (launch.has_failed()) {
        return;
    }
    auto* reserve_words = find_dump_function<uint64_t*(uint32_t, uint32_t*)>("AdumpGetSizeInfoAddr");
    auto* attach_table = find_dump_function<int32_t(const ArgumentTable*)>("rtSetExceptionExtInfo");
    if (reserve_words == nullptr || attach_table == nullptr) {
        return;
    }
    const uint32_t earlier_words = static_cast<uint32_t>(buffer_offset / sizeof(uint64_t));
    ArgumentTable table = {};
    table.words = reserve_words(head_words + earlier_words + 1, &table.serial);
    if (table.words == nullptr) {
        return;
    }
    table.words[0] = table.serial;
    table.words[1] = earlier_words + 1;
    memset(table.words + head_words, 0, earlier_words * sizeof(uint64_t));
    table.words[head_words + earlier_words] = buffer_mark | bytes;
    attach_table(&table);
}

// Prints all but asserts. This is also tried after the kernel has failed, for what it printed until then.
inline void print_dump(const Launch& launch, const void* buffer, size_t bytes) {
    if (!launch.has_started) {
        return;
    }
    // Adx::AdumpPrintWorkSpace
    using Printer = void(const void* buffer, size_t bytes, aclrtStream stream, const char* kernel, bool waits);
    auto* print = find_dump_function<Printer>("_ZN3Adx19AdumpPrintWorkSpaceEPKvmPvPKcb");
    if (print == nullptr) {
        fprintf(stderr, "ascend: warning: what the kernel '%s' printed is lost: %s\n",
                launch.kernel.name, dlerror());
        return;
    }
    print(buffer, bytes, launch.stream, launch.kernel.name, false);
}

}  // namespace
