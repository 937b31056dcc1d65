// Runs a list of intrinsics that a test has chosen, on memories that the test fills and reads back.
#include <string.h>

#include "scons_ascend/machine/intrinsics.h"

namespace machine = scons_ascend::machine;

struct Call {
    char name[48];
    int64_t arguments[20];
};

// Becomes whatever number or pointer its parameter is.
struct Argument {
    int64_t value;

    template <class T>
    operator T() const {
        return (T)value;
    }
};

// The test's image has this many bytes for each memory, in the order of machine::Memory.
constexpr uint64_t image_bytes = 32768;

#define ARGUMENTS_1(first) Argument{a[first]}
#define ARGUMENTS_2(first) ARGUMENTS_1(first), ARGUMENTS_1(first + 1)
#define ARGUMENTS_4(first) ARGUMENTS_2(first), ARGUMENTS_2(first + 2)
#define ARGUMENTS_5(first) ARGUMENTS_4(first), ARGUMENTS_1(first + 4)
#define ARGUMENTS_6(first) ARGUMENTS_4(first), ARGUMENTS_2(first + 4)
#define ARGUMENTS_7(first) ARGUMENTS_6(first), ARGUMENTS_1(first + 6)
#define ARGUMENTS_8(first) ARGUMENTS_4(first), ARGUMENTS_4(first + 4)
#define ARGUMENTS_9(first) ARGUMENTS_8(first), ARGUMENTS_1(first + 8)
#define ARGUMENTS_10(first) ARGUMENTS_8(first), ARGUMENTS_2(first + 8)
#define ARGUMENTS_16(first) ARGUMENTS_8(first), ARGUMENTS_8(first + 8)

#define ON(label, ...) \
    if (!strcmp(name, label)) return (void)(__VA_ARGS__)
#define PLAIN(function, count) ON(#function, function(ARGUMENTS_##count(0)))
#define TYPED(function, type, count) ON(#function " " #type, function((type*)a[0], ARGUMENTS_##count(1)))
#define EACH_WIDTH(function, count) \
    TYPED(function, int8_t, count); \
    TYPED(function, half, count);   \
    TYPED(function, float, count)
