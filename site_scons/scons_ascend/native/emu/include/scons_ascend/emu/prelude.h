// What the device compiler knows without any #include, for g++ and clang. With this in front of it, a source reads
// the toolkit's own headers, and their calls of the compiler's intrinsics go to the machine model.
#pragma once
#pragma GCC system_header

#include <stdlib.h>

#include <cstdint>
#include <type_traits>

#include "scons_ascend/keywords.h"
#include "scons_ascend/machine/intrinsics.h"

#include "hooks.h"
#include "other_chips.h"
#include "printing.h"
#include "scalar.h"
#include "unmodelled.h"

// Libraries such as catlass test this to tell device code from host code.
#define __CCE__ 1

// Besides those of keywords.h. The build keeps __ubuf__ in the preprocessed text, and rewrites the casts that have it.
#define __fbuf__
#define __biasbuf__
#define __ssbuf__
#define __host__
#define __host_aicore__
#define __simd_vf__
#define __simd_callee__
#define __simt_callee__
#define __forceinline__ inline
#define __bf16 bfloat16_t

using float16_t = half;
using float32_t = float;

// These tell the device compiler's auto-sync what a function does. The model sees that in the intrinsics.
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __sync_alias__
#define __check_sync_alias__
#define __sync_noalias__

// The guards of the toolkit's headers that only its own compiler can read. One has A5's register API, and the other
// has overloads that differ in nothing but an address space.
#define ASCENDC_MODULE_REG_COMPUTE_INTERFACE_H
#define IMPL_UTILS_DEBUG_ASC_AICORE_DUMP_IMPL_H
