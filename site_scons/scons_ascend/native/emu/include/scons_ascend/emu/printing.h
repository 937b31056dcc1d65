// What a kernel's printf, dumps and assertions call, once formats/cxx/toolkit_hooks.py has rewritten the text.
#pragma once
#pragma GCC system_header

#include "hooks.h"
#include "scons_ascend/printed.h"

namespace scons_ascend::emu {

// The values of the heading come before those of the text.
template <class... Values>
void print(const char* heading, const char* text, const Values&... values) {
    const Printed printed[] = {Printed(values)..., {}};
    size_t heading_values = 0;
    for (const char* letter = heading; *letter; ++letter) heading_values += *letter == '%';
    scons_ascend::print(heading, printed);
    scons_ascend::print(text, printed + heading_values);
}

template <class Element>
void dump_elements(const Element* first, uint32_t label, uint32_t count) {
    constexpr bool is_printable = std::is_convertible_v<Element, float>;
    if constexpr (is_printable) {
        print("DumpTensor: desc=%u", "\n", label);
        for (uint32_t index = 0; index < count; ++index) {
            const char* separator = index + 1 == count ? "\n" : ", ";
            print("", std::is_integral_v<Element> ? "%d%s" : "%f%s", first[index], separator);
        }
    } else {
        machine::missing("DumpTensor of this element type");
    }
}

template <class Tensor>
void dump(const Tensor& tensor, uint32_t label, uint32_t count) {
    const void* first = element_address(tensor, 0);
    if (!first) machine::missing("DumpTensor of L1 or L0C");
    dump_elements(static_cast<const typename Tensor::PrimType*>(first), label, count);
}

template <class Element>
void dump_memory(machine::Memory memory, const Element* address, uint32_t label, uint32_t count) {
#if ASCENDC_DUMP
    const uint64_t size = uint64_t(count) * sizeof(Element);
    const void* first = machine::view_of("asc_dump", memory, address, size);
    dump_elements(static_cast<const Element*>(first), label, count);
#endif
}

// These two are declared by their symbols, since the toolkit declares functions of the same names.
int host_printf(const char* text, ...) __asm__("printf");
[[noreturn]] void host_assert_fail(const char*, const char*, unsigned, const char*) __asm__("__assert_fail");

template <class... Values>
void print_on_host(const char* text, const Values&... values) {
    host_printf(text, values...);
}

[[noreturn]] inline void fail_assertion(const char* condition, const char* file, unsigned line, const char* function) {
    if (!is_on_core) host_assert_fail(condition, file, line, function);
    machine::fail("assert", "%s is false", condition);
}

}  // namespace scons_ascend::emu

// The toolkit declares these, and defines them in a header that prelude.h leaves out.
#define SCONS_ASCEND_DUMP(name, memory)                                                               \
    template <class T>                                                                                \
    inline void name(T* address, uint32_t label, uint32_t count) {                                    \
        scons_ascend::emu::dump_memory(scons_ascend::machine::Memory::memory, address, label, count); \
    }

namespace __asc_aicore {
SCONS_ASCEND_DUMP(asc_dump_gm, GM)
SCONS_ASCEND_DUMP(asc_dump_ubuf, UB)
SCONS_ASCEND_DUMP(asc_dump_l1buf, L1)
SCONS_ASCEND_DUMP(asc_dump_cbuf, L0C)
}  // namespace __asc_aicore

#undef SCONS_ASCEND_DUMP
