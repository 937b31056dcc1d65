// Which core this is, and the workspace.
#pragma once

#include "core.h"
#include "macros.h"
#include "scons_ascend/machine/registers.h"
#include "scons_ascend/machine/sync.h"

namespace AscendC {
constexpr int32_t MIX = 0;
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
}  // namespace AscendC

#if defined(__DAV_CUBE__) || defined(__DAV_C220_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#define SCONS_ASCEND_CORE_TEST constexpr
#elif defined(__DAV_VEC__) || defined(__DAV_C220_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#define SCONS_ASCEND_CORE_TEST constexpr
#else
inline int32_t scons_ascend_core_type() { return static_cast<int32_t>(::scons_ascend::machine::identity().kind); }
#define g_coreType (::scons_ascend_core_type())
#define SCONS_ASCEND_CORE_TEST
#endif

#define ASCEND_IS_AIC SCONS_ASCEND_CORE_TEST(g_coreType == ::AscendC::AIC)
#define ASCEND_IS_AIV SCONS_ASCEND_CORE_TEST(g_coreType == ::AscendC::AIV)
#define ASCEND_IS_NOT_AIC SCONS_ASCEND_CORE_TEST(g_coreType != ::AscendC::AIC)
#define ASCEND_IS_NOT_AIV SCONS_ASCEND_CORE_TEST(g_coreType != ::AscendC::AIV)

namespace scons_ascend {
inline thread_local uint8_t* workspace = nullptr;
}

// The device compiler has these built in. The parameters that are never given make any other `min` a better match,
// and the brackets keep a macro of that name away.
template <class Left, class Right, class... Unused>
constexpr auto(min)(Left left, Right right, Unused...) -> decltype(left + right) {
    static_assert(sizeof...(Unused) == 0, "min takes two values");
    using Common = decltype(left + right);
    return Common(right) < Common(left) ? Common(right) : Common(left);
}
template <class Left, class Right, class... Unused>
constexpr auto(max)(Left left, Right right, Unused...) -> decltype(left + right) {
    static_assert(sizeof...(Unused) == 0, "max takes two values");
    using Common = decltype(left + right);
    return Common(left) < Common(right) ? Common(right) : Common(left);
}

// The scheduler carries the cross-core flags, so their device address has no use.
inline void set_ffts_base_addr(uint64_t) {}
// A hint to the instruction cache, which changes no result.
inline void icache_preload(int64_t) {}

// A message may follow the condition. It is not formatted, since the launch reports the condition and its line.
#define ascendc_assert(condition, ...)                                                                         \
    do {                                                                                                       \
        if (!(condition)) ::scons_ascend::fail("ascendc_assert", "%s is false (line %d)", #condition, __LINE__); \
    } while (false)

inline GM_ADDR GetSysWorkSpacePtr() { return scons_ascend::workspace; }

namespace AscendC {

constexpr uint16_t ONE_BLK_SIZE = scons_ascend::block_bytes;
constexpr size_t RESERVED_WORKSPACE = 16 << 20;

inline int64_t GetBlockNum() { return get_block_num(); }
inline int64_t GetBlockIdx() { return get_block_idx() * get_subblockdim() + get_subblockid(); }
inline int64_t GetSubBlockIdx() { return get_subblockid(); }
inline int64_t GetSubBlockNum() { return get_subblockdim(); }
inline int64_t GetTaskRatio() { return get_subblockdim(); }
inline int64_t GetTaskRation() { return get_subblockdim(); }

inline void InitSocState() {
    set_atomic_none();
    set_mask_norm();
    set_vector_mask(~uint64_t(0), ~uint64_t(0));
}

inline void Trap() { scons_ascend::fail("Trap", "the kernel stopped itself"); }

using ::GetSysWorkSpacePtr;

inline void SetSysWorkspaceForce(GM_ADDR workspace) { scons_ascend::workspace = workspace; }

// The device ignores the argument and uses what the generated wrapper stored. Here there may be no such wrapper.
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
    uint8_t* base = GetSysWorkSpacePtr() ? GetSysWorkSpacePtr() : workspace;
    if (!base) scons_ascend::fail("GetUserWorkspace", "the workspace is null");
    return base + RESERVED_WORKSPACE;
}

}  // namespace AscendC
