
// The stand-in adds this to kernel_operator.h. A scan leaves the structs' names as text for asc_opc.
#undef REGISTER_TILING_DEFAULT
#undef REGISTER_TILING_FOR_TILINGKEY
#ifdef __CHECK_FEATURE_AT_PRECOMPILE
#define REGISTER_TILING_DEFAULT(type) auto __enable_custom_tiling type = default
#define REGISTER_TILING_FOR_TILINGKEY(condition, type) auto __enable_custom_tiling type = condition
#else
#define REGISTER_TILING_DEFAULT(type)
#define REGISTER_TILING_FOR_TILINGKEY(condition, type)
#endif
