// Tiling structs that are declared with macros. The build reads their layouts, and writes a struct for the kernel.
//
// In the tiling data each field has its natural alignment. A nested struct and the whole are aligned to 8 bytes.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include "registry.h"

namespace scons_ascend {

struct TilingField {
    const char* name;
    const char* type;
    size_t count;  // Of an array's elements, and 0 for any other field.
    bool is_struct;
    size_t size;
    size_t offset;         // In the tiling data.
    size_t member_offset;  // In the host's object. An address would be wrong in a copy of that object.
};

}  // namespace scons_ascend

namespace optiling {

class TilingDef {
public:
    size_t GetDataSize() const { return aligned(end_, struct_alignment); }
    const char* GetTilingClassName() const { return class_name_; }

    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (capacity < GetDataSize()) return;
        std::memset(buffer, 0, GetDataSize());
        for (const scons_ascend::TilingField& field : fields_) {
            char* place = static_cast<char*>(buffer) + field.offset;
            if (field.is_struct) {
                nested(field).SaveToBuffer(place, field.size);
            } else {
                std::memcpy(place, member(field), field.size);
            }
        }
    }

    const std::vector<scons_ascend::TilingField>& recorded_fields() const { return fields_; }
    const TilingDef& nested(const scons_ascend::TilingField& field) const {
        return *reinterpret_cast<const TilingDef*>(member(field));
    }

protected:
    explicit TilingDef(const char* class_name) : class_name_(class_name) {}

    // These return a value so that a member's initialiser can call them.
    template <class Element>
    bool record_values(const char* name, const char* type, const Element* first, size_t count) {
        const size_t size = sizeof(Element) * (count ? count : 1);
        return record({name, type, count, false, size, aligned(end_, sizeof(Element)), offset_of(first)});
    }
    bool record_struct(const char* name, const TilingDef& inner) {
        const size_t offset = aligned(end_, struct_alignment);
        return record({name, inner.class_name_, 0, true, inner.GetDataSize(), offset, offset_of(&inner)});
    }

private:
    static constexpr size_t struct_alignment = 8;

    static size_t aligned(size_t offset, size_t alignment) { return (offset + alignment - 1) / alignment * alignment; }

    bool record(const scons_ascend::TilingField& field) {
        fields_.push_back(field);
        end_ = field.offset + field.size;
        return true;
    }
    size_t offset_of(const void* address) const {
        return static_cast<const char*>(address) - reinterpret_cast<const char*>(this);
    }
    const char* member(const scons_ascend::TilingField& field) const {
        return reinterpret_cast<const char*>(this) + field.member_offset;
    }

    const char* class_name_;
    std::vector<scons_ascend::TilingField> fields_;
    size_t end_ = 0;
};

}  // namespace optiling

// As with the toolkit's macros, a struct must be declared in the namespace optiling.
#define BEGIN_TILING_DATA_DEF(name) \
    class name : public TilingDef { \
    public:                         \
        name() : TilingDef(#name) {}

#define TILING_DATA_FIELD_DEF(type, name)                 \
public:                                                   \
    void set_##name(type value) { name##_value = value; } \
    type get_##name() const { return name##_value; }      \
                                                          \
private:                                                  \
    type name##_value = 0;                                \
    bool name##_is_recorded = record_values(#name, #type, &name##_value, 0);

#define TILING_DATA_FIELD_DEF_ARR(type, count, name)                                                  \
public:                                                                                               \
    void set_##name(const type* values) { std::memmove(name##_values, values, sizeof name##_values); } \
    type* get_##name() { return name##_values; }                                                      \
                                                                                                      \
private:                                                                                              \
    type name##_values[count] = {};                                                                   \
    bool name##_is_recorded = record_values(#name, #type, name##_values, count);

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
public:                                          \
    type name;                                   \
                                                 \
private:                                         \
    bool name##_is_recorded = record_struct(#name, name);

#define END_TILING_DATA_DEF };

#define REGISTER_TILING_DATA_CLASS(name, type)                                                           \
    static const ::scons_ascend::Registered<::scons_ascend::TilingStructSource> SCONS_ASCEND_FRESH_NAME( \
        {#name, []() -> std::shared_ptr<::optiling::TilingDef> { return std::make_shared<type>(); }});
