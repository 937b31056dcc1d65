// GET_TILING_DATA and its relatives for an NPU. They copy a kernel's tiling struct out of global memory.
//
// This is read ahead of the user's source, so it includes nothing of the toolkit: the source may set macros first.
#pragma once

#include <stdint.h>

namespace scons_ascend {

template <class Word>
__aicore__ inline void copy_tiling_words(void* to, const __gm__ uint8_t* from, uint64_t size) {
    for (uint64_t offset = 0; offset < size; offset += sizeof(Word)) {
        Word word = *reinterpret_cast<const __gm__ Word*>(from + offset);
        __builtin_memcpy(static_cast<uint8_t*>(to) + offset, &word, sizeof word);
    }
}

// The value may be an array, which a function cannot return without this around it.
template <class Value>
struct TilingCopy {
    Value value;

    __aicore__ inline explicit TilingCopy(const __gm__ void* tiling, uint64_t offset = 0) {
        const __gm__ uint8_t* from = static_cast<const __gm__ uint8_t*>(tiling) + offset;
        // Each read is a scalar instruction, so it is as wide as the value's alignment allows.
        if constexpr (__is_empty(Value)) {
            return;
        } else if constexpr (alignof(Value) >= 8) {
            copy_tiling_words<uint64_t>(&value, from, sizeof value);
        } else if constexpr (alignof(Value) == 4) {
            copy_tiling_words<uint32_t>(&value, from, sizeof value);
        } else {
            copy_tiling_words<uint8_t>(&value, from, sizeof value);
        }
    }
};

}  // namespace scons_ascend

#define __tiling_data_ptr__ __gm__ const

#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) type name = ::scons_ascend::TilingCopy<type>(tiling).value;

#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(SCONS_ASCEND_TILING_STRUCT, name, tiling)

#define GET_TILING_DATA_MEMBER(type, member, name, tiling)                                                      \
    ::scons_ascend::TilingCopy<decltype(type::member)> name##_copy(tiling, __builtin_offsetof(type, member)); \
    auto& name = name##_copy.value;

#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) \
    const __gm__ type* name = reinterpret_cast<const __gm__ type*>(tiling);

#define COPY_TILING_WITH_STRUCT(type, source, name)       \
    ::scons_ascend::TilingCopy<type> name##_copy(source); \
    const type* name = &name##_copy.value;

#define COPY_TILING_WITH_ARRAY(type, count, source, name)        \
    ::scons_ascend::TilingCopy<type[count]> name##_copy(source); \
    const type(*name)[count] = &name##_copy.value;
