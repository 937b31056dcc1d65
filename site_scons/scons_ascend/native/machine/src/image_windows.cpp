// Image to column. With a filter of one pixel it is also the usual way to bring a plain matrix from L1 into L0.
//
// The image lies in L1 in planes. A plane has one block of channels for each pixel, and the last plane may have less.
// A row of the unfolded matrix has, for each plane and then for each pixel under the filter, that pixel's channels.
#include "marked_bytes.h"
#include "scons_ascend/machine/fractal_loads.h"

namespace scons_ascend::machine {
namespace {

constexpr int64_t outside_the_image = -1;

// One direction of an image, with its padding.
struct ImageAxis {
    int64_t size;
    int64_t padding_before;
    int64_t padding_after;
    FilterAxis filter;

    int64_t positions() const {
        const int64_t reach = int64_t(filter.size - 1) * filter.dilation + 1;
        const int64_t room = padding_before + size + padding_after - reach;
        return std::max<int64_t>(room, 0) / std::max(filter.stride, 1u) + 1;
    }

    int64_t pixel(int64_t position, int64_t tap) const {
        const int64_t place = position * filter.stride + tap * filter.dilation - padding_before;
        return place >= 0 && place < size ? place : outside_the_image;
    }
};

// The rows or the columns that all repeats of an instruction take together.
struct RepeatedRange {
    uint64_t first;
    uint64_t length;
    uint64_t repeats = 1;
    uint64_t stride = 0;

    uint64_t total() const { return length * repeats; }
    uint64_t at(uint64_t index) const { return first + index / length * stride + index % length; }
};

class WindowLoad {
public:
    WindowLoad(LoadRoute route, const void* src, const ImageWindow& window)
        : route_(route),
          window_(window),
          load_(route.name, Pipe::MTE1),
          image_(local_offset(src)),
          block_elements_(block_bytes * 8 / route.element_bits),
          rows_{window.first_row, window.rows},
          columns_{window.first_column, window.columns} {
        const CubeRegisters& cube = cube_registers();
        const uint64_t shape = cube.image_shapes[window.uses_second_image];
        const auto field = [shape](uint32_t first, uint32_t count) { return int64_t(bit_field(shape, first, count)); };
        across_ = {field(0, 16), field(32, 8), field(40, 8), window.across};
        down_ = {field(16, 16), field(48, 8), field(56, 8), window.down};

        const bool repeats_across = bit_field(cube.image_repeats, 24, 1);
        RepeatedRange& repeated = repeats_across ? columns_ : rows_;
        const uint64_t unit = repeats_across ? block_elements_ : fractal_rows;
        repeated.repeats = bit_field(cube.image_repeats, 16, 8);
        repeated.stride = bit_field(cube.image_repeats, 0, 16) * unit;
        if (repeated.repeats > 1) repeated.length = round_up(repeated.length, unit);
    }

    void run(void* dst) {
        if (!across_.size || !down_.size || !rows_.total() || !columns_.total()) return;
        const uint64_t column_blocks = pieces_of(columns_.total(), block_elements_);
        // The unfolded window, as columns of blocks.
        const uint64_t height = round_up(rows_.total(), fractal_rows);
        MarkedBuffer unfolded(column_blocks * height * block_bytes);
        for (uint64_t block = 0; block < column_blocks; ++block) {
            gather_block_column(columns_.at(block * block_elements_), unfolded.at(block * height * block_bytes));
        }
        finish_reading();
        if (route_.to == Memory::L0B || window_.is_transposed) {
            write_transposed(dst, unfolded.at(0), height);
        } else {
            write_as_it_is(dst, unfolded.at(0), height, column_blocks);
        }
    }

private:
    void gather_block_column(uint64_t first_column, MarkedBytes to) {
        const uint64_t taps = uint64_t(across_.filter.size) * down_.filter.size;
        const uint64_t whole_planes = window_.channels / block_elements_;
        const uint64_t plane_bytes = across_.size * down_.size * block_bytes;
        const uint64_t plane = std::min(first_column / block_elements_ / taps, whole_planes);
        const uint64_t channels = plane < whole_planes ? block_elements_ : window_.channels % block_elements_;
        if (!channels) return;
        if (block_elements_ % channels) fail(route_.name, "it cannot take %u channels", window_.channels);

        const uint64_t pixel_bytes = channels * route_.element_bits / 8;
        uint64_t tap = (first_column - plane * taps * block_elements_) / channels;
        for (uint64_t done = 0; done < block_bytes && tap < taps; done += pixel_bytes) {
            gather_tap(image_ + plane * plane_bytes, tap, pixel_bytes, to + done);
            ++tap;
        }
    }

    void gather_tap(uint64_t plane, uint64_t tap, uint64_t pixel_bytes, MarkedBytes to) {
        const int64_t positions_across = across_.positions();
        for (uint64_t index = 0; index < rows_.total(); ++index) {
            const uint64_t position = rows_.at(index);
            const int64_t x = across_.pixel(position % positions_across, tap % across_.filter.size);
            const int64_t y = down_.pixel(position / positions_across, tap / across_.filter.size);
            const MarkedBytes row = to + index * block_bytes;
            if (x == outside_the_image || y == outside_the_image) {
                pad(row, pixel_bytes);
            } else {
                row.copy_from(read(plane + (y * across_.size + x) * pixel_bytes, pixel_bytes), pixel_bytes);
            }
        }
    }

