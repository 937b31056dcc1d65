#include "scons_ascend/machine/fractal_loads.h"

#include "marked_bytes.h"

namespace scons_ascend::machine {
namespace {

// The address of the piece of the source that a repeat moves.
const uint8_t* piece_of_repeat(const void* src, FractalRepeats repeats, uint64_t repeat, uint64_t piece_bytes) {
    const int64_t distance = repeat * repeats.src_stride;
    const int64_t index = repeats.goes_backward ? repeats.first - distance : repeats.first + distance;
    return reinterpret_cast<const uint8_t*>(reinterpret_cast<uint64_t>(src) + index * piece_bytes);
}

uint8_t* write_fractal(Instruction& load, Memory memory, void* dst, uint64_t index) {
    void* address = reinterpret_cast<void*>(local_offset(dst) + index * fractal_bytes);
    return load.write("dst", memory, address, {fractal_bytes}, memory == Memory::L1 ? block_bytes : fractal_bytes);
}

// The fractals of a square lie side by side if they are narrower than high, and else above each other.
struct Square {
    uint64_t fractal_columns;

    uint64_t side() const { return std::max(fractal_rows, fractal_columns); }
    uint64_t fractal_elements() const { return fractal_rows * fractal_columns; }
    uint64_t fractals() const { return side() * side() / fractal_elements(); }

    uint64_t index_of(uint64_t row, uint64_t column) const {
        const uint64_t fractal = row / fractal_rows + column / fractal_columns;
        return fractal * fractal_elements() + row % fractal_rows * fractal_columns + column % fractal_columns;
    }
};

}  // namespace

void load_fractals(LoadRoute route, void* dst, const void* src, FractalRepeats repeats, bool transposes) {
    if (transposes) {
        if (route.element_bits != 16) fail(route.name, "it transposes only elements of 16 bits");
        return load_transposed_squares(route, dst, src, repeats, 0);
    }
    if (!repeats.count) return;
    const bool is_from_gm = route.from == Memory::GM;
    Instruction load(route.name, is_from_gm ? Pipe::MTE2 : Pipe::MTE1);
    for (uint64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const uint8_t* address = piece_of_repeat(src, repeats, repeat, fractal_bytes);
        const uint8_t* from = load.read("src", route.from, address, {fractal_bytes});
        uint8_t* to = write_fractal(load, route.to, dst, repeat * (1 + repeats.dst_gap));
        if (is_from_gm) {
            memcpy(to, from, fractal_bytes - bytes_past_array(from, fractal_bytes));
        } else {
            MarkedBytes::in(route.to, to).copy_from(MarkedBytes::in(route.from, from), fractal_bytes);
        }
    }
}

void load_transposed_squares(LoadRoute route, void* dst, const void* src, FractalRepeats repeats,
                             uint16_t fractal_gap) {
    if (!repeats.count) return;
    const Square square = {block_bytes * 8 / route.element_bits};
    const uint64_t square_bytes = square.fractals() * fractal_bytes;
    MarkedBuffer transposed(square_bytes);
    Instruction load(route.name, Pipe::MTE1);
    for (uint64_t repeat = 0; repeat < repeats.count; ++repeat) {
        const uint8_t* address = piece_of_repeat(src, repeats, repeat, square_bytes);
        const MarkedBytes from = MarkedBytes::in(route.from, load.read("src", route.from, address, {square_bytes}));
        for (uint64_t row = 0; row < square.side(); ++row) {
            for (uint64_t column = 0; column < square.side(); ++column) {
                const uint64_t source_index = square.index_of(column, row);
                const uint64_t index = square.index_of(row, column);
                transposed.at(0).copy_element_from(index, from, source_index, route.element_bits);
            }
        }
        for (uint64_t fractal = 0; fractal < square.fractals(); ++fractal) {
            const uint64_t place = repeat * (1 + repeats.dst_gap) + fractal * (1 + fractal_gap);
            uint8_t* to = write_fractal(load, route.to, dst, place);
            MarkedBytes::in(route.to, to).copy_from(transposed.at(fractal * fractal_bytes), fractal_bytes);
        }
    }
}

}  // namespace scons_ascend::machine
