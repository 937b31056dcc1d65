// What the intrinsics of the cube side share: the size of a fractal, and their registers.
#pragma once

#include "scons_ascend/machine/core.h"

namespace scons_ascend::machine {

constexpr uint64_t fractal_rows = 16;
constexpr uint64_t fractal_bytes = fractal_rows * block_bytes;
// In L0C a fractal has 16 rows of 16 numbers, and each number has 4 bytes.
constexpr uint64_t result_columns = 16;
constexpr uint64_t result_row_bytes = result_columns * 4;
constexpr uint64_t result_fractal_bytes = fractal_rows * result_row_bytes;

constexpr uint64_t pieces_of(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit; }

constexpr uint64_t bit_field(uint64_t value, uint32_t first, uint32_t count) {
    return value >> first & ((uint64_t(1) << count) - 1);
}

struct CubeRegisters {
    uint64_t image_shapes[2] = {};
    uint64_t image_padding = 0;
    uint64_t image_repeats = uint64_t(1) << 16;  // One repeat.
    uint64_t image_boundary = 0;
    uint64_t result_matrices = 0;
    uint64_t quantisation = 0;
    uint64_t fixpipe_tables = 0;
    bool last_product_was_large = false;
};

// Those of the calling core.
CubeRegisters& cube_registers();

}  // namespace scons_ascend::machine
