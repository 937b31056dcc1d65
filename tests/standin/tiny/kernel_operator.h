// The least of Ascend C that test kernels and generated wrappers use. It compiles quickly and computes nothing.
#pragma once
#include <stdint.h>

#define STANDIN_RELEASE 901

#define GM_ADDR __gm__ uint8_t*

#ifdef __CHECK_FEATURE_AT_PRECOMPILE
#define STANDIN_DECLARE_TYPE(key, type) auto __enable_feature_for_compile_##key = type
#else
#define STANDIN_DECLARE_TYPE(key, type)
#endif
#define KERNEL_TASK_TYPE(key, type) STANDIN_DECLARE_TYPE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type) STANDIN_DECLARE_TYPE(default, type)

#ifndef TILING_KEY_VAR
inline uint64_t g_tilingKey;
#define TILING_KEY_VAR g_tilingKey
#endif
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)

struct half { uint16_t bits; };
struct bfloat16_t { uint16_t bits; };
enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB };

// Every call leaves a trace here, so that code which makes it differs from code which does not.
inline volatile uint64_t standin_trace;

__aicore__ inline void set_ffts_base_addr(uint64_t address) { standin_trace = address; }
__aicore__ inline void icache_preload(int64_t lines) { standin_trace = lines; }
#ifndef pipe_barrier
__aicore__ inline void pipe_barrier(pipe_t pipe) { standin_trace = pipe; }
__aicore__ inline void dsb(mem_dsb_t memory) { standin_trace = memory; }
__aicore__ inline void dci() { standin_trace = 0; }
#endif

namespace AscendC {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
__aicore__ inline int64_t GetBlockIdx() { return standin_trace; }
__aicore__ inline int64_t GetBlockNum() { return standin_trace; }
__aicore__ inline void SetSysWorkspaceForce(GM_ADDR workspace) { standin_trace = (uint64_t)workspace; }
__aicore__ inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace + (16 << 20); }
template <bool only_vectors = true>
__aicore__ inline void SyncAll() { standin_trace = only_vectors; }
template <uint8_t mode, pipe_t pipe>
__aicore__ inline void CrossCoreSetFlag(uint16_t flag) { standin_trace = flag; }
template <uint8_t mode = 0, pipe_t pipe = PIPE_S>
__aicore__ inline void CrossCoreWaitFlag(uint16_t flag) { standin_trace = flag; }

// Printing leaves marks in the image, from which the ACL library tells whether the text would reach the terminal.
#if STANDIN_RELEASE >= 900 || __NPU_ARCH__ != 3510
__aicore__ inline void InitDump(bool mixed, GM_ADDR start, uint32_t size) {
#if ASCENDC_DUMP && STANDIN_RELEASE < 901 && __NPU_ARCH__ != 1001
    asm volatile(".pushsection .standin.dump, \"\"; .byte 1; .popsection");
    standin_trace = mixed + size + *start;
#endif
}
#endif

template <class... Values>
__aicore__ inline void printf(__gm__ const char* format, Values...) {
#if ASCENDC_DUMP && __NPU_ARCH__ != 1001
#if __NPU_ARCH__ != 3002 && (STANDIN_RELEASE >= 901 || (STANDIN_RELEASE == 900 && defined(__ENABLE_ASCENDC_PRINTF__)))
    asm volatile(".pushsection .ascend.meta, \"\"; .short 4, 4; .long 1; .popsection");
#else
    asm volatile(".pushsection .standin.writes_buffer, \"\"; .byte 1; .popsection");
#endif
#endif
}
}  // namespace AscendC

#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif

// One call for each of the vector and the cube unit, and the buffers that they take.
namespace AscendC {
enum class TPosition { VECCALC, A2, B2, CO1 };
template <class Element>
struct LocalTensor {};
template <TPosition position>
struct TBuf {
    template <class Element>
    __aicore__ inline LocalTensor<Element> Get() { return {}; }
};
struct TPipe {
    template <class Buffer>
    __aicore__ inline bool InitBuffer(Buffer&, uint32_t bytes) { return bytes; }
};
struct MmadParams { uint16_t m, n, k; };
template <class Element>
__aicore__ inline void Duplicate(const LocalTensor<Element>&, const Element&, const int32_t& count) {
    standin_trace = count;
}
template <class Element, class Operand>
__aicore__ inline void Mmad(const LocalTensor<Element>&, const LocalTensor<Operand>&, const LocalTensor<Operand>&,
                            const MmadParams& sizes) { standin_trace = sizes.m; }
}  // namespace AscendC
