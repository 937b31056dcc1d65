// What <<<>>> becomes on the CPU. The build puts this in front of a single-source file, and rewrites its text:
//
//   f<<<blocks, l2, stream>>>(x)     (Chevrons(blocks, l2, stream), f(x))
//   __global__ void f(X x) { ... }   void f(X x) { run_kernel("f", cubes, vecs, [=]() mutable { ... }); }
//
// So a launch is an ordinary call, and it is the kernel that knows its type, whichever file or library launches it.
#pragma once

#define SCONS_ASCEND_SINGLE_SOURCE

#include "become.h"
#include "process.h"

#pragma GCC visibility push(hidden)
namespace scons_ascend {

// Lives until the call has returned. A launch among the arguments of another has its own.
struct Chevrons {
    uint32_t blocks;
    void* stream;
    void* outer = pthread_getspecific(process().chevrons);

    template <class L2 = int>
    explicit Chevrons(uint32_t blocks_, const L2& = L2(), void* stream_ = nullptr) : blocks(blocks_), stream(stream_) {
        pthread_setspecific(process().chevrons, this);
    }
    Chevrons(const Chevrons&) = delete;
    ~Chevrons() { pthread_setspecific(process().chevrons, outer); }
};

template <class Body>
void run_body(void* running, const void* body) {
    become(running);
    Body own = *static_cast<const Body*>(body);  // Each core has its own copy of the arguments.
    own();
}

// Runs a job with the block count and the stream of the <<<>>> that the calling thread is in.
inline void launch_by_chevrons(const char* name, scons_ascend_job job) {
    const auto* chevrons = static_cast<const Chevrons*>(pthread_getspecific(process().chevrons));
    if (!chevrons) {
        report(0, "the kernel '%s' was called without <<<>>>", name);
        return fail_stream(nullptr);
    }
    job.blocks = chevrons->blocks;
    run_on_stream(name, machine::run_job, job, chevrons->stream);
}

template <class Body>
void run_kernel(const char* name, uint32_t cubes, uint32_t vecs, const Body& body) {
    launch_by_chevrons(name, {run_body<Body>, run_body<Body>, cubes, vecs, 0, 0, &body, nullptr, 0});
}

}  // namespace scons_ascend
#pragma GCC visibility pop
