// Calls an operator's infershape, dtype and tiling functions, and gives their results as JSON.
#pragma once

#include <stdexcept>

#include "combinations.h"
#include "json.h"
#include "lookup.h"

namespace scons_ascend {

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

inline Tensors read_tensors(const scons_ascend_tensor* tensors, size_t count) {
    Tensors all;
    all.places.resize(count);
    for (size_t index = 0; index < count; ++index) {
        const scons_ascend_tensor& tensor = tensors[index];
        if (!tensor.dtype) continue;
        if (tensor.rank > gert::Shape::kMaxDimNum) throw std::runtime_error("a tensor has too many dimensions");
        gert::Shape shape;
        for (size_t axis = 0; axis < tensor.rank; ++axis) shape.AppendDim(tensor.dims[axis]);
        all.places[index].emplace(shape, data_type_named(tensor.dtype), format_named(tensor.format), tensor.data);
    }
    return all;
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

class Caller {
public:
    explicit Caller(const scons_ascend_call& request)
        : functions_(functions_of(request.type)),
          call_{request.type, read_tensors(request.inputs, request.input_count),
                read_tensors(request.outputs, request.output_count), read_attributes(request),
                fe::PlatFormInfos(request.platform)} {}

    std::string infer_shape() {
        if (!functions_.infer_shape) return json::object({{"shapes", followed_shapes()}});
        for (auto& output : call_.outputs.places) {
            if (output) output->MutableOriginShape() = gert::Shape();
        }
        gert::InferShapeContext context(call_);
        call_function(functions_.infer_shape, context, "infershape");

        std::vector<std::string> shapes;
        for (const auto& output : call_.outputs.places) {
            shapes.push_back(output ? describe_dims(output->GetOriginShape()) : json::null);
        }
        return json::object({{"shapes", json::list(shapes)}});
    }

    std::string infer_dtype() {
        for (auto& output : call_.outputs.places) {
            if (output) output->SetDataType(ge::DT_UNDEFINED);
        }
        gert::InferDataTypeContext context(call_);
        if (functions_.infer_dtype) call_function(functions_.infer_dtype, context, "dtype");

        std::vector<std::string> names;
        for (const auto& output : call_.outputs.places) {
            const bool is_set = output && output->GetDataType() != ge::DT_UNDEFINED;
            names.push_back(is_set ? json::text(name_of(output->GetDataType())) : json::null);
        }
        return json::object({{"dtypes", json::list(names)}});
    }

    std::string tile() {
        std::shared_ptr<void> compile_info;
        if (functions_.tiling_parse) {
            compile_info = functions_.make_compile_info();
            gert::TilingParseContext parse_context(call_, compile_info.get());
            call_function(functions_.tiling_parse, parse_context, "TilingParse");
        }
        gert::TilingContext context(call_, compile_info.get());
        call_function(functions_.tiling, context, "tiling");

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

private:
    // Without an infershape function, an output has a shape only if it follows an input.
    std::string followed_shapes() {
        const auto definition = definition_of(call_.type).recorded;
        std::vector<std::string> shapes;
        for (const ops::OpParamDef& output : definition.outputs) {
            const gert::Tensor* followed = nullptr;
            size_t index = 0;
            for (const ops::OpParamDef& input : definition.inputs) {
                if (follows(output, ops::FollowType::SHAPE) && input.name == output.followed) {
                    followed = call_.inputs.declared(index);
                }
                ++index;
            }
            shapes.push_back(followed ? describe_dims(followed->GetOriginShape()) : json::null);
        }
        return json::list(shapes);
    }

    gert::RuntimeAttrs read_attributes(const scons_ascend_call& request) {
        std::vector<const void*> values;
        for (size_t index = 0; index < request.attribute_count; ++index) {
            const scons_ascend_attribute& attribute = request.attributes[index];
            if (attribute.count < 0) {
                values.push_back(attribute.data);
            } else {
                values.push_back(&lists_.emplace_back(attribute.data, attribute.count));
            }
        }
        return gert::RuntimeAttrs(values);
    }

    OperatorFunctions functions_;
    std::list<gert::ContinuousVector> lists_;  // The attributes in call_ point here, so this comes first.
    OperatorCall call_;
};

}  // namespace scons_ascend
