// A small API in the device compiler's dialect, for testing run_mode=emu. Like a real toolkit's, it rests on the
// compiler's intrinsics and keywords alone, so g++ and clang cannot read it as it stands.
#pragma once

#ifndef __aicore__
#define __aicore__ [aicore]
#endif
#define GM_ADDR __gm__ uint8_t*
#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

#ifdef __CHECK_FEATURE_AT_PRECOMPILE
#define STANDIN_DECLARE_TYPE(type) auto __enable_feature_for_compile_default = type
#else
#define STANDIN_DECLARE_TYPE(type)
#endif
#ifndef __PLUGIN__KERNEL_TASK_TYPE_DEFAULT_DEFINED__
#define KERNEL_TASK_TYPE_DEFAULT(type) STANDIN_DECLARE_TYPE(type)
#endif

#ifndef __NPU_DEVICE__
#define DT_FLOAT 0
#endif

#ifndef IMPL_UTILS_DEBUG_ASC_AICORE_DUMP_IMPL_H
__aicore__ inline void overloaded_on_address_spaces(__gm__ void*) {}
__aicore__ inline void overloaded_on_address_spaces(__ubuf__ void*) {}
#endif

namespace AscendC {
constexpr int32_t AIC = 1;
constexpr int32_t AIV = 2;
}  // namespace AscendC

#ifdef __DAV_CUBE__
constexpr int32_t g_coreType = AscendC::AIC;
#else
constexpr int32_t g_coreType = AscendC::AIV;
#endif
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)

[[block_local]] __inline__ GM_ADDR standin_workspace;

namespace __asc_aicore {

// On a device this fills a buffer that the runtime reads.
template <class... Values>
__aicore__ inline void scalar_printf_impl(int kind, __gm__ const char* text, __gm__ const char* head, Values&&... values) {}

template <class... Values>
__aicore__ inline void printf_impl(__gm__ const char* text, Values&&... values) {
#if ASCENDC_DUMP
    scalar_printf_impl(0, text, "[Block %u] ", get_block_idx(), values...);
#endif
}

template <class... Values>
__aicore__ inline void printf(__gm__ const char* text, Values&&... values) {
    printf_impl(text, values...);
}

template <typename T>
__aicore__ inline void asc_dump_gm(__gm__ T* first, uint32_t label, uint32_t count);
template <typename T>
__aicore__ inline void asc_dump_ubuf(__ubuf__ T* first, uint32_t label, uint32_t count);

}  // namespace __asc_aicore
using namespace __asc_aicore;

namespace AscendC {

enum class Hardware { GM, UB };

template <class T>
struct LocalTensor {
    using PrimType = T;
    uint64_t address;

    __aicore__ inline uint64_t GetPhyAddr(uint32_t index = 0) const { return address + index * sizeof(T); }
    __aicore__ inline T GetValue(uint32_t index) const;
    __aicore__ inline void SetValue(uint32_t index, T value) const;
};

template <class T>
__aicore__ inline __inout_pipe__(S) T LocalTensor<T>::GetValue(const uint32_t index) const {
    return *reinterpret_cast<__ubuf__ T*>(GetPhyAddr(index));
}

template <class T>
__aicore__ inline __inout_pipe__(S) void LocalTensor<T>::SetValue(const uint32_t index, T value) const {
    ((__ubuf__ T*)address)[index] = value;
}

template <class T>
struct GlobalTensor {
    using PrimType = T;
    __gm__ T* address;

    __aicore__ inline __gm__ T* GetPhyAddr(uint64_t index = 0) const { return address + index; }
    __aicore__ inline T GetValue(uint64_t index) const;
    __aicore__ inline void SetValue(uint64_t index, T value);
};

template <class T>
__aicore__ inline T GlobalTensor<T>::GetValue(const uint64_t index) const {
    return address[index];
}

template <class T>
__aicore__ inline void GlobalTensor<T>::SetValue(const uint64_t index, T value) {
    address[index] = value;
}

struct TBuf {
    uint32_t address;
    uint32_t dataLen;

    template <class T>
    __aicore__ inline LocalTensor<T> Get() const {
        return {address};
    }
};

struct TPipe {
    uint32_t used = 0;

    __aicore__ inline void InitBuffer(TBuf& buffer, uint32_t bytes);
};

__aicore__ inline void TPipe::InitBuffer(TBuf& buffer, uint32_t bytes) {
    const Hardware pool = Hardware::UB;
    TBuf* filled = &buffer;
    filled->address = used;
    filled->dataLen = bytes;
    used += bytes;
}

template <class T>
__aicore__ inline void DataCopy(LocalTensor<T> dst, GlobalTensor<T> src, uint32_t count) {
    copy_gm_to_ubuf((__ubuf__ void*)dst.GetPhyAddr(), src.GetPhyAddr(), 0, 1, count * sizeof(T) / 32, 0, 0);
}

template <class T>
__aicore__ inline void DataCopy(GlobalTensor<T> dst, LocalTensor<T> src, uint32_t count) {
    copy_ubuf_to_gm(dst.GetPhyAddr(), (__ubuf__ void*)src.GetPhyAddr(), 0, 1, count * sizeof(T) / 32, 0, 0);
}

#pragma begin_pipe(V)
template <class T>
__aicore__ inline void Muls(LocalTensor<T> dst, LocalTensor<T> src, T factor, uint32_t count) {
    set_mask_count();
    set_vector_mask(0, count);
    vmuls((__ubuf__ T*)dst.GetPhyAddr(), (__ubuf__ T*)src.GetPhyAddr(), factor, 1, 1, 1, 8, 8);
    set_mask_norm();
}
#pragma end_pipe

struct KfcMsg;

// One core tells another that it may go on, with a block of which only the first word has a value.
__aicore__ inline void PostMessage(__gm__ KfcMsg* mailbox, LocalTensor<float> spare) {
    spare.SetValue(0, 1);
    pipe_barrier(PIPE_ALL);
    DataCopy({(__gm__ float*)mailbox}, spare, 8);
}

__aicore__ inline void WaitPreBlockCalc(GlobalTensor<float> mailbox, LocalTensor<float> spare) {
    do {
        DataCopy(spare, mailbox, 8);
        pipe_barrier(PIPE_ALL);
    } while (spare.GetValue(0) == 0);
}

__aicore__ inline int64_t GetSystemCycle() {
    uint64_t cycles = 0;
    asm volatile("MOV %0, SYS_CNT\n" : "+l"(cycles));
    return cycles;
}

__aicore__ inline void SetSysWorkspaceForce(GM_ADDR workspace) { standin_workspace = workspace; }
__aicore__ inline GM_ADDR GetUserWorkspace(GM_ADDR) { return standin_workspace + 16 * 1024 * 1024; }

}  // namespace AscendC