#define FROM_GM(function, count) ON(#function, function((half*)a[0], gm + a[1], ARGUMENTS_##count(2)))
#define FILL(function)                                                     \
    ON(#function, function((void*)a[0], a[1], uint32_t(a[2])));            \
    ON(#function " half", function((void*)a[0], a[1], half(float(a[2])))); \
    ON(#function " bfloat16_t", function##_bf16((void*)a[0], a[1], bfloat16_t(float(a[2]))))
#define MAD(result, factor)                                                                                \
    ON("mad " #factor, mad((result*)a[0], (factor*)a[1], (factor*)a[2], ARGUMENTS_7(3)));                  \
    ON("mad with bias " #factor, mad((result*)a[0], (factor*)a[1], (factor*)a[2], ARGUMENTS_8(3)))
#define RESULT(to, from)                                                                                   \
    ON("to GM " #to " " #from, copy_matrix_cc_to_gm((to*)(gm + a[0]), (from*)a[1], ARGUMENTS_10(2)));      \
    ON("to L1 " #to " " #from, copy_matrix_cc_to_cbuf((to*)a[0], (from*)a[1], ARGUMENTS_10(2)))
#define SORT(type)                                                                                         \
    ON("vbitsort " #type, vbitsort((type*)a[0], (type*)a[1], ARGUMENTS_2(2)));                             \
    ON("vmrgsort4 " #type, vmrgsort4((type*)a[0], (type* const*)(a + 1), ARGUMENTS_2(5)))

static void call(const char* name, const int64_t* a, uint8_t* gm) {
    PLAIN(pipe_barrier, 1);
    ON("flag", set_flag(ARGUMENTS_2(0), 0), wait_flag(ARGUMENTS_2(0), 0));
    PLAIN(set_ctrl, 1);
    PLAIN(set_vector_mask, 2);
    ON("set_deqscale", set_deqscale(a[0]));
    ON("set_atomic_f32", set_atomic_f32());

    FROM_GM(copy_gm_to_cbuf, 6);
    FROM_GM(copy_gm_to_cbuf_multi_nd2nz_b8, 9);
    FROM_GM(copy_gm_to_cbuf_multi_nd2nz_b16, 9);
    FROM_GM(copy_gm_to_cbuf_multi_nd2nz_b32s, 9);
    ON("copy_cbuf_to_gm", copy_cbuf_to_gm(gm + a[0], ARGUMENTS_6(1)));
    PLAIN(copy_cbuf_to_bt, 7);
    PLAIN(copy_cbuf_to_fbuf, 6);
    FILL(create_cbuf_matrix);
    FILL(create_ca_matrix);
    FILL(create_cb_matrix);

    FROM_GM(load_gm_to_cbuf, 6);
    FROM_GM(load_gm_to_ca, 6);
    FROM_GM(load_gm_to_cb, 6);
    EACH_WIDTH(load_cbuf_to_ca, 8);
    EACH_WIDTH(load_cbuf_to_cb, 8);
    TYPED(load_cbuf_to_ca_s4, void, 8);
    TYPED(load_cbuf_to_cb_s4, void, 8);
    EACH_WIDTH(load_cbuf_to_ca_transpose, 7);
    EACH_WIDTH(load_cbuf_to_cb_transpose, 7);
    TYPED(load_cbuf_to_cb_transpose_s4, void, 7);
    EACH_WIDTH(img2colv2_cbuf_to_ca, 16);
    EACH_WIDTH(img2colv2_cbuf_to_cb, 16);
    TYPED(img2colv2_cbuf_to_ca_s4, void, 16);
    PLAIN(set_fmatrix, 1);
    PLAIN(set_fmatrix_b, 1);
    PLAIN(set_padding, 1);
    PLAIN(set_l3d_rpt, 1);
    PLAIN(set_l1_3d_size, 1);

    MAD(float, half);
    MAD(float, bfloat16_t);
    MAD(float, float);
    MAD(int32_t, int8_t);
    ON("mad of other types", mad((int32_t*)a[0], (half*)a[1], (half*)a[2], ARGUMENTS_7(3)));
    PLAIN(mad_s4, 10);
    RESULT(float, float);
    RESULT(half, float);
    RESULT(bfloat16_t, float);
    RESULT(int8_t, float);
    RESULT(int32_t, int32_t);
    RESULT(half, int32_t);
    RESULT(int8_t, int32_t);
    PLAIN(set_nd_para, 1);
    PLAIN(set_quant_pre, 1);
    PLAIN(set_fpc, 1);

    ON("set_va_reg_sb", set_va_reg_sb(ARGUMENTS_1(0), (const uint64_t*)a + 1));
    ON("vld_va_reg", vld_va_reg(ARGUMENTS_2(0), ARGUMENTS_1(2)));
    PLAIN(scatter_vnchwconv_b8, 7);
    PLAIN(scatter_vnchwconv_b16, 5);
    PLAIN(scatter_vnchwconv_b32, 5);
    SORT(half);
    SORT(float);
    ON("get_vms4_sr", *(int64_t*)gm = get_vms4_sr());

    PLAIN(vaddreluconv_f162s8, 10);
    PLAIN(vaddreluconv_f322f16, 10);
    PLAIN(vaddreluconv_s162s8, 10);
    PLAIN(vsubreluconv_f162s8, 10);
    PLAIN(vsubreluconv_f322f16, 10);
    PLAIN(vsubreluconv_s162s8, 10);
    PLAIN(vmulconv_f162s8, 10);
    PLAIN(vmulconv_f162u8, 10);
    PLAIN(vconv_deqs162b8l, 7);
    PLAIN(vconv_deqs162b8h, 7);
    PLAIN(vconv_vdeqs162b8l, 7);
    PLAIN(vconv_vdeqs162b8h, 7);
    PLAIN(vconv_f162s4, 7);
    PLAIN(vconv_f162s4r, 7);
    PLAIN(vconv_f162s4f, 7);
    PLAIN(vconv_f162s4c, 7);
    PLAIN(vconv_f162s4a, 7);
    PLAIN(vconv_f162s4z, 7);
    PLAIN(vconv_s42f16, 7);
    machine::fail(name, "the script has no such call");
}

static void exchange(uint8_t* images, bool is_filling) {
    for (uint32_t index = 1; index < machine::memory_count; ++index) {
        const uint64_t capacity = machine::options().capacity[index];
        const uint64_t size = capacity < image_bytes ? capacity : image_bytes;
        uint8_t* local = machine::local_pointer(machine::Memory(index), 0);
        uint8_t* image = images + index * image_bytes;
        memcpy(is_filling ? local : image, is_filling ? image : local, size);
    }
}

extern "C" __global__ __aicore__ void script(uint8_t* calls, uint8_t* images) {
    exchange(images, true);
    for (const Call* next = reinterpret_cast<Call*>(calls); next->name[0]; ++next) call(next->name, next->arguments, images);
    exchange(images, false);
}
