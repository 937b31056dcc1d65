// The CPU compiles no operators at run time, so their options are accepted and have no effect.
#pragma once

#include "acl_base.h"

typedef enum {
    ACL_PRECISION_MODE,
    ACL_AICORE_NUM,
    ACL_AUTO_TUNE_MODE,
    ACL_OP_SELECT_IMPL_MODE,
    ACL_OPTYPELIST_FOR_IMPLMODE,
    ACL_OP_DEBUG_LEVEL,
    ACL_DEBUG_DIR,
    ACL_OP_COMPILER_CACHE_MODE,
    ACL_OP_COMPILER_CACHE_DIR,
    ACL_OP_PERFORMANCE_MODE,
    ACL_OP_JIT_COMPILE,
    ACL_OP_DETERMINISTIC,
    ACL_CUSTOMIZE_DTYPES,
    ACL_OP_PRECISION_MODE,
    ACL_ALLOW_HF32,
    ACL_PRECISION_MODE_V2,
    ACL_OP_DEBUG_OPTION,
} aclCompileOpt;

SCONS_ASCEND_ACL aclError aclSetCompileopt(aclCompileOpt, const char* value) {
    return value ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}
SCONS_ASCEND_ACL size_t aclGetCompileoptSize(aclCompileOpt) { return 0; }
SCONS_ASCEND_ACL aclError aclGetCompileopt(aclCompileOpt, char*, size_t) { return ACL_ERROR_FEATURE_UNSUPPORTED; }
