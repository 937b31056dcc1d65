// How a library of operators makes itself known to libregister.so while it loads.
#pragma once

#ifdef __cplusplus
#if _GLIBCXX_USE_CXX11_ABI
#error "the toolkit's libraries need -D_GLIBCXX_USE_CXX11_ABI=0"
#endif
extern "C" {
#endif

// Each returns JSON. They are in libtiling_api.a and librt2_registry.a, so every library has its own.
__attribute__((visibility("hidden"))) const char* standin_definitions(void);
// This returns null if no struct has the name.
__attribute__((visibility("hidden"))) const char* standin_tiling_struct(const char* name);

// These are in libregister.so. They return 0, so that a variable's initialiser can call them.
__attribute__((visibility("default"))) int standin_add_definitions(const char* (*describe)(void));
__attribute__((visibility("default"))) int standin_add_tiling_structs(const char* (*describe)(const char*));

#ifdef __cplusplus
}
#endif
