// The path of a matrix product: global memory, L1, L0A and L0B, L0C, global memory.
//
// The cube unit works on tiles of 16 x 16 elements, called fractals. For 16-bit inputs on A2 and A3:
//   L0A  fractals row by row, each stored row by row
//   L0B  fractals row by row, each stored column by column
//   L0C  fractals column by column, each stored row by row
#pragma once

#include "copy.h"

enum QuantMode_t { NoQuant, F322F16, F322BF16 };

namespace AscendC {

struct Nd2NzParams {
    Nd2NzParams() {}
    Nd2NzParams(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t srcMatrix, uint16_t srcRow,
                uint16_t dstC0, uint16_t dstRow, uint16_t dstMatrix)
        : ndNum(matrices), nValue(rows), dValue(columns), srcNdMatrixStride(srcMatrix), srcDValue(srcRow),
          dstNzC0Stride(dstC0), dstNzNStride(dstRow), dstNzMatrixStride(dstMatrix) {}

    uint16_t ndNum = 0, nValue = 0, dValue = 0;
    uint16_t srcNdMatrixStride = 0, srcDValue = 0;  // In elements.
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0;   // In 32 bytes.
    uint16_t dstNzMatrixStride = 0;                 // In elements.
};

struct LoadData2DParams {
    LoadData2DParams() {}
    LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t stride, uint8_t id, uint16_t gap, bool transpose,
                     uint8_t mode)
        : startIndex(start), srcStride(stride), dstGap(gap), repeatTimes(repeats), sid(id), addrMode(mode),
          ifTranspose(transpose) {}

    uint16_t startIndex = 0, srcStride = 0, dstGap = 0;  // In fractals.
    uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
    bool ifTranspose = false;
};

struct MmadParams {
    MmadParams() {}
    MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t unit, bool fromBias, bool fromZero)
        : m(rows), n(columns), k(depth), unitFlag(unit), cmatrixSource(fromBias), cmatrixInitVal(fromZero) {}

    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false, cmatrixInitVal = true;
};

struct FixpipeParamsV220 {
    FixpipeParamsV220() {}
    FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t srcRows, uint32_t dstRow, bool relu)
        : nSize(columns), mSize(rows), srcStride(srcRows), dstStride(dstRow), reluEn(relu) {}
    FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t srcRows, uint32_t dstRow, bool relu, QuantMode_t quant,
                      int64_t scale, uint16_t matrices, uint16_t srcMatrix, uint16_t dstMatrix, uint8_t unit,
                      bool split = false)
        : nSize(columns), mSize(rows), srcStride(srcRows), dstStride(dstRow), reluEn(relu), quantPre(quant),
          deqScalar(scale), ndNum(matrices), srcNdStride(srcMatrix), dstNdStride(dstMatrix), unitFlag(unit),
          isChannelSplit(split) {}

    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;  // No mode of the subset uses it.
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

enum class CO2Layout : uint8_t { ROW_MAJOR = 1 };
struct FixpipeConfig {
    CO2Layout format;
};
inline constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};

}  // namespace AscendC

