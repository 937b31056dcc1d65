// Describes the operators and tiling structs that the toolkit's libraries know, as JSON. c_api.h has the format.
#pragma once

#include "operator_registry.h"
#include "registered_structs.h"

namespace scons_ascend {

inline std::string text_or_null(const std::string& text) { return text.empty() ? json::null : json::text(text); }

inline std::string describe(std::vector<ops::OpParamDef> tensors) {
    std::vector<std::string> described;
    for (ops::OpParamDef& tensor : tensors) {
        described.push_back(json::object({
            {"name", json::text(text_of(tensor.GetParamName()))},
            {"presence", describe(tensor.GetParamType())},
            {"dtypes", describe_names(tensor.GetDataTypes())},
            {"formats", describe_names(tensor.GetFormats())},
            {"unknown_shape_formats", describe_names(tensor.GetUnknownShapeFormats())},
            {"value_depend", text_or_null(text_of(tensor.GetValueDepend()))},
            {"follows_shape", text_or_null(followed_shape(tensor))},
        }));
    }
    return json::list(described);
}

inline std::string describe(ops::OpAttrDef& attribute) {
    const bool is_required = attribute.IsRequired();
    return json::object({
        {"name", json::text(text_of(attribute.GetName()))},
        {"presence", describe(is_required ? ops::REQUIRED : ops::OPTIONAL)},
        {"type", json::text(text_of(attribute.GetCfgDataType()))},
        {"default", is_required ? json::null : json::text(text_of(attribute.GetAttrDefaultVal("[]")))},
    });
}

inline std::string describe(ops::OpDef& definition, ops::OpAICoreConfig& config) {
    json::Members options;
    for (const auto& [key, value] : config.GetCfgInfo()) options.emplace_back(text_of(key), json::text(text_of(value)));
    return json::object({
        {"inputs", describe(definition.GetMergeInputs(config))},
        {"outputs", describe(definition.GetMergeOutputs(config))},
        {"options", json::object(options)},
    });
}

inline std::string describe(const OperatorFunctions& functions) {
    std::vector<std::string> names;
    if (functions.infer_shape) names.push_back(json::text("infer_shape"));
    if (functions.infer_datatype) names.push_back(json::text("infer_dtype"));
    if (functions.tiling) names.push_back(json::text("tiling"));
    return json::list(names);
}

// The toolkit does not keep the place of a definition.
inline std::string describe_operator(const char* type) {
    ops::OpDef definition = ops::OpDefFactory::OpDefCreate(type);
    std::vector<std::string> attributes;
    for (ops::OpAttrDef& attribute : definition.GetAttrs()) attributes.push_back(describe(attribute));
    json::Members configs;
    for (auto& [family, config] : definition.AICore().GetAICoreConfigs()) {
        configs.emplace_back(text_of(family), describe(definition, config));
    }
    return json::object({
        {"type", json::text(type)},
        {"file", json::null},
        {"line", json::null},
        {"attributes", json::list(attributes)},
        {"configs", json::object(configs)},
        {"functions", describe(functions_of(definition))},
        {"problems", json::list({})},
    });
}

// The fields include those that pad the struct, and have no offsets. A struct within one is registered as <name>Op.
inline std::string describe(const optiling::TilingDef& tiling) {
    std::vector<std::string> fields;
    for (const optiling::FieldInfo& field : tiling.GetFieldInfo()) {
        const std::string kind = field.classType_;
        const bool is_array = kind == "1";
        const bool is_struct = kind == "2";
        json::Members members = {
            {"name", json::text(field.name_)},
            {"type", json::text(is_struct ? field.structType_ : field.dtype_)},
        };
        if (is_array) members.emplace_back("count", std::to_string(field.arrSize_));
        if (is_struct) {
            const std::string name = std::string(field.structType_) + "Op";
            const auto nested = optiling::CTilingDataClassFactory::GetInstance().CreateTilingDataInstance(name.c_str());
            if (nested) members.emplace_back("struct", describe(*nested));
        }
        fields.push_back(json::object(members));
    }
    return json::object({
        {"name", json::text(tiling.GetTilingClassName())},
        {"size", std::to_string(tiling.GetDataSize())},
        {"fields", json::list(fields)},
    });
}

inline std::string describe_library() {
    std::vector<std::string> operators;
    for (const ge::AscendString& type : ops::OpDefFactory::GetAllOp()) {
        operators.push_back(describe_operator(type.GetString()));
    }
    json::Members structs;
    for (const auto& [name, make] : registered_structs()) {
        structs.emplace_back(name, describe(*make()));
    }
    return json::object({{"operators", json::list(operators)}, {"tiling_structs", json::object(structs)}});
}

}  // namespace scons_ascend
