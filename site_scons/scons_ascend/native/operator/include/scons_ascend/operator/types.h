// Status codes, element types and formats. Their numbers are part of tiling keys and of a package's index.
#pragma once

#include <cstddef>
#include <cstdint>

#include "graph/c_types.h"

namespace ge {

using graphStatus = uint32_t;
using Status = uint32_t;
using char_t = char;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

enum DataType {
    DT_FLOAT = C_DT_FLOAT,
    DT_FLOAT16 = C_DT_FLOAT16,
    DT_INT8 = C_DT_INT8,
    DT_INT32 = C_DT_INT32,
    DT_UINT8 = C_DT_UINT8,
    DT_INT16 = C_DT_INT16,
    DT_UINT16 = C_DT_UINT16,
    DT_UINT32 = C_DT_UINT32,
    DT_INT64 = C_DT_INT64,
    DT_UINT64 = C_DT_UINT64,
    DT_DOUBLE = C_DT_DOUBLE,
    DT_BOOL = C_DT_BOOL,
    DT_COMPLEX64 = C_DT_COMPLEX64,
    DT_COMPLEX128 = C_DT_COMPLEX128,
    DT_BF16 = C_DT_BF16,
    DT_UNDEFINED = C_DT_UNDEFINED,
    DT_INT4 = C_DT_INT4,
    DT_COMPLEX32 = C_DT_COMPLEX32,
    DT_HIFLOAT8 = C_DT_HIFLOAT8,
    DT_FLOAT8_E5M2 = C_DT_FLOAT8_E5M2,
    DT_FLOAT8_E4M3FN = C_DT_FLOAT8_E4M3FN,
    DT_FLOAT8_E8M0 = C_DT_FLOAT8_E8M0,
    DT_FLOAT4_E2M1 = C_DT_FLOAT4_E2M1,
    DT_FLOAT4_E1M2 = C_DT_FLOAT4_E1M2,
};

enum Format {
    FORMAT_NCHW = C_FORMAT_NCHW,
    FORMAT_NHWC = C_FORMAT_NHWC,
    FORMAT_ND = C_FORMAT_ND,
    FORMAT_NC1HWC0 = C_FORMAT_NC1HWC0,
    FORMAT_FRACTAL_Z = C_FORMAT_FRACTAL_Z,
    FORMAT_HWCN = C_FORMAT_HWCN,
    FORMAT_NDHWC = C_FORMAT_NDHWC,
    FORMAT_FRACTAL_NZ = C_FORMAT_FRACTAL_NZ,
    FORMAT_NCDHW = C_FORMAT_NCDHW,
};

}  // namespace ge

#include "type_names.h"

namespace ge {

// A type of less than a byte gives this number plus its bits.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

inline int GetSizeByDataType(DataType type) {
    for (const scons_ascend::DataTypeFacts& each : scons_ascend::data_types) {
        if (each.type != type) continue;
        if (each.bits < 8) return kDataTypeSizeBitOffset + each.bits;
        return each.bits / 8;
    }
    return -1;
}

inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }

}  // namespace ge