namespace scons_ascend {

constexpr uint64_t side = 16, fractal = side * side, fractal_bytes = 512;

// The unit flag only overlaps Mmad with Fixpipe, which changes no result.
inline void check_unit_flag(const char* api, uint8_t flag) {
    if (flag == 1 || flag > 3) fail(api, "unitFlag is %u; it must be 0, 2 or 3", flag);
}

inline void copy_nd_to_nz(const LocalSpan& dst, const GlobalSpan& src, const AscendC::Nd2NzParams& params,
                          size_t element) {
    const char* api = "DataCopy";
    check_supported(api, dst.checked_memory(api, "dst") == Hardware::L1, "Nd2NzParams with dst not in L1");
    if (!is_loader(dst) || !params.ndNum || !params.nValue || !params.dValue) return;
    check_range(api, "ndNum", params.ndNum, 0, 4095);
    check_range(api, "nValue", params.nValue, 0, 16384);
    check_range(api, "srcDValue", params.srcDValue, 1, 65535);
    check_range(api, "dstNzC0Stride", params.dstNzC0Stride, 1, 16384);
    check_range(api, "dstNzNStride", params.dstNzNStride, 1, 16384);
    const auto src_at = [&](uint64_t matrix, uint64_t row) {
        return (matrix * params.srcNdMatrixStride + row * params.srcDValue) * element;
    };
    const auto dst_at = [&](uint64_t matrix, uint64_t row, uint64_t block) {
        return matrix * params.dstNzMatrixStride * element +
               (row * params.dstNzNStride + block * params.dstNzC0Stride) * block_bytes;
    };
    const uint64_t length = params.dValue * element, blocks = (length + block_bytes - 1) / block_bytes;
    const uint64_t last_matrix = params.ndNum - 1, last_row = params.nValue - 1;
    uint8_t* to = dst.access(api, "dst", Hardware::L1, dst_at(last_matrix, last_row, blocks - 1) + block_bytes);
    const uint8_t* from = src.access(api, "src", src_at(last_matrix, last_row) + length, false);
    for (uint64_t matrix = 0; matrix <= last_matrix; ++matrix) {
        for (uint64_t row = 0; row <= last_row; ++row) {
            __builtin_memset(to + dst_at(matrix, row, blocks - 1), 0, block_bytes);
            for (uint64_t done = 0; done < length; done += block_bytes) {
                __builtin_memcpy(to + dst_at(matrix, row, done / block_bytes), from + src_at(matrix, row) + done,
                                 length - done < block_bytes ? length - done : block_bytes);
            }
        }
    }
}

inline void load_fractals(const LocalSpan& dst, const LocalSpan& src, const AscendC::LoadData2DParams& params) {
    const char* api = "LoadData";
    if (!has_cube_unit() || !params.repeatTimes) return;
    check_supported(api, params.addrMode == 0, "an addrMode other than 0");
    const Hardware memory = dst.checked_memory(api, "dst");
    if (memory != Hardware::L0A && memory != Hardware::L0B) {
        fail(api, "dst is in %s; it must be in L0A or L0B", facts(memory).name);
    }
    const Rows rows = {params.repeatTimes, fractal_bytes, params.srcStride * fractal_bytes,
                       (params.dstGap + 1) * fractal_bytes};
    const uint64_t skipped = params.startIndex * fractal_bytes;
    uint8_t* to = dst.access(api, "dst", memory, rows.dst_bytes(), fractal_bytes);
    const uint8_t* from = src.access(api, "src", Hardware::L1, skipped + rows.src_bytes()) + skipped;
    if (!params.ifTranspose) return rows.copy(to, from);
    for (uint64_t index = 0; index < rows.count; ++index) {
        uint16_t* out = reinterpret_cast<uint16_t*>(to + index * rows.dst_pitch);
        const uint16_t* in = reinterpret_cast<const uint16_t*>(from + index * rows.src_pitch);
        for (uint64_t at = 0; at < fractal; ++at) out[at] = in[at % side * side + at / side];
    }
}

// Adds the product of one fractal of L0A and one of L0B, over `depth` columns and rows, to one of L0C.
template <class T>
void multiply_fractals(float* c, const T* a, const T* b, uint64_t depth) {
    float right[side][side];
    for (uint64_t at = 0; at < fractal; ++at) right[at % side][at / side] = b[at];
    for (uint64_t row = 0; row < side; ++row) {
        for (uint64_t inner = 0; inner < depth; ++inner) {
            const float left = a[row * side + inner];
            for (uint64_t column = 0; column < side; ++column) c[row * side + column] += left * right[inner][column];
        }
    }
}

}  // namespace scons_ascend

namespace AscendC {

template <typename T>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
    scons_ascend::copy_nd_to_nz(dst.span_, src.span_, params, sizeof(T));
}

template <typename T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params) {
    static_assert(sizeof(T) == 2, "LoadData: elements of other than 16 bits are outside the CPU subset");
    scons_ascend::load_fractals(dst.span_, src.span_, params);
}

