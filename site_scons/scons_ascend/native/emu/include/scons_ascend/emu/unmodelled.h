// The intrinsics of A2 and A3 that the toolkit's headers name and the model lacks, wholly or in some of their forms.
// A call of one stops the launch with its name. An overload with "..." is chosen only where no other fits.
#pragma once

#include "scons_ascend/machine/core.h"

#define SCONS_ASCEND_UNMODELLED(name) \
    inline int64_t name(...) { scons_ascend::machine::missing(#name); }

// Image preprocessing.
SCONS_ASCEND_UNMODELLED(load_image_to_cbuf)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_0)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_1)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_2)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_3)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_4)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_5)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_6)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_7)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_8)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_9)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_10)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_11)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_12)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_13)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_14)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_15)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_16)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_17)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_18)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_19)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_20)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_21)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_22)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_23)
SCONS_ASCEND_UNMODELLED(set_aipp_spr_24)

// Sparse matrices.
SCONS_ASCEND_UNMODELLED(load_cbuf_to_cb_sp)
SCONS_ASCEND_UNMODELLED(mad_sp)

// Cube intrinsics with other element types or parameters.
SCONS_ASCEND_UNMODELLED(copy_matrix_cbuf_to_cc)
SCONS_ASCEND_UNMODELLED(copy_matrix_cc_to_cbuf)
SCONS_ASCEND_UNMODELLED(copy_matrix_cc_to_gm)

// Those that only the C API calls, or calls with other parameters.
SCONS_ASCEND_UNMODELLED(copy_matrix_cc_to_cbuf_b4)
SCONS_ASCEND_UNMODELLED(create_ca_matrix_h)
SCONS_ASCEND_UNMODELLED(create_ca_matrix_ui)
SCONS_ASCEND_UNMODELLED(create_cb_matrix_h)
SCONS_ASCEND_UNMODELLED(create_cb_matrix_ui)
SCONS_ASCEND_UNMODELLED(create_cbuf_matrix_h)
SCONS_ASCEND_UNMODELLED(create_cbuf_matrix_ui)
SCONS_ASCEND_UNMODELLED(get_ffts_base_addr)
SCONS_ASCEND_UNMODELLED(get_fpc)
SCONS_ASCEND_UNMODELLED(get_imm)
SCONS_ASCEND_UNMODELLED(get_overflow_status)
SCONS_ASCEND_UNMODELLED(get_smmu_tag_ver)
SCONS_ASCEND_UNMODELLED(get_stack_phy_base)
SCONS_ASCEND_UNMODELLED(get_status)
SCONS_ASCEND_UNMODELLED(get_sys_va_base)
SCONS_ASCEND_UNMODELLED(load_gm_to_ca_s4)
SCONS_ASCEND_UNMODELLED(load_gm_to_cb_s4)
SCONS_ASCEND_UNMODELLED(mad)
SCONS_ASCEND_UNMODELLED(mad_s4)
SCONS_ASCEND_UNMODELLED(set_lrelu_alpha)
SCONS_ASCEND_UNMODELLED(vmrgsort4)
SCONS_ASCEND_UNMODELLED(vreduce)

// Registers that describe the device's own state.
SCONS_ASCEND_UNMODELLED(fake_overflow_status_1)
SCONS_ASCEND_UNMODELLED(get_condition_flag)
SCONS_ASCEND_UNMODELLED(get_l2_in_main)
SCONS_ASCEND_UNMODELLED(get_l2_vaddr_base)
SCONS_ASCEND_UNMODELLED(get_lpcnt)
SCONS_ASCEND_UNMODELLED(get_para_base)
SCONS_ASCEND_UNMODELLED(get_thread_dim)
SCONS_ASCEND_UNMODELLED(get_thread_id)
SCONS_ASCEND_UNMODELLED(set_condition_flag)
SCONS_ASCEND_UNMODELLED(set_lpcnt)
SCONS_ASCEND_UNMODELLED(set_pcie_rd_ctrl)

// Flags on a memory.
SCONS_ASCEND_UNMODELLED(hset_flag)
SCONS_ASCEND_UNMODELLED(hwait_flag)

// Atomic stores of the scalar unit.
SCONS_ASCEND_UNMODELLED(get_st_atomic_cfg)
SCONS_ASCEND_UNMODELLED(set_st_atomic_cfg)

// Debugging aids.
SCONS_ASCEND_UNMODELLED(set_data_exp_0)
SCONS_ASCEND_UNMODELLED(set_data_exp_1)
SCONS_ASCEND_UNMODELLED(set_data_exp_2)
SCONS_ASCEND_UNMODELLED(set_data_exp_3)
SCONS_ASCEND_UNMODELLED(get_arch_ver)
SCONS_ASCEND_UNMODELLED(get_coreid)
SCONS_ASCEND_UNMODELLED(copy_ubuf_to_gm_align_v2)

// These stand in for the toolkit's header that prelude.h leaves out.
namespace __asc_aicore {
SCONS_ASCEND_UNMODELLED(asc_dump_shape_impl)
SCONS_ASCEND_UNMODELLED(asc_dump_gm)
SCONS_ASCEND_UNMODELLED(asc_dump_ubuf)
SCONS_ASCEND_UNMODELLED(asc_dump_l1buf)
SCONS_ASCEND_UNMODELLED(asc_dump_cbuf)
}  // namespace __asc_aicore
using namespace __asc_aicore;

#undef SCONS_ASCEND_UNMODELLED
