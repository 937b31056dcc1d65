// What the preprocessed text calls, once formats/cxx/device_dialect.py and toolkit_hooks.py have rewritten it.
#pragma once
#pragma GCC system_header

#include <stdlib.h>

#include <type_traits>

#include "scons_ascend/machine/core.h"

namespace scons_ascend::emu {

// In a file with host code, the text for the host is compiled apart from that for the cores.
#ifdef SCONS_ASCEND_SINGLE_SOURCE
inline thread_local bool is_on_core = false;
#else
constexpr bool is_on_core = true;
#endif

// Turns an address in UB, which is a small number, into a pointer that the host can dereference.
class UbAddress {
public:
    template <class Source>
    explicit UbAddress(Source source) : address_((uint64_t)source) {
        const bool is_offset = !std::is_null_pointer_v<Source> && address_ >> 32 == 0;
        if (is_offset) address_ = reinterpret_cast<uint64_t>(machine::local_pointer(machine::Memory::UB, address_));
    }

    template <class T>
    operator T*() const {
        return reinterpret_cast<T*>(address_);
    }

private:
    uint64_t address_;
};

template <class Pointer, class Source>
Pointer ub_cast(Source source) {
    return UbAddress(source);
}

// The arrays that a kernel declares in UB lie at its start, in the order of their first use.
inline thread_local uint64_t declared_ub_bytes = 0;

template <class Array>
Array& ub_array() {
    const uint64_t offset = declared_ub_bytes;
    const uint64_t size = machine::round_up(sizeof(Array), machine::block_bytes);
    declared_ub_bytes += size;
    if (declared_ub_bytes > machine::options().capacity[int(machine::Memory::UB)]) {
        machine::fail("__ubuf__", "the arrays in UB need %lu bytes, which is more than it has", declared_ub_bytes);
    }
    machine::add_buffer(machine::Memory::UB, offset, size);
    return *ub_cast<Array*>(offset);
}

// A local tensor gives its address as a number. The cube core has no UB, and the toolkit skips its accesses to that.
template <class Tensor>
void* element_address(const Tensor& tensor, uint64_t index) {
    const auto address = tensor.GetPhyAddr(index);
    if constexpr (std::is_pointer_v<decltype(address)>) {
        return (void*)address;
    } else {
        return machine::identity().kind == machine::Kind::cube ? nullptr : (void*)UbAddress(address);
    }
}

template <class Tensor, class Access>
void access_element(const char* api, const Tensor& tensor, uint64_t index, Access access) {
    using Address = decltype(tensor.GetPhyAddr(index));
    void* address = element_address(tensor, index);
    if (address || std::is_pointer_v<Address>) access(api, address, sizeof(typename Tensor::PrimType));
}

template <class Tensor>
void read_element(const Tensor& tensor, uint64_t index) {
    access_element("GetValue", tensor, index, machine::scalar_read);
}

template <class Tensor>
void write_element(const Tensor& tensor, uint64_t index) {
    access_element("SetValue", tensor, index, machine::scalar_write);
}

template <class Tensor>
void refer_to_element(const Tensor& tensor, uint64_t index) {
    access_element("operator()", tensor, index, machine::scalar_reference);
}

template <class Hardware>
void add_buffer(Hardware hardware, uint64_t address, uint64_t size) {
    if (hardware == Hardware::UB) machine::add_buffer(machine::Memory::UB, address, size);
}

inline void forget_buffers() {
    machine::add_buffer(machine::Memory::UB, 0, machine::options().capacity[int(machine::Memory::UB)]);
}

// The toolkit calls this on entering and on leaving the code in which cores signal through global memory.
inline void toggle_signalling() {
    static thread_local bool is_signalling = false;
    is_signalling = !is_signalling;
    if (is_signalling) {
        machine::begin_signalling();
    } else {
        machine::end_signalling();
    }
}

}  // namespace scons_ascend::emu

inline void __sync_all_stub(int32_t, bool) { scons_ascend::emu::toggle_signalling(); }
inline void __ib_set_stub(int32_t, int32_t, bool) { scons_ascend::emu::toggle_signalling(); }
inline void __ib_wait_stub(int32_t, int32_t, bool) { scons_ascend::emu::toggle_signalling(); }
