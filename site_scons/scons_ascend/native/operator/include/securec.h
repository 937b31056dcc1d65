// The bounds-checked functions of C11's Annex K that tiling code uses.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstring>

#define EOK 0

using errno_t = int;

inline errno_t memset_s(void* destination, size_t capacity, int value, size_t count) {
    if (!destination) return EINVAL;
    if (count > capacity) return ERANGE;
    std::memset(destination, value, count);
    return EOK;
}

inline errno_t memcpy_s(void* destination, size_t capacity, const void* source, size_t count) {
    if (!destination || !source) return EINVAL;
    if (count > capacity) return ERANGE;
    std::memcpy(destination, source, count);
    return EOK;
}
