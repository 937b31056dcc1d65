// Lets an editor read an operator's kernel before opc has written its tiling header.
// The text that follows this header holds the operator's struct definitions, copied from its host code.
#pragma once

#include <cstdint>

#if __has_include("kernel_tiling/kernel_tiling.h")
#include "kernel_tiling/kernel_tiling.h"
#endif

#define BEGIN_TILING_DATA_DEF(name) struct name {
#define TILING_DATA_FIELD_DEF(type, name) type name;
#define TILING_DATA_FIELD_DEF_ARR(type, size, name) type name[size];
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) type name;
#define END_TILING_DATA_DEF }

#define __tiling_data_ptr__ __gm__ const
#define GET_TILING_DATA_WITH_STRUCT(type, name, tiling) type name = *(type*)(tiling);
#define GET_TILING_DATA_MEMBER(type, member, name, tiling) decltype(type::member) name = ((type*)(tiling))->member;
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, tiling) const type* name = (const type*)(tiling);
#define GET_TILING_DATA(name, tiling) GET_TILING_DATA_WITH_STRUCT(SCONS_ASCEND_TILING_STRUCT, name, tiling)
