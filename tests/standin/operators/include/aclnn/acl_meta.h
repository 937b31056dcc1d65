// The types of the aclnn API.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef int32_t aclnnStatus;
typedef void* aclrtStream;
typedef struct aclOpExecutor aclOpExecutor;
typedef struct aclTensor aclTensor;
typedef struct aclTensorList aclTensorList;
typedef struct aclBoolArray aclBoolArray;
typedef struct aclFloatArray aclFloatArray;
typedef struct aclIntArray aclIntArray;