    void pad(MarkedBytes to, uint64_t length) const {
        const uint64_t pattern_bytes = route_.element_bits == 32 ? 4 : 2;
        const uint64_t pattern = cube_registers().image_padding;
        for (uint64_t byte = 0; byte < length; ++byte) to.bytes[byte] = uint8_t(pattern >> (byte % pattern_bytes * 8));
        memset(to.marks, written, length);
    }

    // Pixels that follow each other are reported to the checker as one read.
    MarkedBytes read(uint64_t offset, uint64_t length) {
        const uint64_t boundary = cube_registers().image_boundary;
        if (boundary) offset %= boundary;
        if (offset != run_start_ + run_length_) {
            finish_reading();
            run_start_ = offset;
        }
        run_length_ += length;
        // This stops the launch before bytes beyond L1 are touched.
        if (offset + length > l1_bytes_) finish_reading();
        return l1_ + offset;
    }

    void finish_reading() {
        if (run_length_) load_.read("src", Memory::L1, reinterpret_cast<void*>(run_start_), {run_length_}, 1);
        run_length_ = 0;
    }

    MarkedBytes write_fractals(void* dst, uint64_t count) {
        return MarkedBytes::in(route_.to, load_.write("dst", route_.to, dst, {count * fractal_bytes}, fractal_bytes));
    }

    void write_as_it_is(void* dst, MarkedBytes unfolded, uint64_t height, uint64_t column_blocks) {
        const uint64_t bands = height / fractal_rows;
        const MarkedBytes to = write_fractals(dst, bands * column_blocks);
        for (uint64_t band = 0; band < bands; ++band) {
            for (uint64_t block = 0; block < column_blocks; ++block) {
                const MarkedBytes fractal = to + (band * column_blocks + block) * fractal_bytes;
                fractal.copy_from(unfolded + (block * bands + band) * fractal_bytes, fractal_bytes);
            }
        }
    }

    // A fractal then has 16 of the window's columns as its rows. L0A and L0B keep such fractals in different orders.
    void write_transposed(void* dst, MarkedBytes unfolded, uint64_t height) {
        if (route_.element_bits < 16) fail(route_.name, "it transposes only elements of 16 or 32 bits");
        const bool is_for_a = route_.to == Memory::L0A;
        const uint64_t bands = pieces_of(columns_.total(), fractal_rows);
        const uint64_t blocks = pieces_of(is_for_a ? height : rows_.total(), block_elements_);
        const MarkedBytes to = write_fractals(dst, bands * blocks);
        memset(to.marks, never_written, bands * blocks * fractal_bytes);
        for (uint64_t column = 0; column < columns_.total(); ++column) {
            const uint64_t band = column / fractal_rows;
            const MarkedBytes column_blocks = unfolded + column / block_elements_ * height * block_bytes;
            const uint64_t lane = column % block_elements_;
            for (uint64_t block = 0; block < blocks; ++block) {
                const uint64_t fractal = is_for_a ? band * blocks + block : block * bands + band;
                const MarkedBytes row = to + fractal * fractal_bytes + column % fractal_rows * block_bytes;
                for (uint64_t index = 0; index < block_elements_; ++index) {
                    const uint64_t source_row = block * block_elements_ + index;
                    const uint64_t source_index = source_row * block_elements_ + lane;
                    row.copy_element_from(index, column_blocks, source_index, route_.element_bits);
                }
            }
        }
    }

    const LoadRoute route_;
    const ImageWindow& window_;
    Instruction load_;
    const uint64_t image_;
    const uint64_t block_elements_;
    const MarkedBytes l1_ = MarkedBytes::in(Memory::L1, local_pointer(Memory::L1, 0));
    const uint64_t l1_bytes_ = options().capacity[int(Memory::L1)];
    RepeatedRange rows_;
    RepeatedRange columns_;
    ImageAxis across_;
    ImageAxis down_;
    uint64_t run_start_ = 0;
    uint64_t run_length_ = 0;
};

}  // namespace

void load_image_window(LoadRoute route, void* dst, const void* src, const ImageWindow& window) {
    if (!window.channels || !window.across.size || !window.down.size) return;
    if (local_offset(src) % block_bytes) fail(route.name, "src is not aligned to 32 bytes");
    WindowLoad(route, src, window).run(dst);
}

void set_image_register(ImageRegister which, uint64_t value) {
    CubeRegisters& cube = cube_registers();
    switch (which) {
        case ImageRegister::shape: cube.image_shapes[0] = value; break;
        case ImageRegister::second_shape: cube.image_shapes[1] = value; break;
        case ImageRegister::padding: cube.image_padding = value; break;
        case ImageRegister::repeats: cube.image_repeats = value; break;
        case ImageRegister::boundary: cube.image_boundary = value; break;
    }
}

}  // namespace scons_ascend::machine
