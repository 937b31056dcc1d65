// The kernel's side of template tiling keys. The declarations matter only to a scan, in which they leave the lists that
// formats/cxx/template_keys.py reads.
#pragma once

#include "../../../scons_ascend/macros.h"
#include "../../../scons_ascend/tensor_types.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

#ifdef SCONS_ASCEND_IS_SCAN
#define SCONS_ASCEND_KEY_LIST(title, ...) @@title@@ = {__VA_ARGS__}
#define ASCENDC_TPL_ARGS_SEL(...) @@{__VA_ARGS__}
#else
#define SCONS_ASCEND_KEY_LIST(title, ...)
#define ASCENDC_TPL_ARGS_SEL(...)
#endif

#define ASCENDC_TPL_ARGS_DECL(type, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_ARGS_DECL_##type, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_DTYPE_DECL_##name, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_DATATYPE_DECL_##name, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_FORMAT_DECL_##name, __VA_ARGS__)
#define ASCENDC_TPL_UINT_DECL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_UINT_DECL_##name, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_BOOL_DECL_##name, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) \
    SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_SHARED_KERNEL_TYPE_DECL_##name, __VA_ARGS__)

#define ASCENDC_TPL_SEL(...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_LISTS, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_DTYPE_SEL_##name, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_DATATYPE_SEL_##name, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_FORMAT_SEL_##name, __VA_ARGS__)
#define ASCENDC_TPL_UINT_SEL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_UINT_SEL_##name, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_BOOL_SEL_##name, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) \
    SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL_##name, __VA_ARGS__)
#define ASCENDC_TPL_TILING_STRUCT_SEL(type, ...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_TILING_STRUCT_SEL_##type, )
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) SCONS_ASCEND_KEY_LIST(ASCENDC_TPL_KERNEL_TYPE_SEL, __VA_ARGS__)
// Every launch on the CPU is deterministic.
#define ASCENDC_TPL_DETERMINISTIC_SEL(...)

// Gives the type for the number of an element type.
template <int number>
struct TypeFromId;

#define SCONS_ASCEND_TYPE_FROM_ID(number, element) \
    template <>                                    \
    struct TypeFromId<number> {                    \
        using type = element;                      \
    }

SCONS_ASCEND_TYPE_FROM_ID(DT_FLOAT, float);
SCONS_ASCEND_TYPE_FROM_ID(DT_FLOAT16, half);
SCONS_ASCEND_TYPE_FROM_ID(DT_BF16, bfloat16_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_DOUBLE, double);
SCONS_ASCEND_TYPE_FROM_ID(DT_BOOL, bool);
SCONS_ASCEND_TYPE_FROM_ID(DT_INT8, int8_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_INT16, int16_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_INT32, int32_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_INT64, int64_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_UINT8, uint8_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_UINT16, uint16_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_UINT32, uint32_t);
SCONS_ASCEND_TYPE_FROM_ID(DT_UINT64, uint64_t);
