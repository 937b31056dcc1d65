// The intrinsics of the scalar unit that need nothing of the machine but its memory.
#pragma once
#pragma GCC system_header

#include <type_traits>

#include "scons_ascend/keywords.h"
#include "scons_ascend/machine/intrinsics.h"

extern "C" double sqrt(double) noexcept;

// These take a pack of two numbers, so that a library's own min or max is the better match where both are visible.

template <class... Numbers>
    requires(sizeof...(Numbers) == 2 && (std::is_arithmetic_v<Numbers> && ...))
constexpr std::common_type_t<Numbers...> min(Numbers... numbers) {
    const std::common_type_t<Numbers...> both[] = {std::common_type_t<Numbers...>(numbers)...};
    return both[1] < both[0] ? both[1] : both[0];
}

template <class... Numbers>
    requires(sizeof...(Numbers) == 2 && (std::is_arithmetic_v<Numbers> && ...))
constexpr std::common_type_t<Numbers...> max(Numbers... numbers) {
    const std::common_type_t<Numbers...> both[] = {std::common_type_t<Numbers...>(numbers)...};
    return both[0] < both[1] ? both[1] : both[0];
}

// Bits.

inline uint64_t sbitset0(uint64_t value, int64_t bit) { return value & ~(uint64_t(1) << (bit & 63)); }
inline uint64_t sbitset1(uint64_t value, int64_t bit) { return value | uint64_t(1) << (bit & 63); }
inline int64_t bcnt1(uint64_t value) { return __builtin_popcountll(value); }
inline int64_t bcnt0(uint64_t value) { return bcnt1(~value); }
inline int64_t clz(uint64_t value) { return value ? __builtin_clzll(value) : 64; }
// The place of the lowest 1 or 0, or -1 if there is none.
inline int64_t sff1(uint64_t value) { return __builtin_ffsll(value) - 1; }
inline int64_t sff0(uint64_t value) { return sff1(~value); }
// How many bits after the sign are equal to it, or -1 if all are.
inline int64_t sflbits(int64_t value) { return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value); }

// Conversions.

namespace scons_ascend::emu {

inline int32_t saturated(double whole) {
    if (whole != whole) return 0;
    return int32_t(::max(::min(whole, double(INT32_MAX)), double(INT32_MIN)));
}

}  // namespace scons_ascend::emu

inline int32_t conv_f322s32r(float value) { return scons_ascend::emu::saturated(__builtin_nearbyint(value)); }
inline int32_t conv_f322s32a(float value) { return scons_ascend::emu::saturated(__builtin_round(value)); }
inline int32_t conv_f322s32f(float value) { return scons_ascend::emu::saturated(__builtin_floor(value)); }
inline int32_t conv_f322s32c(float value) { return scons_ascend::emu::saturated(__builtin_ceil(value)); }

// A value between two halves becomes the one whose last bit is set.
inline half conv_f322f16o(float value) {
    half result = value;
    const float nearest = result;
    if (nearest == value || value != value || result.bits % 2) return result;
    result.bits += __builtin_fabsf(nearest) < __builtin_fabsf(value) ? 1 : -1;
    return result;
}

// Global memory, past the core's cache. Cores signal with these, so they are no races.

template <class T>
T ld_dev(const T* address, int16_t offset) {
    const char* first = reinterpret_cast<const char*>(address) + offset;
    scons_ascend::machine::clean_cache_line(first);
    return *static_cast<const T*>(scons_ascend::machine::scalar_read("ld_dev", first, sizeof(T)));
}

template <class T>
void st_dev(std::type_identity_t<T> value, T* address, int16_t offset) {
    char* first = reinterpret_cast<char*>(address) + offset;
    const scons_ascend::machine::Signalling signalling;
    *static_cast<T*>(scons_ascend::machine::scalar_write("st_dev", first, sizeof value)) = value;
    scons_ascend::machine::clean_cache_line(first);
}

// Hints to the caches and the profiler, which change no result.

inline void dc_preload(const void*, int64_t) {}
inline void preload(const void*, int64_t = 0) {}
inline void icache_preload(int64_t) {}
inline int64_t get_icache_prl_st() { return 0; }
namespace bisheng::cce {
inline void metrics_prof_start() {}
inline void metrics_prof_stop() {}
}  // namespace bisheng::cce

// The scheduler carries the cross-core flags, so their device address has no use.
inline void set_ffts_base_addr(uint64_t) {}

// The core and its program.

// The toolkit makes a local address of a number with this.
constexpr uint64_t get_imm(uint64_t address) { return address; }

inline int64_t get_pc() { return reinterpret_cast<int64_t>(__builtin_return_address(0)); }

// The model has no time. The counter grows with each read, so that a loop which waits on it ends.
inline int64_t get_sys_cnt() {
    static thread_local int64_t count = 0;
    return count += 1000;
}

[[noreturn]] inline void trap() { scons_ascend::machine::fail("trap", "the kernel stopped itself"); }

namespace scons_ascend::emu {
inline thread_local uint8_t* system_workspace = nullptr;
}

inline uint8_t* __get_kfc_workspace_addr() { return scons_ascend::emu::system_workspace; }
inline void __set_kfc_workspace_addr(uint8_t* address) { scons_ascend::emu::system_workspace = address; }
