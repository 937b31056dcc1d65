// What the device compiler knows without any #include. The build puts this file in front of every source.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "scons_ascend/machine/half.h"

#ifndef __global__
#define __global__
#endif
#ifndef __aicore__
#define __aicore__
#endif
#ifndef __vector__
#define __vector__
#endif
#ifndef __cube__
#define __cube__
#endif
#ifndef __mix__
#define __mix__(cube, vec)
#endif
#ifndef __gm__
#define __gm__
#endif
#ifndef __ubuf__
#define __ubuf__
#endif
#ifndef __cbuf__
#define __cbuf__
#endif
#ifndef __ca__
#define __ca__
#endif
#ifndef __cb__
#define __cb__
#endif
#ifndef __cc__
#define __cc__
#endif

using half = scons_ascend::Float16<10>;
using bfloat16_t = scons_ascend::Float16<7>;

// Variables, not macros: kernels often have a local or a member of the same name.
inline thread_local int64_t block_idx = 0;
inline thread_local int64_t block_num = 0;
