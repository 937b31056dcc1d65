// The names that ops-info has for element types and formats. Include it after the header that defines those, which
// is types.h or the toolkit's own.
#pragma once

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
