// The types and codes of the ACL subset, with the vendor's names and values.
#pragma once

#if !defined(__cplusplus) || __cplusplus < 201703L
#error "On soc=host, ACL is a header-only library that needs C++17."
#endif

#include <stddef.h>
#include <stdint.h>

#include "scons_ascend/machine/half.h"

// Hidden, so that these never stand in for a real ACL in the same process, nor it for them.
#define SCONS_ASCEND_ACL extern "C" __attribute__((visibility("hidden"))) inline

typedef int aclError;
typedef uint16_t aclFloat16;
typedef void *aclrtStream, *aclrtContext, *aclrtEvent, *aclrtBinHandle, *aclrtFuncHandle;

static const int ACL_SUCCESS = 0;
static const int ACL_ERROR_NONE = 0;
static const int ACL_ERROR_INVALID_PARAM = 100000;
static const int ACL_ERROR_UNINITIALIZE = 100001;
static const int ACL_ERROR_REPEAT_INITIALIZE = 100002;
static const int ACL_ERROR_INVALID_FILE = 100003;
static const int ACL_ERROR_BAD_ALLOC = 200000;
static const int ACL_ERROR_FEATURE_UNSUPPORTED = 200006;
static const int ACL_ERROR_INTERNAL_ERROR = 500000;
static const int ACL_ERROR_FAILURE = 500001;
#define ACL_ERROR_RT_INVALID_DEVICEID 107001
#define ACL_ERROR_RT_AICORE_EXCEPTION 507015
#define ACL_ERROR_RT_KERNEL_LOOKUP 507027

typedef enum {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT = 0,
    ACL_FLOAT16 = 1,
    ACL_INT8 = 2,
    ACL_INT32 = 3,
    ACL_UINT8 = 4,
    ACL_INT16 = 6,
    ACL_UINT16 = 7,
    ACL_UINT32 = 8,
    ACL_INT64 = 9,
    ACL_UINT64 = 10,
    ACL_DOUBLE = 11,
    ACL_BOOL = 12,
    ACL_BF16 = 27,
    ACL_FLOAT8_E5M2 = 35,
    ACL_FLOAT8_E4M3FN = 36,
} aclDataType;

SCONS_ASCEND_ACL size_t aclDataTypeSize(aclDataType type) {
    switch (type) {
        case ACL_INT8: case ACL_UINT8: case ACL_BOOL: case ACL_FLOAT8_E5M2: case ACL_FLOAT8_E4M3FN: return 1;
        case ACL_INT16: case ACL_UINT16: case ACL_FLOAT16: case ACL_BF16: return 2;
        case ACL_INT32: case ACL_UINT32: case ACL_FLOAT: return 4;
        case ACL_INT64: case ACL_UINT64: case ACL_DOUBLE: return 8;
        default: return 0;
    }
}

SCONS_ASCEND_ACL aclFloat16 aclFloatToFloat16(float value) { return scons_ascend::Float16<10>(value).bits; }

SCONS_ASCEND_ACL float aclFloat16ToFloat(aclFloat16 value) {
    scons_ascend::Float16<10> number;
    number.bits = value;
    return number;
}

#ifndef SCONS_ASCEND_SOC
#define SCONS_ASCEND_SOC "host"
#endif

SCONS_ASCEND_ACL const char* aclrtGetSocName() { return SCONS_ASCEND_SOC; }
