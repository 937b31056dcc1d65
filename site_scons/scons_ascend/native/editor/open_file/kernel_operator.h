// For clangd only. Some kernels define __aicore__ as [aicore] and then include Ascend C. This takes that back.
#pragma clang system_header
#undef __aicore__
#define __aicore__
#include_next "kernel_operator.h"
