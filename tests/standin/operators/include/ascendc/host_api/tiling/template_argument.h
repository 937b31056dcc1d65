// Template tiling keys. A scan leaves the lists as text, a kernel's compile drops them, and the host computes keys.
#pragma once

#ifndef ASCENDC_TPL_KERNEL
#include "standin_host_template_keys.h"
#else

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#ifdef ASCENDC_TPL_PRE
#define ASCENDC_TPL_BOOL_DECL(name, ...) @@ASCENDC_TPL_BOOL_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_BOOL_SEL(name, ...) @@ASCENDC_TPL_BOOL_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_DTYPE_DECL(name, ...) @@ASCENDC_TPL_DTYPE_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_DTYPE_SEL(name, ...) @@ASCENDC_TPL_DTYPE_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_UINT_DECL(name, ...) @@ASCENDC_TPL_UINT_DECL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_UINT_SEL(name, ...) @@ASCENDC_TPL_UINT_SEL_##name@@ = {__VA_ARGS__}
#define ASCENDC_TPL_ARGS_DECL(type, ...) @@ASCENDC_TPL_ARGS_DECL_##type@@ = {__VA_ARGS__}
#define ASCENDC_TPL_ARGS_SEL(...) @@{__VA_ARGS__}
#define ASCENDC_TPL_SEL(...) @@ASCENDC_TPL_LISTS@@ = {__VA_ARGS__}
#else
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#endif

#endif
