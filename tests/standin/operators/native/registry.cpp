// The one object in libtiling_api.a and librt2_registry.a. It describes the library that it is linked into.

// A library that the vendor's toolkit built has none of the subset's C functions.
#define scons_ascend_describe_operators standin_describe_operators
#define scons_ascend_infer_shape standin_infer_shape
#define scons_ascend_infer_dtype standin_infer_dtype
#define scons_ascend_tile standin_tile
#include "c_api.cpp"

#include "standin_registry.h"

namespace {

namespace json = scons_ascend::json;

std::string array_field(const std::string& name, const std::string& type, size_t count) {
    return json::object({
        {"arrSize", std::to_string(count)},
        {"classType", json::text("1")},
        {"dtype", json::text(type)},
        {"name", json::text(name)},
    });
}

std::string describe_field(const scons_ascend::TilingField& field) {
    if (field.count) return array_field(field.name, field.type, field.count);
    if (!field.is_struct) {
        return json::object({
            {"classType", json::text("0")},
            {"dtype", json::text(field.type)},
            {"name", json::text(field.name)},
        });
    }
    return json::object({
        {"classType", json::text("2")},
        {"dtype", json::text("struct")},
        {"name", json::text(field.name)},
        {"structSize", std::to_string(field.size)},
        {"structType", json::text(field.type)},
    });
}

// Padding is listed as an array of bytes. It is named after the field that follows it, or else after the struct.
std::string describe_struct(const optiling::TilingDef& tiling) {
    std::vector<std::string> fields;
    size_t end = 0;
    auto pad_to = [&](size_t offset, const std::string& name) {
        if (offset > end) fields.push_back(array_field(name + "PH", "uint8_t", offset - end));
    };
    for (const scons_ascend::TilingField& field : tiling.recorded_fields()) {
        pad_to(field.offset, field.name);
        fields.push_back(describe_field(field));
        end = field.offset + field.size;
    }
    pad_to(tiling.GetDataSize(), tiling.GetTilingClassName());
    return json::object({
        {"class_name", json::text(tiling.GetTilingClassName())},
        {"data_size", std::to_string(tiling.GetDataSize())},
        {"fields", json::list(fields)},
    });
}

}  // namespace

const char* standin_definitions(void) { return standin_describe_operators(); }

const char* standin_tiling_struct(const char* name) {
    static std::string layout;
    for (const auto& source : scons_ascend::all_registered<scons_ascend::TilingStructSource>()) {
        if (std::string(source.name) != name) continue;
        layout = describe_struct(*source.make());
        return layout.c_str();
    }
    return nullptr;
}
