#include "kernel_operator.h"
#include "shapes.h"
extern "C" __global__ __aicore__ void shaped(GM_ADDR x) { x[0] = 1; }
