// The intrinsics that set and read the special registers: masks, atomic modes, padding, and the results of reductions.
#pragma once

#include "core.h"
#include "types.h"

namespace scons_ascend::machine {

// Fields of the control register.
struct ControlField {
    uint32_t shift;
    uint64_t mask;
};
constexpr ControlField atomic_type_field = {6, 0b111};
constexpr ControlField atomic_operation_field = {9, 0b11};
constexpr ControlField mask_counts_field = {56, 0b1};

// The values of those fields.
enum AtomicType { atomic_none, atomic_f32, atomic_f16, atomic_s16, atomic_s32, atomic_s8, atomic_bf16 };
enum AtomicOperation { atomic_add, atomic_max, atomic_min };

struct Registers {
    uint64_t mask[2] = {~uint64_t(0), ~uint64_t(0)};  // The low lanes come first. When counting, [0] is the count.
    uint64_t control = 0;
    uint64_t padding = 0;
    uint64_t dequantise_scale = 0;
    uint64_t comparison[2] = {};
    uint64_t sum = 0;
    uint64_t extreme = 0;  // A value in the low 32 bits, and its index in the high ones.
    uint64_t kept_count = 0;

    uint64_t get(ControlField field) const { return control >> field.shift & field.mask; }
    void set(ControlField field, uint64_t value) {
        control &= ~(field.mask << field.shift);
        control |= value << field.shift;
    }
};

// Those of the calling core.
Registers& registers();

inline void set_atomic_type(AtomicType type) { registers().set(atomic_type_field, type); }
inline void set_atomic_operation(AtomicOperation operation) { registers().set(atomic_operation_field, operation); }

}  // namespace scons_ascend::machine

inline int64_t get_ctrl() { return int64_t(scons_ascend::machine::registers().control); }
inline void set_ctrl(uint64_t value) { scons_ascend::machine::registers().control = value; }

inline void set_mask_count() { scons_ascend::machine::registers().set(scons_ascend::machine::mask_counts_field, 1); }
inline void set_mask_norm() { scons_ascend::machine::registers().set(scons_ascend::machine::mask_counts_field, 0); }

inline void set_vector_mask(uint64_t high, uint64_t low) {
    scons_ascend::machine::Registers& registers = scons_ascend::machine::registers();
    registers.mask[0] = low;
    registers.mask[1] = high;
}

inline void set_atomic_none() { set_atomic_type(scons_ascend::machine::atomic_none); }
inline void set_atomic_f32() { set_atomic_type(scons_ascend::machine::atomic_f32); }
inline void set_atomic_f16() { set_atomic_type(scons_ascend::machine::atomic_f16); }
inline void set_atomic_bf16() { set_atomic_type(scons_ascend::machine::atomic_bf16); }
inline void set_atomic_s8() { set_atomic_type(scons_ascend::machine::atomic_s8); }
inline void set_atomic_s16() { set_atomic_type(scons_ascend::machine::atomic_s16); }
inline void set_atomic_s32() { set_atomic_type(scons_ascend::machine::atomic_s32); }
inline void set_atomic_add() { set_atomic_operation(scons_ascend::machine::atomic_add); }
inline void set_atomic_max() { set_atomic_operation(scons_ascend::machine::atomic_max); }
inline void set_atomic_min() { set_atomic_operation(scons_ascend::machine::atomic_min); }

inline void set_mov_pad_val(uint64_t bits) { scons_ascend::machine::registers().padding = bits; }

inline void set_deqscale(scons_ascend::Float16<10> scale) {
    scons_ascend::machine::registers().dequantise_scale = scale.bits;
}
// A template, so that a float or a double goes to the overload above.
template <class Integer, class = decltype(Integer() % 2)>
void set_deqscale(Integer config) {
    scons_ascend::machine::registers().dequantise_scale = uint64_t(config);
}

inline int64_t get_acc_val() { return int64_t(scons_ascend::machine::registers().sum); }
inline int64_t get_max_min_cnt() { return int64_t(scons_ascend::machine::registers().extreme); }
inline int64_t get_rsvd_cnt() { return int64_t(scons_ascend::machine::registers().kept_count); }
