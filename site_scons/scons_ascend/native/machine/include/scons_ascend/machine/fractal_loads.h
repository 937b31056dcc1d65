// The intrinsics that move fractals: pieces of a matrix with 16 rows of one block each.
#pragma once

#include "fractals.h"

enum addr_cal_mode_t { inc, dec };

#define SCONS_ASCEND_ROUTE(name, from, to) \
    { #name, scons_ascend::machine::Memory::from, scons_ascend::machine::Memory::to, scons_ascend::machine::element_bits<T> }

#define SCONS_ASCEND_LOAD_FROM_L1(name, to)                                                                         \
    template <class T>                                                                                              \
    void name(T* dst, const void* src, uint16_t first, uint8_t count, uint16_t src_stride, uint16_t dst_gap, uint8_t, \
              bool transposes, addr_cal_mode_t direction) {                                                         \
        scons_ascend::machine::load_fractals(SCONS_ASCEND_ROUTE(name, L1, to), dst, src,                            \
                                             {first, count, src_stride, dst_gap, direction == dec}, transposes);    \
    }
SCONS_ASCEND_LOAD_FROM_L1(load_cbuf_to_ca, L0A)
SCONS_ASCEND_LOAD_FROM_L1(load_cbuf_to_ca_s4, L0A)
SCONS_ASCEND_LOAD_FROM_L1(load_cbuf_to_cb, L0B)
SCONS_ASCEND_LOAD_FROM_L1(load_cbuf_to_cb_s4, L0B)
#undef SCONS_ASCEND_LOAD_FROM_L1

#define SCONS_ASCEND_LOAD_FROM_GM(name, to)                                                                         \
    template <class T>                                                                                              \
    void name(T* dst, const void* src, uint16_t first, uint8_t count, uint16_t src_stride, uint16_t dst_gap, uint8_t, \
              addr_cal_mode_t direction) {                                                                          \
        scons_ascend::machine::load_fractals(SCONS_ASCEND_ROUTE(name, GM, to), dst, src,                            \
                                             {first, count, src_stride, dst_gap, direction == dec}, false);         \
    }
SCONS_ASCEND_LOAD_FROM_GM(load_gm_to_cbuf, L1)
SCONS_ASCEND_LOAD_FROM_GM(load_gm_to_ca, L0A)
SCONS_ASCEND_LOAD_FROM_GM(load_gm_to_cb, L0B)
#undef SCONS_ASCEND_LOAD_FROM_GM

#define SCONS_ASCEND_LOAD_TRANSPOSED(name, to)                                                                 \
    template <class T>                                                                                         \
    void name(T* dst, const void* src, uint16_t first, uint8_t count, uint16_t src_stride, uint16_t dst_gap,   \
              bool goes_backward, uint16_t fractal_gap) {                                                      \
        scons_ascend::machine::load_transposed_squares(SCONS_ASCEND_ROUTE(name, L1, to), dst, src,             \
                                                       {first, count, src_stride, dst_gap, goes_backward},     \
                                                       fractal_gap);                                           \
    }
SCONS_ASCEND_LOAD_TRANSPOSED(load_cbuf_to_ca_transpose, L0A)
SCONS_ASCEND_LOAD_TRANSPOSED(load_cbuf_to_cb_transpose, L0B)
SCONS_ASCEND_LOAD_TRANSPOSED(load_cbuf_to_cb_transpose_s4, L0B)
#undef SCONS_ASCEND_LOAD_TRANSPOSED

#define SCONS_ASCEND_LOAD_WINDOW(name, to)                                                                            \
    template <class T>                                                                                                \
    void name(T* dst, const void* src, uint16_t columns, uint16_t rows, uint16_t first_column, uint16_t first_row,    \
              uint8_t stride_across, uint8_t stride_down, uint8_t width, uint8_t height, uint8_t dilation_across,     \
              uint8_t dilation_down, bool is_256_wider, bool is_256_higher, bool is_transposed, bool uses_second_image, \
              uint16_t channels) {                                                                                    \
        const scons_ascend::machine::FilterAxis across = {width + 256u * is_256_wider, stride_across, dilation_across}; \
        const scons_ascend::machine::FilterAxis down = {height + 256u * is_256_higher, stride_down, dilation_down};   \
        scons_ascend::machine::load_image_window(                                                                     \
            SCONS_ASCEND_ROUTE(name, L1, to), dst, src,                                                               \
            {columns, rows, first_column, first_row, across, down, channels, is_transposed, uses_second_image});      \
    }
SCONS_ASCEND_LOAD_WINDOW(img2colv2_cbuf_to_ca, L0A)
SCONS_ASCEND_LOAD_WINDOW(img2colv2_cbuf_to_ca_s4, L0A)
SCONS_ASCEND_LOAD_WINDOW(img2colv2_cbuf_to_cb, L0B)
#undef SCONS_ASCEND_LOAD_WINDOW
#undef SCONS_ASCEND_ROUTE

#define SCONS_ASCEND_IMAGE_REGISTER(name, which)                                                       \
    inline void name(uint64_t value) {                                                                 \
        scons_ascend::machine::set_image_register(scons_ascend::machine::ImageRegister::which, value); \
    }
SCONS_ASCEND_IMAGE_REGISTER(set_fmatrix, shape)
SCONS_ASCEND_IMAGE_REGISTER(set_fmatrix_b, second_shape)
SCONS_ASCEND_IMAGE_REGISTER(set_padding, padding)
SCONS_ASCEND_IMAGE_REGISTER(set_l3d_rpt, repeats)
SCONS_ASCEND_IMAGE_REGISTER(set_l1_3d_size, boundary)
#undef SCONS_ASCEND_IMAGE_REGISTER
