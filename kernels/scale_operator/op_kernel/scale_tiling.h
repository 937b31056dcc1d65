// What the tiling function tells the kernel. Host code and kernel both include this file.
#pragma once

#include <cstdint>

struct ScaleTilingData {
    uint64_t length;        // Of the whole tensor, in elements.
    uint64_t block_length;  // The share of each core.
    uint32_t tile_length;   // What a core holds at a time.
    float factor;
};
