// The part of the Matmul header that generated wrappers use. kernel_operator.h does not include it.
#pragma once
#include "kernel_operator.h"

#define REGIST_MATMUL_OBJ(...) AscendC::CrossCoreWaitFlag(15)

namespace matmul {
__aicore__ inline void clearWorkspace(GM_ADDR workspace) { *workspace = 0; }
}  // namespace matmul
