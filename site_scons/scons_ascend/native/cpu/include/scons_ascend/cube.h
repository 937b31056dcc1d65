// The path of a matrix product: global memory, L1, L0A and L0B, L0C, global memory.
//
// The cube unit works on tiles of 16 x 16 elements, called fractals. For 16-bit inputs on A2 and A3:
//   L0A  fractals row by row, each stored row by row
//   L0B  fractals row by row, each stored column by column
//   L0C  fractals column by column, each stored row by row
#pragma once

#include "copy.h"
#include "scons_ascend/machine/cube.h"
#include "scons_ascend/machine/fractals.h"
#include "scons_ascend/machine/matrix_copies.h"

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

inline void check_unit_flag(const char* api, uint8_t flag) {
    if (flag == 1 || flag > 3) fail(api, "unitFlag is %u; it must be 0, 2 or 3", flag);
}

inline void copy_nd_to_nz(const LocalSpan& dst, const GlobalSpan& src, const AscendC::Nd2NzParams& params,
                          uint32_t element) {
    ApiCall call("DataCopy");
    const char* api = call.name;
    check_supported(api, dst.checked_memory(api, "dst") == Memory::L1, "Nd2NzParams with dst not in L1");
    if (!is_loader(dst) || !params.ndNum || !params.nValue || !params.dValue) return;
    check_range(api, "ndNum", params.ndNum, 0, 4095);
    check_range(api, "nValue", params.nValue, 0, 16384);
    check_range(api, "srcDValue", params.srcDValue, 1, 65535);
    check_range(api, "dstNzC0Stride", params.dstNzC0Stride, 1, 16384);
    check_range(api, "dstNzNStride", params.dstNzNStride, 1, 16384);
    void* to = dst.operand(call, "dst", Memory::L1);
    machine::copy_to_l1_as_blocks(api, to, src.operand(call, "src"), element,
                                  {params.ndNum, params.nValue, params.dValue, params.srcNdMatrixStride,
                                   params.srcDValue, params.dstNzC0Stride, params.dstNzNStride,
                                   params.dstNzMatrixStride});
}

inline void load_to_l0(const LocalSpan& dst, const LocalSpan& src, const AscendC::LoadData2DParams& params) {
    if (!has_cube_unit() || !params.repeatTimes) return;
    ApiCall call("LoadData");
    check_supported(call.name, params.addrMode == 0, "an addrMode other than 0");
    const Memory memory = dst.checked_memory(call.name, "dst");
    if (memory != Memory::L0A && memory != Memory::L0B) {
        fail(call.name, "dst is in %s; it must be in L0A or L0B", name_of(memory));
    }
    void* to = dst.operand(call, "dst", memory);
    const void* from = src.operand(call, "src", Memory::L1);
    machine::load_fractals({call.name, Memory::L1, memory, 16}, to, from,
                           {params.startIndex, params.repeatTimes, params.srcStride, params.dstGap, false},
                           params.ifTranspose);
}

inline void multiply_in_l0(const LocalSpan& dst, const LocalSpan& fm, const LocalSpan& filter, machine::Factors factors,
                           const AscendC::MmadParams& params) {
    if (!has_cube_unit() || !params.m || !params.n || !params.k) return;
    ApiCall call("Mmad");
    check_unit_flag(call.name, params.unitFlag);
    check_supported(call.name, !params.cmatrixSource, "cmatrixSource");
    void* c = dst.operand(call, "dst", Memory::L0C);
    const void* a = fm.operand(call, "fm", Memory::L0A);
    const void* b = filter.operand(call, "filter", Memory::L0B);
    machine::multiply(c, a, b, {factors, params.m, params.k, params.n, params.unitFlag, false, false,
                                params.cmatrixInitVal});
}

template <class T>
constexpr QuantMode_t mode_for() {
    if (std::is_same_v<T, half>) return F322F16;
    if (std::is_same_v<T, bfloat16_t>) return F322BF16;
    return NoQuant;
}

template <class T>
void copy_product(const GlobalSpan& dst, const LocalSpan& src, const AscendC::FixpipeParamsV220& params) {
    if (!has_cube_unit() || !params.mSize || !params.nSize || !params.ndNum) return;
    ApiCall call("Fixpipe");
    const char* api = call.name;
    check_range(api, "mSize", params.mSize, 0, 8192);
    check_range(api, "dstStride", params.dstStride, 1, UINT32_MAX);
    check_unit_flag(api, params.unitFlag);
    check_supported(api, params.ndNum == 1, "an ndNum above 1");
    check_supported(api, !params.isChannelSplit, "isChannelSplit");
    const char* const mode_names[] = {"NoQuant", "F322F16", "F322BF16"};
    constexpr QuantMode_t needed = mode_for<T>();
    if (params.quantPre != needed) fail(api, "quantPre must be %s for the type of dst", mode_names[needed]);
    const float* from = static_cast<float*>(src.operand(call, "src", Memory::L0C));
    T* to = static_cast<T*>(dst.operand(call, "dst"));
    set_nd_para(params.ndNum);
    copy_matrix_cc_to_gm(to, from, 0, params.nSize, params.mSize, params.dstStride, params.srcStride, params.unitFlag,
                         params.quantPre, params.reluEn, false, true);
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
    scons_ascend::load_to_l0(dst.span_, src.span_, params);
}

template <typename T, typename U, typename S>
void Mmad(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter, const MmadParams& params) {
    using namespace scons_ascend;
    static_assert(std::is_same_v<T, float> && std::is_same_v<U, S> && is_one_of<U, half, bfloat16_t>,
                  "Mmad: types other than half or bfloat16_t into float are outside the CPU subset");
    const auto factors = std::is_same_v<U, half> ? machine::Factors::f16 : machine::Factors::bf16;
    multiply_in_l0(dst.span_, fm.span_, filter.span_, factors, params);
}

template <typename T, typename U, const FixpipeConfig& config = CFG_ROW_MAJOR>
void Fixpipe(const GlobalTensor<T>& dst, const LocalTensor<U>& src, const FixpipeParamsV220& params) {
    using namespace scons_ascend;
    static_assert(std::is_same_v<U, float> && is_one_of<T, float, half, bfloat16_t>,
                  "Fixpipe: types other than float into float, half or bfloat16_t are outside the CPU subset");
    copy_product<T>(dst.span_, src.span_, params);
}

}  // namespace AscendC
