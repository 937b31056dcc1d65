// GET_TILING_DATA and its relatives, which copy a kernel's tiling struct out of global memory.
//
// Many kernels define a macro of that name themselves, so kernel_operator.h leaves this file out. The build puts it
// ahead of those that do not, with a header that names the struct of each tiling key as SCONS_ASCEND_TILING_STRUCT.
#pragma once

#include "scons_ascend/machine/core.h"

namespace scons_ascend {

inline const uint8_t* tiling_bytes(const void* tiling, uint64_t offset, uint64_t size) {
    machine::ApiCall call("GET_TILING_DATA");
    const uintptr_t start = reinterpret_cast<uintptr_t>(tiling);
    call.limit({"the tiling struct", machine::Memory::GM, start, machine::Allocation::unsized});
    const void* first = reinterpret_cast<const void*>(start + offset);
    return static_cast<const uint8_t*>(machine::scalar_read(call.name, first, size));
}

// The value may be an array, which a function cannot return without this around it.
template <class Value>
struct TilingCopy {
    Value value;

    explicit TilingCopy(const void* tiling, uint64_t offset = 0) {
        if constexpr (!__is_empty(Value)) {
            __builtin_memcpy(static_cast<void*>(&value), tiling_bytes(tiling, offset, sizeof value), sizeof value);
        }
    }
};

}  // namespace scons_ascend

#define __tiling_data_ptr__ const

#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) type name = ::scons_ascend::TilingCopy<type>(tiling).value;

#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(SCONS_ASCEND_TILING_STRUCT, name, tiling)

#define GET_TILING_DATA_MEMBER(type, member, name, tiling)                                                      \
    ::scons_ascend::TilingCopy<decltype(type::member)> name##_copy(tiling, __builtin_offsetof(type, member)); \
    auto& name = name##_copy.value;

#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) \
    const type* name = reinterpret_cast<const type*>(::scons_ascend::tiling_bytes(tiling, 0, sizeof(type)));

#define COPY_TILING_WITH_STRUCT(type, source, name)       \
    ::scons_ascend::TilingCopy<type> name##_copy(source); \
    const type* name = &name##_copy.value;

#define COPY_TILING_WITH_ARRAY(type, count, source, name)        \
    ::scons_ascend::TilingCopy<type[count]> name##_copy(source); \
    const type(*name)[count] = &name##_copy.value;
