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

namespace scons_ascend {

struct DataTypeFacts {
    ge::DataType type;
    const char* name;  // As ops-info spells it.
    int bits;
};

inline constexpr DataTypeFacts data_types[] = {
    {ge::DT_FLOAT, "float32", 32},
    {ge::DT_FLOAT16, "float16", 16},
    {ge::DT_INT8, "int8", 8},
    {ge::DT_INT32, "int32", 32},
    {ge::DT_UINT8, "uint8", 8},
    {ge::DT_INT16, "int16", 16},
    {ge::DT_UINT16, "uint16", 16},
    {ge::DT_UINT32, "uint32", 32},
    {ge::DT_INT64, "int64", 64},
    {ge::DT_UINT64, "uint64", 64},
    {ge::DT_DOUBLE, "double", 64},
    {ge::DT_BOOL, "bool", 8},
    {ge::DT_COMPLEX64, "complex64", 64},
    {ge::DT_COMPLEX128, "complex128", 128},
    {ge::DT_BF16, "bfloat16", 16},
    {ge::DT_INT4, "int4", 4},
    {ge::DT_COMPLEX32, "complex32", 32},
    {ge::DT_HIFLOAT8, "hifloat8", 8},
    {ge::DT_FLOAT8_E5M2, "float8_e5m2", 8},
    {ge::DT_FLOAT8_E4M3FN, "float8_e4m3fn", 8},
    {ge::DT_FLOAT8_E8M0, "float8_e8m0", 8},
    {ge::DT_FLOAT4_E2M1, "float4_e2m1", 4},
    {ge::DT_FLOAT4_E1M2, "float4_e1m2", 4},
};

struct FormatFacts {
    ge::Format format;
    const char* name;  // As ops-info spells it.
};

inline constexpr FormatFacts formats[] = {
    {ge::FORMAT_NCHW, "NCHW"},       {ge::FORMAT_NHWC, "NHWC"},             {ge::FORMAT_ND, "ND"},
    {ge::FORMAT_NC1HWC0, "NC1HWC0"}, {ge::FORMAT_FRACTAL_Z, "FRACTAL_Z"},   {ge::FORMAT_HWCN, "HWCN"},
    {ge::FORMAT_NDHWC, "NDHWC"},     {ge::FORMAT_FRACTAL_NZ, "FRACTAL_NZ"}, {ge::FORMAT_NCDHW, "NCDHW"},
};

inline const char* name_of(ge::DataType type) {
    for (const DataTypeFacts& each : data_types) {
        if (each.type == type) return each.name;
    }
    return "undefined";
}

inline const char* name_of(ge::Format format) {
    for (const FormatFacts& each : formats) {
        if (each.format == format) return each.name;
    }
    return "undefined";
}

}  // namespace scons_ascend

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
