// For clangd only. This header of the toolkit overloads functions on __gm__, which is nothing everywhere else.
#pragma clang system_header
#pragma push_macro("__gm__")
#undef __gm__
#define __gm__ __attribute__((address_space(8)))
#include_next "impl/simt_api/math_functions_impl.h"
#pragma pop_macro("__gm__")
