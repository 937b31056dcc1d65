// For clangd only. It parses kernels as CUDA, the one language in which clang knows kernel<<<blocks, l2, stream>>>().
#pragma once
#pragma clang system_header

#define __global__ __attribute__((global))
#define __host__

// clang wraps some standard headers for CUDA. What it would add to <new> clashes with the pragma below.
#include <new>
#define __CLANG_CUDA_WRAPPERS_NEW
#define __device__

namespace scons_ascend_editor {
struct Anything {
    Anything() = default;
    template <class T>
    Anything(T);
};
}  // namespace scons_ascend_editor

// clang checks what stands between the chevrons against this function.
int cudaConfigureCall(unsigned blocks, scons_ascend_editor::Anything l2 = {}, void* stream = nullptr);

// Never closed: Ascend C has no __device__, so every function must be callable from a kernel.
#pragma clang force_cuda_host_device begin

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
