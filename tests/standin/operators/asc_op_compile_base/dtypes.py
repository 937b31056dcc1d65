"""Element types and formats, by their names in ops-info."""

from typing import NamedTuple


class Dtype(NamedTuple):
    number: int
    ge_name: str
    cxx_name: str


DTYPES = {
    "float32": Dtype(0, "DT_FLOAT", "float"),
    "float16": Dtype(1, "DT_FLOAT16", "half"),
    "int8": Dtype(2, "DT_INT8", "int8_t"),
    "int32": Dtype(3, "DT_INT32", "int32_t"),
    "uint8": Dtype(4, "DT_UINT8", "uint8_t"),
    "int16": Dtype(6, "DT_INT16", "int16_t"),
    "uint16": Dtype(7, "DT_UINT16", "uint16_t"),
    "uint32": Dtype(8, "DT_UINT32", "uint32_t"),
    "int64": Dtype(9, "DT_INT64", "int64_t"),
    "uint64": Dtype(10, "DT_UINT64", "uint64_t"),
    "double": Dtype(11, "DT_DOUBLE", "double"),
    "bool": Dtype(12, "DT_BOOL", "bool"),
    "bfloat16": Dtype(27, "DT_BF16", "bfloat16_t"),
}
FORMAT_NUMBERS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_NZ": 29}