template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, const MmadParams& params) {
    using namespace scons_ascend;
    static_assert(std::is_same_v<T, float> && std::is_same_v<U, S> && is_one_of<U, half, bfloat16_t>,
                  "Mmad: types other than half or bfloat16_t into float are outside the CPU subset");
    if (!has_cube_unit() || !params.m || !params.n || !params.k) return;
    check_range("Mmad", "m", params.m, 0, 4095);
    check_range("Mmad", "n", params.n, 0, 4095);
    check_range("Mmad", "k", params.k, 0, 4095);
    check_unit_flag("Mmad", params.unitFlag);
    check_supported("Mmad", params.m != 1, "m = 1, which selects the GEMV layout,");
    check_supported("Mmad", !params.cmatrixSource, "cmatrixSource");
    const uint64_t rows = (params.m + side - 1) / side, columns = (params.n + side - 1) / side;
    const uint64_t depth = (params.k + side - 1) / side, c_bytes = fractal * sizeof(float);
    auto* c = reinterpret_cast<float*>(
        dst.span_.access("Mmad", "dst", Hardware::L0C, rows * columns * c_bytes, c_bytes));
    auto* a = reinterpret_cast<const U*>(
        fm.span_.access("Mmad", "fm", Hardware::L0A, rows * depth * fractal_bytes, fractal_bytes));
    auto* b = reinterpret_cast<const U*>(
        filter.span_.access("Mmad", "filter", Hardware::L0B, depth * columns * fractal_bytes, fractal_bytes));
    if (params.cmatrixInitVal) __builtin_memset(c, 0, rows * columns * c_bytes);
    for (uint64_t row = 0; row < rows; ++row) {
        for (uint64_t column = 0; column < columns; ++column) {
            for (uint64_t inner = 0; inner < depth; ++inner) {
                const uint64_t left = params.k - inner * side;
                multiply_fractals(c + (column * rows + row) * fractal, a + (row * depth + inner) * fractal,
                                  b + (inner * columns + column) * fractal, left < side ? left : side);
            }
        }
    }
}

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const GlobalTensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {
    using namespace scons_ascend;
    static_assert(std::is_same_v<U, float> && is_one_of<T, float, half, bfloat16_t>,
                  "Fixpipe: types other than float into float, half or bfloat16_t are outside the CPU subset");
    if (!has_cube_unit() || !params.mSize || !params.nSize || !params.ndNum) return;
    check_range("Fixpipe", "nSize", params.nSize, 0, 4095);
    check_range("Fixpipe", "mSize", params.mSize, 0, 8192);
    check_range("Fixpipe", "dstStride", params.dstStride, 1, UINT32_MAX);
    check_unit_flag("Fixpipe", params.unitFlag);
    check_supported("Fixpipe", params.ndNum == 1, "an ndNum above 1");
    check_supported("Fixpipe", !params.isChannelSplit, "isChannelSplit");
    constexpr QuantMode_t needed = std::is_same_v<T, half> ? F322F16 : std::is_same_v<T, float> ? NoQuant : F322BF16;
    const char* const names[] = {"NoQuant", "F322F16", "F322BF16"};
    if (params.quantPre != needed) fail("Fixpipe", "quantPre must be %s for the type of dst", names[needed]);
    const auto src_at = [&](uint64_t row, uint64_t column) {
        return (column / side * params.srcStride + row) * side + column % side;
    };
    const uint64_t last_row = params.mSize - 1, last_column = params.nSize - 1;
    const uint64_t src_bytes = round_up(src_at(last_row, last_column) + 1, side) * sizeof(float);
    auto* from = reinterpret_cast<const float*>(src.span_.access("Fixpipe", "src", Hardware::L0C, src_bytes, 64));
    uint8_t* to = dst.span_.access("Fixpipe", "dst", (last_row * params.dstStride + params.nSize) * sizeof(T), true);
    for (uint64_t row = 0; row <= last_row; ++row) {
        for (uint64_t column = 0; column <= last_column; ++column) {
            const float sum = from[src_at(row, column)];
            const T value = params.reluEn && sum < 0 ? 0.0f : sum;
            __builtin_memcpy(to + (row * params.dstStride + column) * sizeof(T), &value, sizeof value);
        }
    }
}

}  // namespace AscendC
