// Moving fractals: pieces of a matrix with 16 rows of one block each. fractal_loads.h has the intrinsics for it.
#pragma once

#include "core.h"

namespace scons_ascend::machine {

// Which way a load goes, and how wide its elements are.
struct LoadRoute {
    const char* name;
    Memory from;
    Memory to;
    uint32_t element_bits;
};

// `first` and `src_stride` count what one repeat moves, and `dst_gap` counts fractals.
struct FractalRepeats {
    uint16_t first;
    uint8_t count;
    uint16_t src_stride;
    uint16_t dst_gap;
    bool goes_backward;
};

// One direction of a filter that slides over an image.
struct FilterAxis {
    uint32_t size;
    uint32_t stride;
    uint32_t dilation;
};

// A part of the matrix that has a row for each position of a filter, and a column for each value under it.
struct ImageWindow {
    uint32_t columns;
    uint32_t rows;
    uint32_t first_column;
    uint32_t first_row;
    FilterAxis across;
    FilterAxis down;
    uint32_t channels;
    bool is_transposed;
    bool uses_second_image;
};

// The registers that a window is read by.
enum class ImageRegister { shape, second_shape, padding, repeats, boundary };

void load_fractals(LoadRoute route, void* dst, const void* src, FractalRepeats repeats, bool transposes);
// A repeat transposes the smallest square that is made of whole fractals.
void load_transposed_squares(LoadRoute route, void* dst, const void* src, FractalRepeats repeats, uint16_t fractal_gap);
void load_image_window(LoadRoute route, void* dst, const void* src, const ImageWindow& window);
void set_image_register(ImageRegister which, uint64_t value);

// The intrinsics for 4-bit elements take untyped pointers.
template <class T>
constexpr uint32_t element_bits = 8 * sizeof(T);
template <>
inline constexpr uint32_t element_bits<void> = 4;

}  // namespace scons_ascend::machine
