/* The calls that the recording libacl_op_compiler.so answers. */
#pragma once
#include "acl.h"

#ifdef __cplusplus
extern "C" {
#endif

#define STANDIN_COMPILE_OPTIONS(X)                                                                              \
    X(ACL_PRECISION_MODE) X(ACL_AICORE_NUM) X(ACL_AUTO_TUNE_MODE) X(ACL_OP_SELECT_IMPL_MODE)                    \
    X(ACL_OPTYPELIST_FOR_IMPLMODE) X(ACL_OP_DEBUG_LEVEL) X(ACL_DEBUG_DIR) X(ACL_OP_COMPILER_CACHE_MODE)         \
    X(ACL_OP_COMPILER_CACHE_DIR) X(ACL_OP_PERFORMANCE_MODE) X(ACL_OP_JIT_COMPILE) X(ACL_OP_DETERMINISTIC)       \
    X(ACL_CUSTOMIZE_DTYPES) X(ACL_OP_PRECISION_MODE) X(ACL_ALLOW_HF32) X(ACL_PRECISION_MODE_V2) X(ACL_OP_DEBUG_OPTION)
#define STANDIN_ENUMERATOR(name) name,
typedef enum { STANDIN_COMPILE_OPTIONS(STANDIN_ENUMERATOR) } aclCompileOpt;

aclError aclSetCompileopt(aclCompileOpt option, const char* value);
size_t aclGetCompileoptSize(aclCompileOpt option);
aclError aclGetCompileopt(aclCompileOpt option, char* value, size_t size);

#ifdef __cplusplus
}
#endif
