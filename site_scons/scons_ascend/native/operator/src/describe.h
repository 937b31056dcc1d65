// Describes a library's operators and tiling structs as JSON. c_api.h has the format.
#pragma once

#include "combinations.h"
#include "lookup.h"
#include "scons_ascend/operator/tiling_struct.h"

#include "answers.h"

namespace scons_ascend {

inline std::string describe(const ops::OpParamDef& tensor) {
    return json::object({
        {"name", json::text(tensor.name)},
        {"presence", describe(tensor.presence.value_or(ops::REQUIRED))},
        {"dtypes", describe_names(tensor.types)},
        {"formats", describe_names(tensor.formats)},
        {"unknown_shape_formats", describe_names(tensor.unknown_shape_formats)},
        {"value_depend", tensor.value_depend ? describe(*tensor.value_depend) : json::null},
        {"follows_shape", follows(tensor, ops::FollowType::SHAPE) ? json::text(tensor.followed) : json::null},
    });
}

inline std::string describe(const ops::OpAttrDef& attribute) {
    // Ops-info drops the value that a required attribute is given.
    const bool has_default = attribute.presence != ops::REQUIRED && attribute.default_value;
    return json::object({
        {"name", json::text(attribute.name)},
        {"presence", describe(attribute.presence)},
        {"type", json::text(attribute.type)},
        {"default", has_default ? json::text(*attribute.default_value) : json::null},
    });
}

inline std::string describe(const ops::OpDef& definition, const ops::OpAICoreConfig& config) {
    const auto inputs = overridden(definition.recorded.inputs, config.inputs);
    const auto outputs = overridden(definition.recorded.outputs, config.outputs);
    Parameters parameters(inputs.begin(), inputs.end());
    parameters.insert(parameters.end(), outputs.begin(), outputs.end());
    write_out(parameters);

    std::vector<std::string> tensors;
    for (const ops::OpParamDef& parameter : parameters) tensors.push_back(describe(parameter));
    const auto first_output = tensors.begin() + inputs.size();
    json::Members options;
    for (const auto& [key, value] : config.options) options.emplace_back(key, json::text(value));
    return json::object({
        {"inputs", json::list({tensors.begin(), first_output})},
        {"outputs", json::list({first_output, tensors.end()})},
        {"options", json::object(options)},
    });
}

inline std::string describe(const OperatorFunctions& functions) {
    std::vector<std::string> names;
    if (functions.infer_shape) names.push_back(json::text("infer_shape"));
    if (functions.infer_dtype) names.push_back(json::text("infer_dtype"));
    if (functions.tiling) names.push_back(json::text("tiling"));
    return json::list(names);
}

inline std::string describe(const DefinitionSource& source) {
    const ops::OpDef definition = source.define();
    std::vector<std::string> problems;
    std::vector<std::string> attributes;
    for (const ops::OpAttrDef& attribute : definition.recorded.attributes) {
        if (attribute.type.empty()) {
            problems.push_back(json::text("the attribute '" + attribute.name + "' has no type"));
        }
        attributes.push_back(describe(attribute));
    }
    json::Members configs;
    for (const auto& [family, config] : definition.recorded.ai_core.configs) {
        try {
            configs.emplace_back(family, describe(definition, config));
        } catch (const std::runtime_error& problem) {
            problems.push_back(json::text(problem.what()));
        }
    }
    return json::object({
        {"type", json::text(source.type)},
        {"file", json::text(source.file)},
        {"line", std::to_string(source.line)},
        {"attributes", json::list(attributes)},
        {"configs", json::object(configs)},
        {"functions", describe(functions_of(source.type))},
        {"problems", json::list(problems)},
    });
}

inline std::string describe(const optiling::TilingDef& tiling) {
    std::vector<std::string> fields;
    for (const TilingField& field : tiling.recorded_fields()) {
        json::Members members = {
            {"name", json::text(field.name)},
            {"type", json::text(field.type)},
            {"offset", std::to_string(field.offset)},
        };
        if (field.count) members.emplace_back("count", std::to_string(field.count));
        if (field.is_struct) members.emplace_back("struct", describe(tiling.nested(field)));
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
    for (const DefinitionSource& source : all_registered<DefinitionSource>()) operators.push_back(describe(source));

    // A struct is registered once for each source that includes its header.
    std::map<std::string, std::string> structs;
    for (const TilingStructSource& source : all_registered<TilingStructSource>()) {
        structs.emplace(source.name, describe(*source.make()));
    }
    return json::object({
        {"operators", json::list(operators)},
        {"tiling_structs", json::object({structs.begin(), structs.end()})},
    });
}

}  // namespace scons_ascend
