// DumpTensor. As on the device, it prints only in a build with ASCENDC_DUMP set.
#pragma once

#include "print.h"
#include "tensor.h"

namespace scons_ascend {

template <class T>
const char* format_for() {
    if (!std::is_integral_v<T>) return "%f";
    return std::is_signed_v<T> ? "%d" : "%u";
}

// The device waits for all pipes before it dumps.
template <class T>
void dump_elements(ApiCall& call, const void* address, const char* position, uint32_t desc, uint32_t count) {
    machine::barrier(PIPE_ALL);
    const void* first = machine::scalar_view(call.name, address, count * sizeof(T));
    print_to(1, "DumpTensor: desc=%u, position=%s, dump_size=%u\n[", desc, position, count);
    for (uint32_t index = 0; index < count; ++index) {
        std::remove_cv_t<T> element;
        __builtin_memcpy(&element, static_cast<const T*>(first) + index, sizeof element);
        const Printed values[] = {element, {}};
        if (index) print_to(1, ", ");
        print(format_for<T>(), values);
    }
    print_to(1, "]\n");
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T>
void DumpTensor([[maybe_unused]] const LocalTensor<T>& tensor, [[maybe_unused]] uint32_t desc,
                [[maybe_unused]] uint32_t dumpSize) {
#if defined(ASCENDC_DUMP) && ASCENDC_DUMP
    scons_ascend::ApiCall call("DumpTensor");
    const bool is_in_ub = tensor.span_.checked_memory(call.name, "the tensor") == scons_ascend::Memory::UB;
    scons_ascend::check_supported(call.name, is_in_ub, "a tensor in L1 or L0");
    if (!scons_ascend::has_vector_unit()) return;
    const void* address = tensor.span_.operand(call, "the tensor", scons_ascend::Memory::UB);
    scons_ascend::dump_elements<T>(call, address, "UB", desc, dumpSize);
#endif
}

template <typename T>
void DumpTensor([[maybe_unused]] const GlobalTensor<T>& tensor, [[maybe_unused]] uint32_t desc,
                [[maybe_unused]] uint32_t dumpSize) {
#if defined(ASCENDC_DUMP) && ASCENDC_DUMP
    scons_ascend::ApiCall call("DumpTensor");
    scons_ascend::dump_elements<T>(call, tensor.span_.operand(call, "the tensor"), "GM", desc, dumpSize);
#endif
}

}  // namespace AscendC
