// The instructions of chips with vector registers, and their constants, for clangd. As in instructions.h, parameters are
// not checked. The values of the constants are placeholders.
#pragma once
#pragma clang system_header

namespace __cce_simd {

struct RoundRType {};
struct RoundAType {};
struct RoundFType {};
struct RoundCType {};
struct RoundZType {};
struct RoundOType {};
struct RoundHType {};
constexpr RoundRType ROUND_R;
constexpr RoundAType ROUND_A;
constexpr RoundFType ROUND_F;
constexpr RoundCType ROUND_C;
constexpr RoundZType ROUND_Z;
constexpr RoundOType ROUND_O;
constexpr RoundHType ROUND_H;

// How a load or a store spreads its elements.
enum {
    NORM, NORM_B8, NORM_B16, NORM_B32, BLK, BRC_B8, BRC_B16, BRC_B32, E2B_B16, E2B_B32, US, US_B8, US_B16, DS_B8, DS_B16,
    INTLV_B8, INTLV_B16, INTLV_B32, DINTLV_B8, DINTLV_B16, DINTLV_B32, ONEPT_B8, ONEPT_B16, ONEPT_B32,
    PK, PK_B16, PK_B32, PK_B64, PK4_B32, UNPK_B8, UNPK_B16, UNPK_B32, UNPK4_B8, POST_UPDATE
};
// Masks, and what becomes of the lanes that they leave out.
enum { PAT_ALL, PAT_ALLF, PAT_H, PAT_Q, PAT_VL1, PAT_VL2, PAT_VL4, PAT_VL8, PAT_VL16, PAT_VL32, PAT_VL64, PAT_VL128 };
enum { MODE_UNKNOWN, MODE_MERGING, MODE_ZEROING, MODE_STORED, MODE_NO_STORED };
// Parts of a register.
enum { PART_EVEN, PART_ODD, PART_P0, PART_P1, PART_P2, PART_P3, LOWER, HIGHER, POS_LOWEST, POS_HIGHEST };
enum { RS_DISABLE, RS_ENABLE, INC_ORDER, DEC_ORDER, SPR_AR };
// What a memory barrier orders.
enum { VST_VLD, VLD_VST, VST_VST, VV_ALL };

}  // namespace __cce_simd
using namespace __cce_simd;

// Loads and stores.
int64_t vld(...), vlds(...), vlda(...), vldas(...), vldu(...), vldus(...), vsldb(...), vst(...), vsts(...), vsta(...),
    vstar(...), vstas(...), vstu(...), vstur(...), vstus(...), vsstb(...), vgather2(...), vgather2_bc(...),
    vscatter(...), mem_bar(...), sprclr(...), sprsts(...);

// Arithmetic and rearrangements.
int64_t vbr(...), vdup(...), vci(...), vmov(...), vneg(...), vxor(...), vmod(...), vabsdif(...), vexpdif(...),
    vprelu(...), vmula(...), vmull(...), vmulscvt(...), vaddc(...), vaddcs(...), vsubc(...), vsubcs(...),
    vshls(...), vshrs(...), vcvt(...), vtrc(...), vselr(...), vintlv(...), vdintlv(...), vpack(...),
    vunpack(...), vsqz(...), vusqz(...), vcmps_eq(...), vcmps_ne(...), vcmps_lt(...), vcmps_le(...),
    vcmps_gt(...), vcmps_ge(...);

// Masks.
int64_t pset_b8(...), pset_b16(...), pset_b32(...), pge_b8(...), pge_b16(...), pge_b32(...), plt_b8(...), plt_b16(...),
    plt_b32(...), pintlv_b8(...), pintlv_b16(...), pintlv_b32(...), pdintlv_b8(...), pdintlv_b16(...),
    pdintlv_b32(...), pand(...), por(...), pxor(...), pnot(...), pmov(...), psel(...), ppack(...), punpack(...),
    pld(...), plds(...), pst(...), psts(...), pstu(...);

// SIMT threads.
int64_t __threadfence(...), __threadfence_block(...), __sync_workitems(...), __trap(...);

// Copies, the cube, and flags between its core and the vector cores.
int64_t copy_gm_to_ubuf_align_v2(...), copy_ubuf_to_gm_align_v2(...), copy_gm_to_cbuf_align_v2(...),
    copy_matrix_cc_to_ub(...), mad_mx(...), set_intra_block(...), wait_intra_block(...), get_buf(...),
    rls_buf(...);
