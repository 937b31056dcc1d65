// What the calls need that is the same for the subset of the host API and for the toolkit's. Include it after either.
#pragma once

#include <stdexcept>

#include "json.h"
#include "../include/scons_ascend/operator/c_api.h"
#include "../include/scons_ascend/operator/type_names.h"

namespace scons_ascend {

inline gert::Shape shape_of(const scons_ascend_tensor& tensor) {
    if (tensor.rank > gert::Shape::kMaxDimNum) throw std::runtime_error("a tensor has too many dimensions");
    gert::Shape shape;
    for (size_t axis = 0; axis < tensor.rank; ++axis) shape.AppendDim(tensor.dims[axis]);
    return shape;
}

inline ge::DataType data_type_named(const std::string& name) {
    for (const DataTypeFacts& each : data_types) {
        if (each.name == name) return each.type;
    }
    return ge::DT_UNDEFINED;
}

inline ge::Format format_named(const std::string& name) {
    for (const FormatFacts& each : formats) {
        if (each.name == name) return each.format;
    }
    throw std::runtime_error("there is no format " + name);
}

inline void require_success(ge::graphStatus status, const std::string& function) {
    if (status == ge::GRAPH_SUCCESS) return;
    const std::string name = status == ge::GRAPH_FAILED ? "GRAPH_FAILED" : "status " + std::to_string(status);
    throw std::runtime_error("its " + function + " function returned " + name);
}

template <class Context>
void call_function(ge::graphStatus (*function)(Context*), Context& context, const std::string& name) {
    if (!function) throw std::runtime_error("it has no " + name + " function");
    require_success(function(&context), name);
}

inline std::string describe_dims(const gert::Shape& shape) {
    if (shape.GetDimNum() > gert::Shape::kMaxDimNum) throw std::runtime_error("an output has too many dimensions");
    std::vector<std::string> dims;
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) dims.push_back(std::to_string(shape.GetDim(axis)));
    return json::list(dims);
}

inline std::string hexadecimal(const gert::TilingData& data) {
    if (data.GetDataSize() > data.GetCapacity()) {
        throw std::runtime_error("its tiling data has " + std::to_string(data.GetDataSize()) +
                                 " bytes, and there is room for " + std::to_string(data.GetCapacity()));
    }
    const uint8_t* bytes = static_cast<const uint8_t*>(data.GetData());
    std::string digits;
    for (size_t index = 0; index < data.GetDataSize(); ++index) {
        char pair[3];
        std::snprintf(pair, sizeof pair, "%02x", bytes[index]);
        digits += pair;
    }
    return digits;
}

inline std::string describe(ops::Option presence) {
    switch (presence) {
        case ops::IGNORE: return json::text("ignore");
        case ops::OPTIONAL: return json::text("optional");
        case ops::DYNAMIC: return json::text("dynamic");
        default: return json::text("required");
    }
}

template <class Value>
std::string describe_names(const std::vector<Value>& values) {
    std::vector<std::string> names;
    for (Value value : values) names.push_back(json::text(name_of(value)));
    return json::list(names);
}

inline std::string describe_tiling(gert::TilingContext& context) {
    const size_t workspace_count = context.GetWorkspaceNum();
    const size_t* sizes = context.GetWorkspaceSizes(workspace_count);
    std::vector<std::string> workspaces;
    for (size_t index = 0; index < workspace_count; ++index) workspaces.push_back(std::to_string(sizes[index]));
    return json::object({
        {"tiling_key", std::to_string(context.GetTilingKey())},
        {"blocks", std::to_string(context.GetBlockDim())},
        {"workspaces", json::list(workspaces)},
        {"data", json::text(hexadecimal(*context.GetRawTilingData()))},
    });
}

}  // namespace scons_ascend
