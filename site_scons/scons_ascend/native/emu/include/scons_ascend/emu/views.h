// What a kernel becomes in a file that also has host code. The file is compiled once for the host, and once for each
// kind of core that its kernels need. The build puts this in front of it, and rewrites the kernel's body:
//
//   for the host   void f(X x) { launch<identity, cubes, vecs>("f", [x] {}); }
//   for a core     void f(X x) { offer<identity>([x]() mutable { ... }); }
//
// Nothing calls the second, and only the host's symbols are public. But offering a body defines the function
// scons_ascend_run_view for that identity and kind of core, and so the linker brings the two together.
#pragma once
#pragma GCC system_header

#define SCONS_ASCEND_SINGLE_SOURCE

#include "prelude.h"
#include "scons_ascend/chevrons.h"

// These words stay in the text, where the build reads them.
#undef __global__
#undef __vector__
#undef __cube__
#undef __mix__
// The toolkit's headers leave this macro to their compiler.
#define __PLUGIN__KERNEL_TASK_TYPE_DEFAULT_DEFINED__
#define KERNEL_TASK_TYPE_DEFAULT(type) KERNEL_TASK_TYPE_DEFAULT(type)

#pragma GCC visibility push(hidden)
namespace scons_ascend::emu {

// A hash that tells apart the kernels of different files, overloads, and the instances of a template.
constexpr uint64_t identity_of(uint64_t file, const char* signature) {
    constexpr uint64_t fnv_prime = 0x100000001b3;
    uint64_t hash = file;
    for (; *signature; ++signature) hash = (hash ^ uint8_t(*signature)) * fnv_prime;
    return hash;
}

template <uint64_t identity, machine::Kind kind>
struct View {
    friend void scons_ascend_run_view(View, void* core, const void* arguments);

    static void run(void* core, const void* arguments) { scons_ascend_run_view(View(), core, arguments); }
};

template <class OfferedView, class Body>
struct Offer {
    friend __attribute__((used)) void scons_ascend_run_view(OfferedView, void* core, const void* arguments) {
        is_on_core = true;
        run_body<Body>(core, arguments);
    }
};

template <uint64_t identity, class Body>
void offer(const Body&) {
#ifdef __DAV_CUBE__
    using OwnView = View<identity, machine::Kind::cube>;
#else
    using OwnView = View<identity, machine::Kind::vec>;
#endif
    static_assert(sizeof(Offer<OwnView, Body>) > 0);
    // A use makes the compiler instantiate the function.
    [[maybe_unused]] const auto used = &OwnView::run;
}

// `arguments` has the same layout as each core's body.
template <uint64_t identity, uint32_t cubes, uint32_t vecs, class Arguments>
void launch(const char* name, const Arguments& arguments) {
    scons_ascend_job job = {nullptr, nullptr, cubes, vecs, 0, 0, &arguments, nullptr, 0};
    if constexpr (cubes > 0) job.cube = View<identity, machine::Kind::cube>::run;
    if constexpr (vecs > 0) job.vec = View<identity, machine::Kind::vec>::run;
    launch_by_chevrons(name, job);
}

}  // namespace scons_ascend::emu
#pragma GCC visibility pop
