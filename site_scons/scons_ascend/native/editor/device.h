// For clangd only: the words that the device compiler knows without any #include. Nothing is ever built with this file.
// clangd skips the bodies of functions in headers, so it needs only what declarations and users' own code name.
#pragma once
#pragma clang system_header

#define __CCE__ 1

// Where a function runs.
#define __aicore__
#define __host_aicore__
#define __cube__
#define __vector__
#define __mix__(...)
#define __schedmode__(...)
#define __callee__
#define __simd_vf__
#define __simd_callee__
#define __no_simd_vf_fusion__
#define __simt_vf__
#define __simt_callee__
#define __tf__
#define __launch_bounds__(...)

// In an open file, nothing may stand before a qualifier in brackets. See ide/plain_headers.py.
#ifdef SCONS_ASCEND_OPEN_QUALIFIERS
#define __forceinline__
#else
#define __forceinline__ __inline__
#endif

// Hints for automatic synchronisation.
#define __sync_alias__
#define __sync_noalias__
#define __check_sync_alias__
#define __in__
#define __out__
#define __sync_in__
#define __sync_out__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)

// Host code passes plain pointers for global memory, so these must not change a type.
#define __gm__
#define __ssbuf__
#define __kfc_workspace__
#define __BLOCK_LOCAL__
#define __WORKGROUP_LOCAL__

// Takes the place of __gm__ where a header specialises a template on it. See ide/plain_headers.py.
#define __GM__ __attribute__((address_space(8)))

// The toolkit's headers overload functions on these.
#define __ubuf__ __attribute__((address_space(1)))
#define __cbuf__ __attribute__((address_space(2)))
#define __ca__ __attribute__((address_space(3)))
#define __cb__ __attribute__((address_space(4)))
#define __cc__ __attribute__((address_space(5)))
#define __fbuf__ __attribute__((address_space(6)))
#define __biasbuf__ __attribute__((address_space(7)))

// Real kernels use std::min and std::max without an #include.
#include <algorithm>

#include "types.h"
#include "intrinsics.h"
#include "instructions.h"

// These names are free for users' own purposes on the older chips.
#if __NPU_ARCH__ >= 3000
#include "registers.h"
#include "register_instructions.h"
#endif
