// The product of two matrices.
//
// In L0A the fractals of A follow each other along k. In L0B a fractal has 16 columns of B as its rows, and those
// fractals follow each other along n. In L0C the fractals follow each other along m.
#include "marked_bytes.h"
#include "quantiser.h"
#include "scons_ascend/machine/cube.h"

namespace scons_ascend::machine {
namespace {

constexpr uint32_t hf32_bit = 46;
constexpr uint32_t hf32_ties_toward_zero_bit = 47;
// From this many fractals of a result on, the unit orders products by itself.
constexpr uint64_t large_product_fractals = 10;

uint32_t element_bits_of(Factors factors) {
    constexpr uint32_t bits[] = {4, 8, 16, 16, 32};
    return bits[int(factors)];
}

// HF32 keeps 11 bits of a float's fraction.
float rounded_to_hf32(float value, bool ties_go_toward_zero) {
    constexpr uint32_t dropped = 12;
    const uint32_t bits = bit_cast<uint32_t>(value);
    if (value != value) return value;
    const uint32_t tie_break = ties_go_toward_zero ? 0 : bits >> dropped & 1;
    const uint32_t below_half = (1u << (dropped - 1)) - 1;
    return bit_cast<float>((bits + below_half + tie_break) >> dropped << dropped);
}

// Integers are multiplied as floats too. That is exact for as many products as `exact_run` adds up at a time.
void decode_block(Factors factors, const uint8_t* block, uint64_t count, float* to, uint64_t step) {
    const uint64_t control = registers().control;
    const bool uses_hf32 = bit_field(control, hf32_bit, 1);
    for (uint64_t index = 0; index < count; ++index) {
        float value = 0;
        if (factors == Factors::f16) {
            value = reinterpret_cast<const Float16<10>*>(block)[index];
        } else if (factors == Factors::bf16) {
            value = reinterpret_cast<const Float16<7>*>(block)[index];
        } else if (factors == Factors::f32) {
            value = reinterpret_cast<const float*>(block)[index];
            if (uses_hf32) value = rounded_to_hf32(value, bit_field(control, hf32_ties_toward_zero_bit, 1));
        } else if (factors == Factors::s8) {
            value = int8_t(block[index]);
        } else {
            value = float(nibble_at(block, index));
        }
        to[index * step] = value;
    }
}

constexpr uint64_t exact_run = 1024;

// Adds the products of a row of A and 16 columns of B, whose values for each k lie together.
__attribute__((noinline)) void add_products(float* sums, const float* row, const float* columns, uint64_t count) {
    using Four = float __attribute__((vector_size(16), aligned(4)));
    Four* const results = reinterpret_cast<Four*>(sums);
    Four first = results[0];
    Four second = results[1];
    Four third = results[2];
    Four fourth = results[3];
    for (uint64_t index = 0; index < count; ++index) {
        const Four* factors = reinterpret_cast<const Four*>(columns + index * result_columns);
        const float factor = row[index];
        first += factors[0] * factor;
        second += factors[1] * factor;
        third += factors[2] * factor;
        fourth += factors[3] * factor;
    }
    results[0] = first;
    results[1] = second;
    results[2] = third;
    results[3] = fourth;
}

class Multiplication {
public:
    explicit Multiplication(const Product& product)
        : product_(product),
          mad_("mad", Pipe::M),
          element_bits_(element_bits_of(product.factors)),
          block_elements_(block_bytes * 8 / element_bits_),
          k_blocks_(pieces_of(product.k, block_elements_)),
          m_bands_(pieces_of(product.m, fractal_rows)),
          n_bands_(pieces_of(product.n, result_columns)),
          a_(product.m * product.k),
          b_(n_bands_ * result_columns * product.k),
          row_marks_(product.m),
          column_marks_(n_bands_ * result_columns) {}

    void run(void* c, const void* a, const void* b, uint64_t bias) {
        keep_order();
        read_a(a);
        read_b(b);
        const MarkedBytes result = start_result(c, bias);
        for (uint64_t band = 0; band < n_bands_; ++band) {
            for (uint64_t row = 0; row < product_.m; ++row) add_to_row(row_of(result, band, row), band, row);
        }
    }

private:
    void keep_order() {
        bool& last_was_large = cube_registers().last_product_was_large;
        const bool is_large = m_bands_ * n_bands_ >= large_product_fractals;
        if (is_large || last_was_large) mad_.follow(Pipe::M);
        last_was_large = is_large;
        if (product_.unit_flag) mad_.follow(Pipe::FIX);
    }

    // Decodes the part of one block that lies within k, and tells whether any of that has no defined value.
    bool decode(MarkedBytes block, uint64_t block_index, float* first_of_line, uint64_t step) const {
        const uint64_t done = block_index * block_elements_;
        const uint64_t count = std::min<uint64_t>(block_elements_, product_.k - done);
        decode_block(product_.factors, block.bytes, count, first_of_line + done * step, step);
        return has_unwritten(block.marks, pieces_of(count * element_bits_, 8));
    }

