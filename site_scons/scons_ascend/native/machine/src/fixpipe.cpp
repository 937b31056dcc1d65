// Fixpipe takes a result out of L0C. On the way it may apply ReLU, convert or quantise, and change the layout.
#include "marked_bytes.h"
#include "quantiser.h"
#include "scons_ascend/machine/cube.h"

namespace scons_ascend::machine {
namespace {

bool has_column_parameters(QuantMode_t mode) { return mode == VDEQF16 || mode == VQF322B8_PRE || mode == VREQ8; }

bool suits_types(const ResultCopy& copy) {
    const bool is_from_real = copy.from == Type::f32;
    const bool is_from_integer = copy.from == Type::s32;
    const bool is_to_byte = size_of(copy.to) == 1;
    switch (copy.quantisation) {
        case NoQuant: return (is_from_real || is_from_integer) && copy.to == copy.from;
        case F322F16: return is_from_real && copy.to == Type::f16;
        case F322BF16: return is_from_real && copy.to == Type::bf16;
        case DEQF16:
        case VDEQF16: return is_from_integer && copy.to == Type::f16;
        case QF322B8_PRE:
        case VQF322B8_PRE: return is_from_real && is_to_byte;
        case REQ8:
        case VREQ8: return is_from_integer && is_to_byte;
        default: return false;
    }
}

class ResultTransfer {
public:
    ResultTransfer(const char* name, Memory memory, const ResultCopy& copy)
        : copy_(copy), memory_(memory), fixpipe_(name, Pipe::FIX), element_bytes_(size_of(copy.to)) {
        if (copy.unit_flag) fixpipe_.follow(Pipe::M);
        if (has_column_parameters(copy.quantisation)) {
            const uint64_t table = bit_field(cube_registers().fixpipe_tables, 8, 8) << 7;
            const Rows all = {copy.n * sizeof(uint64_t)};
            const uint8_t* parameters = fixpipe_.read("parameters", Memory::FB, reinterpret_cast<void*>(table), all);
            column_parameters_ = reinterpret_cast<const uint64_t*>(parameters);
        }
    }

    void to_row_major(uint8_t* dst, uint64_t src) {
        const uint64_t matrices = cube_registers().result_matrices;
        const uint64_t count = bit_field(matrices, 0, 16);
        if (!count) {
            undefined_use(fixpipe_.name(), "the count of matrices for a row-major result is 0, or was never set");
        }
        MarkedBuffer converted(copy_.n * element_bytes_);
        for (uint64_t matrix = 0; matrix < count; ++matrix) {
            read_matrix(src + matrix * bit_field(matrices, 16, 16) * result_fractal_bytes);
            uint8_t* first = dst + matrix * bit_field(matrices, 32, 16) * element_bytes_;
            // No row may be written if a later one is out of bounds.
            const Rows rows = {copy_.n * element_bytes_, copy_.m, copy_.dst_stride * element_bytes_};
            fixpipe_.locate("dst", memory_, first, rows.extent(), Use::write);
            for (uint64_t row = 0; row < copy_.m; ++row) {
                convert(converted.at(0), row, 0, copy_.n);
                write(first + row * copy_.dst_stride * element_bytes_, converted.at(0), copy_.n * element_bytes_);
            }
        }
    }

    // A column of fractals keeps its 16 elements in a row, unless those would not make a whole block.
    void to_fractals(uint8_t* dst, uint64_t src) {
        const uint64_t usual_width = copy_.splits_channels ? 8 : element_bytes_ == 1 ? 32 : result_columns;
        const uint64_t columns = round_up(copy_.n, std::min(usual_width, result_columns));
        MarkedBuffer converted(copy_.m * usual_width * element_bytes_);
        read_matrix(src);
        for (uint64_t first = 0; first < columns; first += usual_width) {
            const uint64_t width = std::min(usual_width, columns - first);
            const uint64_t row_bytes = width * element_bytes_;
            for (uint64_t row = 0; row < copy_.m; ++row) convert(converted.at(row * row_bytes), row, first, width);
            write(dst + first / usual_width * copy_.dst_stride * block_bytes, converted.at(0), copy_.m * row_bytes);
        }
    }

private:
    uint64_t band_pitch() const { return copy_.src_stride * result_row_bytes; }

