// The instructions that a kernel may call by name, for clangd. Their parameters are not checked: any other declaration
// of such a name is a better match than "...".
#pragma once
#pragma clang system_header

// Copies.
int64_t copy_gm_to_ubuf(...), copy_ubuf_to_gm(...), copy_ubuf_to_ubuf(...), copy_gm_to_cbuf(...), copy_cbuf_to_gm(...),
    copy_cbuf_to_bt(...), copy_cbuf_to_fbuf(...), copy_cbuf_to_ubuf(...), copy_ubuf_to_cbuf(...),
    copy_gm_to_ubuf_align_b8(...), copy_gm_to_ubuf_align_b16(...), copy_gm_to_ubuf_align_b32(...),
    copy_ubuf_to_gm_align_b8(...), copy_ubuf_to_gm_align_b16(...), copy_ubuf_to_gm_align_b32(...),
    copy_gm_to_cbuf_multi_nd2nz_b8(...), copy_gm_to_cbuf_multi_nd2nz_b16(...),
    copy_gm_to_cbuf_multi_nd2nz_b32s(...), set_mov_pad_val(...);

// The cube.
int64_t mad(...), mad_s4(...), mad_sp(...), copy_matrix_cc_to_gm(...), copy_matrix_cc_to_cbuf(...),
    copy_matrix_cc_to_ubuf(...), copy_matrix_cbuf_to_cc(...), load_cbuf_to_ca(...), load_cbuf_to_cb(...),
    load_cbuf_to_ca_s4(...), load_cbuf_to_cb_s4(...), load_cbuf_to_cb_sp(...), load_cbuf_to_ca_transpose(...),
    load_cbuf_to_cb_transpose(...), load_cbuf_to_cb_transpose_s4(...), load_gm_to_ca(...), load_gm_to_cb(...),
    load_gm_to_cbuf(...), img2colv2_cbuf_to_ca(...), img2colv2_cbuf_to_cb(...), img2colv2_cbuf_to_ub(...),
    create_ca_matrix(...), create_cb_matrix(...), create_cbuf_matrix(...), set_fmatrix(...), set_fmatrix_b(...),
    set_padding(...), set_l3d_rpt(...), set_l1_3d_size(...), set_nd_para(...), set_quant_pre(...), set_fpc(...),
    set_lrelu_alpha(...);

// Vector arithmetic.
int64_t vadd(...), vsub(...), vmul(...), vdiv(...), vmax(...), vmin(...), vand(...), vor(...), vadds(...), vmuls(...),
    vmaxs(...), vmins(...), vabs(...), vexp(...), vln(...), vrec(...), vsqrt(...), vrsqrt(...), vrelu(...),
    vlrelu(...), vnot(...), vshl(...), vshr(...), vaxpy(...), vmla(...), vmadd(...), vaddrelu(...),
    vsubrelu(...), vmaddrelu(...), vcadd(...), vcmax(...), vcmin(...), vcgadd(...), vcgmax(...), vcgmin(...),
    vcpadd(...), get_acc_val(...), get_max_min_cnt(...);

// Vector rearrangements.
int64_t vector_dup(...), vbrcb(...), vcopy(...), vgather(...), vgatherb(...), vreduce(...), vreducev2(...),
    vtranspose(...), vbitsort(...), vmrgsort4(...), scatter_vnchwconv_b8(...), scatter_vnchwconv_b16(...),
    scatter_vnchwconv_b32(...), set_va_reg_sb(...), get_rsvd_cnt(...), get_vms4_sr(...);

// Masks and comparisons.
int64_t set_vector_mask(...), set_mask_norm(...), set_mask_count(...), set_cmpmask(...), get_cmpmask(...), vsel(...),
    vcmp_eq(...), vcmp_ne(...), vcmp_lt(...), vcmp_le(...), vcmp_gt(...), vcmp_ge(...), vcmpv_eq(...),
    vcmpv_ne(...), vcmpv_lt(...), vcmpv_le(...), vcmpv_gt(...), vcmpv_ge(...), vcmpvs_eq(...), vcmpvs_ne(...),
    vcmpvs_lt(...), vcmpvs_le(...), vcmpvs_gt(...), vcmpvs_ge(...);