    void read_a(const void* a) {
        // A single row lies in one piece.
        const bool is_one_row = product_.m == 1;
        const uint64_t block_step = is_one_row ? block_bytes : fractal_bytes;
        const bool is_padded = product_.aligns_k_to_16 && product_.factors == Factors::f32;
        const uint64_t band_bytes = round_up(k_blocks_, is_padded ? 2 : 1) * block_step;
        const Rows bands = {k_blocks_ * block_step, m_bands_, band_bytes};
        const MarkedBytes from = MarkedBytes::in(Memory::L0A, mad_.read("a", Memory::L0A, a, bands, fractal_bytes));
        for (uint64_t row = 0; row < product_.m; ++row) {
            const MarkedBytes first = from + row / fractal_rows * band_bytes + row % fractal_rows * block_bytes;
            for (uint64_t block = 0; block < k_blocks_; ++block) {
                row_marks_[row] |= decode(first + block * block_step, block, &a_[row * product_.k], 1);
            }
        }
    }

    void read_b(const void* b) {
        const uint64_t block_step = n_bands_ * fractal_bytes;
        const Rows all = {k_blocks_ * block_step};
        const MarkedBytes from = MarkedBytes::in(Memory::L0B, mad_.read("b", Memory::L0B, b, all, fractal_bytes));
        for (uint64_t column = 0; column < n_bands_ * result_columns; ++column) {
            float* first = band_of_b(column / result_columns) + column % result_columns;
            for (uint64_t block = 0; block < k_blocks_; ++block) {
                const auto elements = from + block * block_step + column * block_bytes;
                column_marks_[column] |= decode(elements, block, first, result_columns);
            }
        }
    }

    float* band_of_b(uint64_t band) { return &b_[band * result_columns * product_.k]; }

    MarkedBytes row_of(MarkedBytes result, uint64_t band, uint64_t row) const {
        return result + band * m_bands_ * result_fractal_bytes + row * result_row_bytes;
    }

    MarkedBytes start_result(void* c, uint64_t bias) {
        const uint64_t size = m_bands_ * n_bands_ * result_fractal_bytes;
        uint8_t* bytes = mad_.locate("c", Memory::L0C, c, size, Use::write, result_fractal_bytes);
        mad_.touch(Memory::L0C, bytes, size, Use::write);
        const MarkedBytes result = MarkedBytes::in(Memory::L0C, bytes);
        if (product_.starts_from_zero) {
            memset(result.bytes, 0, size);
            memset(result.marks, written, size);
        } else if (product_.starts_from_bias) {
            const Rows table = {n_bands_ * result_row_bytes};
            const void* start = reinterpret_cast<void*>(bias);
            const uint8_t* values = mad_.read("bias", Memory::BT, start, table, result_row_bytes);
            for (uint64_t band = 0; band < n_bands_; ++band) {
                const MarkedBytes of_band = MarkedBytes::in(Memory::BT, values) + band * result_row_bytes;
                for (uint64_t row = 0; row < m_bands_ * fractal_rows; ++row) {
                    row_of(result, band, row).copy_from(of_band, result_row_bytes);
                }
            }
        }
        return result;
    }

    void add_to_row(MarkedBytes sums, uint64_t band, uint64_t row) {
        const float* of_a = &a_[row * product_.k];
        const float* of_b = band_of_b(band);
        if (element_bits_ >= 16) {
            add_products(reinterpret_cast<float*>(sums.bytes), of_a, of_b, product_.k);
        } else {
            add_integer_products(reinterpret_cast<uint32_t*>(sums.bytes), of_a, of_b);
        }
        for (uint64_t column = 0; column < result_columns; ++column) {
            const bool reads_unwritten = row_marks_[row] || column_marks_[band * result_columns + column];
            if (reads_unwritten) memset(sums.marks + column * 4, computed_from_unwritten, 4);
        }
    }

    void add_integer_products(uint32_t* sums, const float* of_a, const float* of_b) const {
        for (uint64_t done = 0; done < product_.k; done += exact_run) {
            float of_run[result_columns] = {};
            add_products(of_run, of_a + done, of_b + done * result_columns, std::min(exact_run, product_.k - done));
            for (uint64_t column = 0; column < result_columns; ++column) sums[column] += int32_t(of_run[column]);
        }
    }

    const Product& product_;
    Instruction mad_;
    const uint32_t element_bits_;
    const uint64_t block_elements_;
    const uint64_t k_blocks_;
    const uint64_t m_bands_;
    const uint64_t n_bands_;
    std::vector<float> a_;
    std::vector<float> b_;
    // Whether a row of A, or a column of B, has an element with no defined value.
    std::vector<uint8_t> row_marks_;
    std::vector<uint8_t> column_marks_;
};

}  // namespace

CubeRegisters& cube_registers() { return core().state->cube_registers; }

void multiply(void* c, const void* a, const void* b, uint64_t bias, const Product& product) {
    if (product.factors == Factors::other) missing("mad for these element types");
    check_range("mad", "m", product.m, 0, 4095);
    check_range("mad", "k", product.k, 0, 4095);
    check_range("mad", "n", product.n, 0, 4095);
    if (!product.m || !product.k || !product.n) return;
    Multiplication(product).run(c, a, b, bias);
}

}  // namespace scons_ascend::machine
