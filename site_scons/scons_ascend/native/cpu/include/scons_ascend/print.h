// AscendC::printf. As on the device, it prints only in a build with ASCENDC_DUMP set.
#pragma once

#include "printed.h"
#include "macros.h"

namespace AscendC {

template <class... Args>
void printf([[maybe_unused]] __gm__ const char* fmt, [[maybe_unused]] Args&&... args) {
#if defined(ASCENDC_DUMP) && ASCENDC_DUMP
    const scons_ascend::Printed values[] = {scons_ascend::Printed(args)..., {}};
    scons_ascend::print(fmt, values);
#endif
}

template <class... Args>
void PRINTF(__gm__ const char* fmt, Args&&... args) {
    AscendC::printf(fmt, args...);
}

// Text goes to standard output, so the dump buffer stays unused.
inline void InitDump(bool, uint32_t) {}
inline void InitDump(bool, GM_ADDR, uint32_t) {}

}  // namespace AscendC

// The kernels that pyasc generates print this first.
inline void GetCannVersion(__gm__ char*& name, uint64_t& version, uint64_t& timeStamp) {
    name = const_cast<char*>("none (CPU build)");
    version = timeStamp = 0;
}
