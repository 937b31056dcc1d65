// The macros that kernels use to talk to the build: kernel types, tiling keys and tiling structs.
#pragma once

#include "keywords.h"

#ifndef GM_ADDR
#define GM_ADDR __gm__ uint8_t*
#endif
#ifndef likely
#define likely(condition) __builtin_expect(static_cast<bool>(condition), true)
#endif
#ifndef unlikely
#define unlikely(condition) __builtin_expect(static_cast<bool>(condition), false)
#endif

// The build preprocesses a source with __CHECK_FEATURE_AT_PRECOMPILE and reads these expansions as text.
#ifdef __CHECK_FEATURE_AT_PRECOMPILE
#define SCONS_ASCEND_DECLARE_TYPE(key, type) auto __enable_feature_for_compile_##key = type
#else
#define SCONS_ASCEND_DECLARE_TYPE(key, type)
#endif
// The text of a single-source file goes on to be compiled.
#if defined(__CHECK_FEATURE_AT_PRECOMPILE) && !defined(SCONS_ASCEND_SINGLE_SOURCE)
#define SCONS_ASCEND_IS_SCAN
#define SCONS_ASCEND_LIST_MARK "TILING_KEY_LIST"
#define SCONS_ASCEND_DECLARE_STRUCT(condition, type) auto __enable_custom_tiling type = condition
#else
#define SCONS_ASCEND_LIST_MARK
#define SCONS_ASCEND_DECLARE_STRUCT(condition, type)
#endif

#define REGISTER_TILING_DEFAULT(type) SCONS_ASCEND_DECLARE_STRUCT(default, type)
#define REGISTER_TILING_FOR_TILINGKEY(condition, type) SCONS_ASCEND_DECLARE_STRUCT(condition, type)

#define KERNEL_TASK_TYPE(key, type) SCONS_ASCEND_DECLARE_TYPE(key, type)
#define KERNEL_TASK_TYPE_DEFAULT(type) SCONS_ASCEND_DECLARE_TYPE(default, type)

#ifndef TILING_KEY_VAR
inline constexpr uint64_t g_tilingKey = 0;
#define TILING_KEY_VAR g_tilingKey
#endif

#define TILING_KEY_IS(key) (TILING_KEY_VAR == (key))

// One to eight keys.
#define TILING_KEY_LIST(...)                                                                                          \
    (SCONS_ASCEND_NINTH(__VA_ARGS__, SCONS_ASCEND_ANY8, SCONS_ASCEND_ANY7, SCONS_ASCEND_ANY6, SCONS_ASCEND_ANY5,      \
                        SCONS_ASCEND_ANY4, SCONS_ASCEND_ANY3, SCONS_ASCEND_ANY2, SCONS_ASCEND_ANY1, )(__VA_ARGS__))   \
    SCONS_ASCEND_LIST_MARK
#define SCONS_ASCEND_NINTH(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define SCONS_ASCEND_ANY1(key) TILING_KEY_VAR == (key)
#define SCONS_ASCEND_ANY2(key, ...) SCONS_ASCEND_ANY1(key) || SCONS_ASCEND_ANY1(__VA_ARGS__)
#define SCONS_ASCEND_ANY3(key, ...) SCONS_ASCEND_ANY1(key) || SCONS_ASCEND_ANY2(__VA_ARGS__)
#define SCONS_ASCEND_ANY4(key, ...) SCONS_ASCEND_ANY1(key) || SCONS_ASCEND_ANY3(__VA_ARGS__)
#define SCONS_ASCEND_ANY5(key, ...) SCONS_ASCEND_ANY1(key) || SCONS_ASCEND_ANY4(__VA_ARGS__)
#define SCONS_ASCEND_ANY6(key, ...) SCONS_ASCEND_ANY1(key) || SCONS_ASCEND_ANY5(__VA_ARGS__)
#define SCONS_ASCEND_ANY7(key, ...) SCONS_ASCEND_ANY1(key) || SCONS_ASCEND_ANY6(__VA_ARGS__)
#define SCONS_ASCEND_ANY8(key, ...) SCONS_ASCEND_ANY1(key) || SCONS_ASCEND_ANY7(__VA_ARGS__)
