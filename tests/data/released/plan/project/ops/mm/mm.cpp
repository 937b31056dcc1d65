#include "kernel_operator.h"
#include "tile.h"
#ifdef BIG
#include "big.h"
#endif
extern "C" __global__ __aicore__ void mm(GM_ADDR x) { x[0] = 1; }
