#include "atomics.h"

#include "numbers.h"
#include "scons_ascend/machine/registers.h"

namespace scons_ascend::machine {

namespace {

template <class Number>
Number combine_atomically(uint64_t operation, Number present, Number given) {
    if (operation == atomic_max) return larger(present, given);
    if (operation == atomic_min) return smaller(present, given);
    return present + given;
}

}  // namespace

bool is_atomic() { return registers().get(atomic_type_field) != atomic_none; }

void update_atomically(const char* api, uint8_t* global, const uint8_t* row, uint64_t length) {
    static const Type types[] = {Type::f32, Type::f16, Type::s16, Type::s32, Type::s8, Type::bf16};
    const uint64_t type_code = registers().get(atomic_type_field);
    const uint64_t operation = registers().get(atomic_operation_field);
    check_range(api, "the atomic type", type_code, atomic_f32, atomic_bf16);
    check_range(api, "the atomic operation", operation, atomic_add, atomic_min);
    const Type type = types[type_code - atomic_f32];
    const uint32_t size = size_of(type);
    if (length % size) fail(api, "%lu bytes are no whole number of the atomic mode's %u-byte elements", length, size);

    for (uint64_t at = 0; at < length; at += size) {
        if (is_real(type)) {
            float present, given;
            load_numbers(type, global + at, &present, 1);
            load_numbers(type, row + at, &given, 1);
            const float result = combine_atomically(operation, present, given);
            store_numbers(type, &result, global + at, 1);
        } else {
            int64_t present, given;
            load_numbers(type, global + at, &present, 1);
            load_numbers(type, row + at, &given, 1);
            const int64_t result = combine_atomically(operation, present, given);
            store_numbers(type, &result, global + at, 1);
        }
    }
}

}  // namespace scons_ascend::machine
