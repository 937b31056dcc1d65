// The C interface of a library that holds operators' host code and native/operator/src/c_api.cpp.
//
// Each function returns JSON, which stays valid until the next call into the same library. If the operator's code
// fails or throws, the JSON is {"error": text}. What that code logs goes to standard error.
// Element types and formats go by their names in ops-info, such as "float16" and "ND".
#pragma once

#include <stdint.h>

#define SCONS_ASCEND_EXPORT extern "C" __attribute__((visibility("default")))

struct scons_ascend_tensor {
    const char* dtype;  // Null for an optional tensor that is left out.
    const char* format;
    const int64_t* dims;
    uint64_t rank;
    const void* data;  // May be null.
};

struct scons_ascend_attribute {
    const void* data;  // One or several int64_t, float or bool, or a text with a zero at its end.
    int64_t count;     // The length of a list, and -1 for anything else.
};

// Memory sizes are in bytes.
struct scons_ascend_platform {
    uint64_t soc_version;  // A platform_ascendc::SocVersion.
    uint64_t npu_arch;
    uint64_t cube_cores;
    uint64_t vector_cores;
    uint64_t ub_size;
    uint64_t l1_size;
    uint64_t l0a_size;
    uint64_t l0b_size;
    uint64_t l0c_size;
    uint64_t l2_size;
    uint64_t system_workspace_size;
};

// Tensors and attributes are in the order of the definition, and all of them are listed.
struct scons_ascend_call {
    const char* type;
    const struct scons_ascend_tensor* inputs;
    uint64_t input_count;
    const struct scons_ascend_tensor* outputs;
    uint64_t output_count;
    const struct scons_ascend_attribute* attributes;
    uint64_t attribute_count;
    struct scons_ascend_platform platform;
};

// {"operators": [operator], "tiling_structs": {registered name: struct}}, where
//   operator  = {"type", "file", "line", "attributes": [attribute], "configs": {SoC family: config},
//                "functions": some of ["infer_shape", "infer_dtype", "tiling"], "problems": [text]}
//   attribute = {"name", "presence", "type", "default": text as in ops-info, or null}
//   config    = {"inputs": [tensor], "outputs": [tensor], "options": {"opFile.value": text, ...}}
//   tensor    = {"name", "presence", "dtypes", "formats", "unknown_shape_formats", "value_depend", "follows_shape"}
//   struct    = {"name", "size", "fields": [{"name", "type", "offset", "count" or "struct" if it is one}]}
// Over the toolkit's host API, "file" and "line" are null, and fields that pad a struct stand in for "offset".
// Lists and Follow are written out, so the same index in all "dtypes" and "formats" gives one combination.
SCONS_ASCEND_EXPORT const char* scons_ascend_describe_operators(void);

// {"shapes": [dims of each output, or null if nothing gives them]}. The outputs' dims are ignored.
SCONS_ASCEND_EXPORT const char* scons_ascend_infer_shape(const struct scons_ascend_call* call);

// {"dtypes": [name for each output, or null if nothing gives it]}. The outputs' types are ignored.
SCONS_ASCEND_EXPORT const char* scons_ascend_infer_dtype(const struct scons_ascend_call* call);

// {"tiling_key", "blocks", "workspaces": [bytes], "data": hexadecimal digits}
SCONS_ASCEND_EXPORT const char* scons_ascend_tile(const struct scons_ascend_call* call);
