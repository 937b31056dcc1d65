// What the device compiler adds for chips with vector registers and SIMT threads, for clangd.
#pragma once
#pragma clang system_header

enum class ROUND { R, A, F, C, Z, O, H };
enum class Mode { UNKNOWN, MERGING, ZEROING };

struct int4x2_t { uint8_t bits; };

#define SCONS_ASCEND_REGISTER(name) struct vector_##name { uint8_t bytes[256]; };
SCONS_ASCEND_REGISTER(u8) SCONS_ASCEND_REGISTER(u16) SCONS_ASCEND_REGISTER(u32) SCONS_ASCEND_REGISTER(u64)
SCONS_ASCEND_REGISTER(s8) SCONS_ASCEND_REGISTER(s16) SCONS_ASCEND_REGISTER(s32) SCONS_ASCEND_REGISTER(s64)
SCONS_ASCEND_REGISTER(f16) SCONS_ASCEND_REGISTER(f32) SCONS_ASCEND_REGISTER(bf16) SCONS_ASCEND_REGISTER(hif8)
SCONS_ASCEND_REGISTER(f8e4m3) SCONS_ASCEND_REGISTER(f8e5m2) SCONS_ASCEND_REGISTER(f8e8m0)
SCONS_ASCEND_REGISTER(f4e2m1x2) SCONS_ASCEND_REGISTER(f4e1m2x2) SCONS_ASCEND_REGISTER(s4x2)
#undef SCONS_ASCEND_REGISTER

#define SCONS_ASCEND_TUPLES(name, T) \
    struct name##1 { T x; };         \
    struct name##2 { T x, y; };      \
    struct name##3 { T x, y, z; };   \
    struct name##4 { T x, y, z, w; };
SCONS_ASCEND_TUPLES(char, signed char) SCONS_ASCEND_TUPLES(uchar, unsigned char)
SCONS_ASCEND_TUPLES(short, short) SCONS_ASCEND_TUPLES(ushort, unsigned short)
SCONS_ASCEND_TUPLES(int, int) SCONS_ASCEND_TUPLES(uint, unsigned)
SCONS_ASCEND_TUPLES(long, long) SCONS_ASCEND_TUPLES(ulong, unsigned long)
SCONS_ASCEND_TUPLES(longlong, long long) SCONS_ASCEND_TUPLES(ulonglong, unsigned long long)
SCONS_ASCEND_TUPLES(float, float)
#undef SCONS_ASCEND_TUPLES

struct half2 { half x, y; };
struct bfloat16x2_t { bfloat16_t x, y; };
struct hifloat8x2_t { hifloat8_t x, y; };
struct float8_e4m3x2_t { float8_e4m3_t x, y; };
struct float8_e5m2x2_t { float8_e5m2_t x, y; };

namespace cce {
struct dim3 {
    uint32_t x, y, z;
    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};
template <auto function> void async_invoke(dim3 threads, ...);
}  // namespace cce

// With this macro, ACL leaves the type to the compiler.
#define __BISHENG_CCEC__ 1
using dim3 = cce::dim3;

// These stand before a SIMT function, and before a block of register code.
#define LAUNCH_BOUND(threads)
#define __VEC_SCOPE__

extern const cce::dim3 threadIdx, blockIdx, blockDim, gridDim;
constexpr int32_t warpSize = 32;

constexpr uint16_t get_repeat_ceiling(uint32_t count, uint32_t step) { return step ? (count + step - 1) / step : 0; }