    void read_matrix(uint64_t offset) {
        const Rows bands = {copy_.m * result_row_bytes, pieces_of(copy_.n, result_columns), band_pitch()};
        const void* start = reinterpret_cast<void*>(offset);
        const uint8_t* first = fixpipe_.read("src", Memory::L0C, start, bands, result_row_bytes);
        matrix_ = MarkedBytes::in(Memory::L0C, first);
    }

    void convert(MarkedBytes to, uint64_t row, uint64_t first_column, uint64_t count) const {
        const bool is_plain_copy = copy_.quantisation == NoQuant && !copy_.relu;
        uint64_t done = 0;
        while (done < count) {
            const uint64_t column = first_column + done;
            const uint64_t lane = column % result_columns;
            const uint64_t run = std::min(count - done, result_columns - lane);
            const MarkedBytes band = matrix_ + column / result_columns * band_pitch();
            const MarkedBytes from = band + row * result_row_bytes + lane * 4;
            const MarkedBytes next = to + done * element_bytes_;
            if (is_plain_copy) {
                next.copy_from(from, run * 4);
            } else {
                convert_run(next, from, column, run);
            }
            done += run;
        }
    }

    void convert_run(MarkedBytes to, MarkedBytes from, uint64_t first_column, uint64_t count) const {
        for (uint64_t index = 0; index < count; ++index) {
            const uint64_t column = first_column + index;
            Quantiser quantiser = {cube_registers().quantisation};
            if (column_parameters_ && column < copy_.n) quantiser.bits = column_parameters_[column];
            const uint32_t result = converted_bits(reinterpret_cast<const uint32_t*>(from.bytes)[index], quantiser);
            memcpy(to.bytes + index * element_bytes_, &result, element_bytes_);
            memset(to.marks + index * element_bytes_, from.marks[index * 4], element_bytes_);
        }
    }

    uint32_t converted_bits(uint32_t bits, Quantiser quantiser) const {
        const bool is_real = copy_.from == Type::f32;
        const bool is_negative = is_real ? bit_cast<float>(bits) < 0 : int32_t(bits) < 0;
        if (copy_.relu && is_negative) bits = 0;
        if (copy_.quantisation == NoQuant) return bits;
        const float value = is_real ? bit_cast<float>(bits) : quantiser.as_real(int32_t(bits));
        if (element_bytes_ == 1) return quantiser.as_byte(value);
        if (copy_.to == Type::bf16) return Float16<7>(value).bits;
        return Float16<10>(is_real ? value : quantiser.scaled(value)).bits;
    }

    void write(uint8_t* address, MarkedBytes from, uint64_t length) {
        if (memory_ == Memory::GM) return fixpipe_.store("dst", address, from.bytes, length, from.marks);
        MarkedBytes::in(memory_, fixpipe_.write("dst", memory_, address, {length})).copy_from(from, length);
    }

    const ResultCopy& copy_;
    const Memory memory_;
    Instruction fixpipe_;
    const uint64_t element_bytes_;
    const uint64_t* column_parameters_ = nullptr;
    MarkedBytes matrix_ = {};
};

}  // namespace

void copy_result(const char* name, Memory memory, void* dst, const void* src, const ResultCopy& copy) {
    if (!suits_types(copy)) fail(name, "the mode of quantisation does not suit the types of src and dst on this chip");
    if (copy.relu > 1) missing("Fixpipe with a ReLU that takes parameters");
    if (copy.splits_channels && (copy.to != Type::f32 || copy.is_row_major)) {
        fail(name, "it splits channels only for a result of floats that stays in fractals");
    }
    check_range(name, "nSize", copy.n, 0, 4095);
    if (!copy.m || !copy.n) return;
    ResultTransfer transfer(name, memory, copy);
    if (copy.is_row_major) {
        transfer.to_row_major(static_cast<uint8_t*>(dst), local_offset(src));
    } else {
        transfer.to_fractals(static_cast<uint8_t*>(dst), local_offset(src));
    }
}

void set_fixpipe_register(FixpipeRegister which, uint64_t value) {
    CubeRegisters& cube = cube_registers();
    switch (which) {
        case FixpipeRegister::matrices: cube.result_matrices = value; break;
        case FixpipeRegister::quantisation: cube.quantisation = value; break;
        case FixpipeRegister::tables: cube.fixpipe_tables = value; break;
    }
}

}  // namespace scons_ascend::machine
