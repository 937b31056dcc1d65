"""The element types and formats of tensors, under the names and numbers that the vendor's tools give them."""

from typing import NamedTuple


class ElementType(NamedTuple):
    #: As ops-info spells it.
    name: str
    #: In keys, and as an aclDataType.
    number: int
    macro: str
    #: In a kernel.
    c_type: str


ELEMENT_TYPES = {
    each.name: each
    for each in (
        ElementType("float32", 0, "DT_FLOAT", "float"),
        ElementType("float16", 1, "DT_FLOAT16", "half"),
        ElementType("int8", 2, "DT_INT8", "int8_t"),
        ElementType("int32", 3, "DT_INT32", "int32_t"),
        ElementType("uint8", 4, "DT_UINT8", "uint8_t"),
        ElementType("int16", 6, "DT_INT16", "int16_t"),
        ElementType("uint16", 7, "DT_UINT16", "uint16_t"),
        ElementType("uint32", 8, "DT_UINT32", "uint32_t"),
        ElementType("int64", 9, "DT_INT64", "int64_t"),
        ElementType("uint64", 10, "DT_UINT64", "uint64_t"),
        ElementType("double", 11, "DT_DOUBLE", "double"),
        ElementType("bool", 12, "DT_BOOL", "bool"),
        ElementType("complex64", 16, "DT_COMPLEX64", "complex64"),
        ElementType("complex128", 17, "DT_COMPLEX128", "complex128"),
        ElementType("bfloat16", 27, "DT_BF16", "bfloat16_t"),
        ElementType("int4", 29, "DT_INT4", "int4b_t"),
        ElementType("complex32", 33, "DT_COMPLEX32", "complex32"),
        ElementType("hifloat8", 34, "DT_HIFLOAT8", "hifloat8_t"),
        ElementType("float8_e5m2", 35, "DT_FLOAT8_E5M2", "fp8_e5m2_t"),
        ElementType("float8_e4m3fn", 36, "DT_FLOAT8_E4M3FN", "fp8_e4m3fn_t"),
        ElementType("float8_e8m0", 37, "DT_FLOAT8_E8M0", "fp8_e8m0_t"),
        ElementType("float4_e2m1", 40, "DT_FLOAT4_E2M1", "fp4x2_e2m1_t"),
        ElementType("float4_e1m2", 41, "DT_FLOAT4_E1M2", "fp4x2_e1m2_t"),
    )
}

#: The number of each format. Its macro is FORMAT_ and its name.
FORMATS = {
    "NCHW": 0,
    "NHWC": 1,
    "ND": 2,
    "NC1HWC0": 3,
    "FRACTAL_Z": 4,
    "HWCN": 16,
    "NDHWC": 27,
    "FRACTAL_NZ": 29,
    "NCDHW": 30,
}
