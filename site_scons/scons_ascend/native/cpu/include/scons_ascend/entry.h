// The C interface of a kernel built for the CPU. The generated wrapper includes this after the kernel's source.
#pragma once

#include <utility>

#include "become.h"

namespace scons_ascend {

// The kernel ABI: parameters in order, each at its natural alignment but at least 4.
template <class... Params>
constexpr size_t argument_offset(size_t index) {
    const size_t sizes[] = {sizeof(Params)...};
    const size_t alignments[] = {(alignof(Params) < 4 ? 4 : alignof(Params))...};
    size_t offset = 0;
    for (size_t each = 0; each < index; ++each) offset = machine::round_up(offset + sizes[each], alignments[each + 1]);
    return offset;
}

template <class Param>
Param load_argument(const void* args, size_t offset) {
    alignas(Param) unsigned char bytes[sizeof(Param)];
    __builtin_memcpy(bytes, static_cast<const char*>(args) + offset, sizeof bytes);
    return *__builtin_launder(reinterpret_cast<Param*>(bytes));
}

template <class... Params, size_t... Index>
void call_kernel(void (*kernel)(Params...), [[maybe_unused]] const void* args, std::index_sequence<Index...>) {
    kernel(load_argument<Params>(args, argument_offset<Params...>(Index))...);
}

template <class... Params>
static void enter(void (*kernel)(Params...), void* running, const void* args) {
    become(running);
    call_kernel(kernel, args, std::index_sequence_for<Params...>());
}

}  // namespace scons_ascend

// SCONS_ASCEND_ENTRY(symbol, function) exports the kernel `function` as scons_ascend_entry_<symbol>.
#define SCONS_ASCEND_ENTRY(symbol, ...)                                                                               \
    extern "C" __attribute__((visibility("default"))) void scons_ascend_entry_##symbol(                               \
        void* scons_ascend_core, const void* scons_ascend_args) {                                                     \
        ::scons_ascend::enter(__VA_ARGS__, scons_ascend_core, scons_ascend_args);                                     \
    }

// Tells aclrtBinaryGetFunction how many cube and vector cores a block has. Both halves of a mixed kernel define it.
#define SCONS_ASCEND_CORES(function, cubes, vecs)           \
    extern "C" __attribute__((weak, visibility("default"))) \
    const uint32_t scons_ascend_cores_##function[] = {cubes, vecs};

extern "C" __attribute__((weak, visibility("default"))) int scons_ascend_launch(const struct scons_ascend_job* job,
                                                                                char* error, size_t error_size) {
    return ::scons_ascend::machine::run_job(job, error, error_size);
}
