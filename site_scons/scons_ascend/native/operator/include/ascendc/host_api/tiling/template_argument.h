// The host's side of template tiling keys: a key packs the template arguments of the kernel's entry.
//
// formats/cxx/template_keys.py does the same arithmetic for the build.
#pragma once

#include <cstdint>
#include <cstdio>
#include <initializer_list>
#include <vector>

#include "graph/c_types.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8

#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2

#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

constexpr uint64_t INVALID_TILING_KEY = ~uint64_t(0);

namespace scons_ascend {

struct KeyField {
    const char* name;
    unsigned bits;
    // If there are any, the key holds the index of a value among these. Otherwise it holds the value.
    std::vector<uint64_t> indexed_values;
};

// `words` is a form and then a list, or a form, a number of ranges, the ends of each, and any single values.
inline std::vector<uint64_t> written_out(const std::vector<uint64_t>& words) {
    std::vector<uint64_t> values;
    size_t next = 1;
    if (words.at(0) != ASCENDC_TPL_UI_LIST) {
        const uint64_t range_count = words.at(next++);
        for (uint64_t range = 0; range < range_count; ++range) {
            const uint64_t first = words.at(next++);
            const uint64_t last = words.at(next++);
            for (uint64_t value = first; value <= last; ++value) values.push_back(value);
        }
    }
    values.insert(values.end(), words.begin() + next, words.end());
    return values;
}

inline uint64_t code_of(const KeyField& field, uint64_t value) {
    if (field.indexed_values.empty()) return value;
    for (size_t index = 0; index < field.indexed_values.size(); ++index) {
        if (field.indexed_values[index] == value) return index;
    }
    std::fprintf(stderr, "ASCENDC_TPL_UINT_DECL does not list %lu for %s\n", value, field.name);
    return INVALID_TILING_KEY;
}

// The first field takes the lowest bits.
inline uint64_t template_key(const std::vector<KeyField>& fields, std::initializer_list<uint64_t> arguments) {
    uint64_t key = 0;
    unsigned used_bits = 0;
    for (size_t index = 0; index < fields.size() && index < arguments.size(); ++index) {
        const uint64_t code = code_of(fields[index], arguments.begin()[index]);
        if (code == INVALID_TILING_KEY || used_bits + fields[index].bits > 64) return INVALID_TILING_KEY;
        key |= code << used_bits;
        used_bits += fields[index].bits;
    }
    return key;
}

}  // namespace scons_ascend

#define ASCENDC_TPL_DTYPE_DECL(name, ...) ::scons_ascend::KeyField{#name, 8, {}}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) ::scons_ascend::KeyField{#name, 8, {}}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) ::scons_ascend::KeyField{#name, 8, {}}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) ::scons_ascend::KeyField{#name, 8, {}}
#define ASCENDC_TPL_BOOL_DECL(name, ...) ::scons_ascend::KeyField{#name, 1, {}}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    ::scons_ascend::KeyField{#name, bits, ::scons_ascend::written_out({__VA_ARGS__})}

#define ASCENDC_TPL_ARGS_DECL(type, ...) \
    static const std::vector<::scons_ascend::KeyField> scons_ascend_key_fields = {__VA_ARGS__}
// Which keys are built matters only to the kernel.
#define ASCENDC_TPL_SEL(...)

#define GET_TPL_TILING_KEY(...) ::scons_ascend::template_key(scons_ascend_key_fields, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
