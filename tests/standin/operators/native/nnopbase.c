// libnnopbase.so: what the generated aclnn functions call. The stand-in has no NPU, so every call fails.
#include "aclnn/acl_meta.h"

enum { RUNTIME_ERROR = 361001 };

aclnnStatus NnopbaseRunForWorkspace(void* executor, uint64_t* workspace_size) { return RUNTIME_ERROR; }

aclnnStatus NnopbaseRunWithWorkspace(void* executor, aclrtStream stream, void* workspace, uint64_t workspace_size) {
    return RUNTIME_ERROR;
}
