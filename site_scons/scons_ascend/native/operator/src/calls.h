// Calls an operator's infershape, dtype and tiling functions, and gives their results as JSON.
#pragma once

#include "combinations.h"
#include "lookup.h"

#include "answers.h"

namespace scons_ascend {

inline Tensors read_tensors(const scons_ascend_tensor* tensors, size_t count) {
    Tensors all;
    all.places.resize(count);
    for (size_t index = 0; index < count; ++index) {
        const scons_ascend_tensor& tensor = tensors[index];
        if (!tensor.dtype) continue;
        const gert::Shape shape = shape_of(tensor);
        all.places[index].emplace(shape, data_type_named(tensor.dtype), format_named(tensor.format), tensor.data);
    }
    return all;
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

        return describe_tiling(context);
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