// Conversions. The last letter is the rounding.
int64_t vconv_f322f16(...), vconv_f322f16r(...), vconv_f322f16a(...), vconv_f322f16f(...), vconv_f322f16c(...),
    vconv_f322f16z(...), vconv_f322f16o(...), vconv_f162f32(...), vconv_f322f32r(...), vconv_f322f32a(...),
    vconv_f322f32f(...), vconv_f322f32c(...), vconv_f322f32z(...), vconv_f322bf16r(...), vconv_f322bf16a(...),
    vconv_f322bf16f(...), vconv_f322bf16c(...), vconv_f322bf16z(...), vconv_bf162f32(...), vconv_f322s32r(...),
    vconv_f322s32a(...), vconv_f322s32f(...), vconv_f322s32c(...), vconv_f322s32z(...), vconv_f162s32r(...),
    vconv_f162s32a(...), vconv_f162s32f(...), vconv_f162s32c(...), vconv_f162s32z(...), vconv_f162s16r(...),
    vconv_f162s16a(...), vconv_f162s16f(...), vconv_f162s16c(...), vconv_f162s16z(...), vconv_f322s16r(...),
    vconv_f322s16a(...), vconv_f322s16f(...), vconv_f322s16c(...), vconv_f322s16z(...), vconv_bf162s32r(...),
    vconv_bf162s32a(...), vconv_bf162s32f(...), vconv_bf162s32c(...), vconv_bf162s32z(...), vconv_f322s64r(...),
    vconv_f322s64a(...), vconv_f322s64f(...), vconv_f322s64c(...), vconv_f322s64z(...), vconv_f162s8(...),
    vconv_f162s8r(...), vconv_f162s8a(...), vconv_f162s8f(...), vconv_f162s8c(...), vconv_f162s8z(...),
    vconv_f162u8(...), vconv_f162u8r(...), vconv_f162u8a(...), vconv_f162u8f(...), vconv_f162u8c(...),
    vconv_f162u8z(...), vconv_s322f32(...), vconv_s322f32r(...), vconv_s322f32a(...), vconv_s322f32f(...),
    vconv_s322f32c(...), vconv_s322f32z(...), vconv_s162f16(...), vconv_s162f16r(...), vconv_s162f16a(...),
    vconv_s162f16f(...), vconv_s162f16c(...), vconv_s162f16z(...), vconv_s162f32(...), vconv_s82f16(...),
    vconv_u82f16(...), vconv_s322s16(...), vconv_s322s64(...), vconv_s642s32(...), vconv_s642f32r(...),
    vconv_s642f32a(...), vconv_s642f32f(...), vconv_s642f32c(...), vconv_s642f32z(...), vconv_f162s4(...),
    vconv_f162s4r(...), vconv_f162s4a(...), vconv_f162s4f(...), vconv_f162s4c(...), vconv_f162s4z(...),
    vconv_s42f16(...), vconv_deq(...), set_deqscale(...);

// Atomic writes.
int64_t set_atomic_none(...), set_atomic_add(...), set_atomic_max(...), set_atomic_min(...), set_atomic_f16(...),
    set_atomic_f32(...), set_atomic_bf16(...), set_atomic_s8(...), set_atomic_s16(...), set_atomic_s32(...),
    set_st_atomic_cfg(...);

// The scalar unit, its cache and its barriers.
int64_t sbitset0(...), sbitset1(...), bcnt0(...), bcnt1(...), clz(...), sff0(...), sff1(...), sflbits(...),
    conv_f322s32r(...), conv_f322s32a(...), conv_f322s32f(...), conv_f322s32c(...), get_ctrl(...),
    set_ctrl(...), get_coreid(...), get_sys_cnt(...), get_pc(...), ld_dev(...), st_dev(...), dcci(...),
    dci(...), dsb(...), dc_preload(...), preload(...), icache_preload(...), wait_flag_dev(...), trap(...);
