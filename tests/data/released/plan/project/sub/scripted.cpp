#include "kernel_operator.h"
#include "made.h"
extern "C" __global__ __aicore__ void scripted(GM_ADDR x) { x[0] = 1; }
