// Calls an operator's infershape, dtype and tiling functions, with contexts that the toolkit's builders make.
#pragma once

#include <deque>

#include "base/context_builder/op_infer_datatype_context_builder.h"
#include "base/context_builder/op_infer_shape_context_builder.h"
#include "base/context_builder/op_tiling_context_builder.h"
#include "base/context_builder/op_tiling_parse_context_builder.h"
#include "operator_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace scons_ascend {

// The tensors that a call has, without the optional ones that it leaves out.
struct PresentTensors {
    std::deque<gert::Tensor> tensors;
    std::vector<gert::Tensor*> pointers;
    std::vector<uint32_t> counts;  // 0 or 1 for each tensor of the definition.

    PresentTensors(const scons_ascend_tensor* declared, size_t count) {
        for (size_t index = 0; index < count; ++index) {
            const scons_ascend_tensor& tensor = declared[index];
            counts.push_back(tensor.dtype ? 1 : 0);
            if (!tensor.dtype) continue;
            gert::StorageShape shape;
            shape.MutableOriginShape() = shape_of(tensor);
            shape.MutableStorageShape() = shape_of(tensor);
            const gert::StorageFormat format(format_named(tensor.format), format_named(tensor.format), {});
            void* data = const_cast<void*>(tensor.data);
            tensors.emplace_back(shape, format, gert::kOnHost, data_type_named(tensor.dtype), data);
            pointers.push_back(&tensors.back());
        }
        // The builders refuse an operator with no inputs or no outputs, but take one that is left out.
        if (counts.empty()) counts.push_back(0);
    }
};

template <class Element>
std::vector<Element> list_of(const scons_ascend_attribute& attribute) {
    const Element* first = static_cast<const Element*>(attribute.data);
    return std::vector<Element>(first, first + attribute.count);
}

template <class Builder>
void append_attribute(Builder& builder, const std::string& type, const scons_ascend_attribute& attribute) {
    if (type == "int") {
        builder.AppendAttr(*static_cast<const int64_t*>(attribute.data));
    } else if (type == "float") {
        builder.AppendAttr(*static_cast<const float*>(attribute.data));
    } else if (type == "bool") {
        builder.AppendAttr(*static_cast<const bool*>(attribute.data));
    } else if (type == "str") {
        builder.AppendAttr(ge::AscendString(static_cast<const char*>(attribute.data)));
    } else if (type == "listInt") {
        builder.AppendAttr(list_of<int64_t>(attribute));
    } else if (type == "listFloat") {
        builder.AppendAttr(list_of<float>(attribute));
    } else if (type == "listBool") {
        builder.AppendAttr(list_of<bool>(attribute));
    } else {
        throw std::runtime_error("an attribute of type " + type + " cannot be passed");
    }
}

template <class Context>
Context& context_in(gert::ContextHolder<Context>& holder) {
    if (!holder.GetContext()) throw std::runtime_error("the toolkit made no context for this call");
    return *holder.GetContext();
}

class Caller {
public:
    explicit Caller(const scons_ascend_call& request)
        : request_(request),
          definition_(ops::OpDefFactory::OpDefCreate(request.type)),
          functions_(functions_of(definition_)),
          inputs_(request.inputs, request.input_count),
          outputs_(request.outputs, request.output_count) {}

    std::string infer_shape() {
        if (!functions_.infer_shape) return json::object({{"shapes", followed_shapes()}});
        gert::OpInferShapeContextBuilder builder;
        describe_call(builder);
        describe_outputs(builder);
        auto holder = builder.InputTensors(inputs_.pointers).Build();
        gert::InferShapeContext& context = context_in(holder);
        call_function(functions_.infer_shape, context, "infershape");
        std::vector<std::string> shapes;
        for (size_t index = 0; index < outputs_.tensors.size(); ++index) {
            shapes.push_back(describe_dims(*context.GetOutputShape(index)));
        }
        return json::object({{"shapes", json::list(shapes)}});
    }

    std::string infer_dtype() {
        std::vector<std::string> names(outputs_.tensors.size(), json::null);
        if (!functions_.infer_datatype) return json::object({{"dtypes", json::list(names)}});
        gert::OpInferDataTypeContextBuilder builder;
        describe_call(builder);
        describe_inputs(builder);
        for (size_t index = 0; index < names.size(); ++index) {
            const ge::Format format = outputs_.tensors[index].GetStorageFormat();
            builder.OutputTensorDesc(index, format, format);
        }
        auto holder = builder.Build();
        gert::InferDataTypeContext& context = context_in(holder);
        for (size_t index = 0; index < names.size(); ++index) context.SetOutputDataType(index, ge::DT_UNDEFINED);
        call_function(functions_.infer_datatype, context, "dtype");
        for (size_t index = 0; index < names.size(); ++index) {
            const ge::DataType type = context.GetOutputDataType(index);
            if (type != ge::DT_UNDEFINED) names[index] = json::text(name_of(type));
        }
        return json::object({{"dtypes", json::list(names)}});
    }

    std::string tile() {
        constexpr size_t least_tiling_room = 64 << 10;
        constexpr size_t most_workspaces = 16;
        const size_t asked_room = functions_.registered ? functions_.registered->max_tiling_data_size : 0;
        const auto workspaces = gert::ContinuousVector::Create<size_t>(most_workspaces);
        const std::shared_ptr<void> compile_info = parse_compile_info();
        gert::OpTilingContextBuilder builder;
        describe_call(builder);
        builder.InputTensors(inputs_.pointers).OutputTensors(outputs_.pointers);
        builder.CompileInfo(compile_info.get()).PlatformInfo(platform()).Deterministic(0);
        builder.TilingDataSize(std::max(asked_room, least_tiling_room));
        builder.Workspace(reinterpret_cast<const gert::ContinuousVector*>(workspaces.get()));
        auto holder = builder.Build();
        gert::TilingContext& context = context_in(holder);
        // The builder leaves these two unset, and so may the tiling function.
        context.SetTilingKey(0);
        context.SetBlockDim(0);
        call_function(functions_.tiling, context, "tiling");
        return describe_tiling(context);
    }

private:
    static fe::PlatFormInfos* platform() {
        const auto* chip = platform_ascendc::PlatformAscendCManager::GetInstance(SCONS_ASCEND_SOC);
        if (!chip) throw std::runtime_error("the toolkit's platform library does not know " SCONS_ASCEND_SOC);
        return chip->platformInfo_;
    }

    // The builder wants a pointer even where the operator has no use for one.
    std::shared_ptr<void> parse_compile_info() {
        const auto* registered = functions_.registered;
        if (!registered || !registered->tiling_parse) return std::make_shared<uint64_t>();
        const std::shared_ptr<void> compile_info(registered->compile_info_creator(), registered->compile_info_deleter);
        gert::OpTilingParseContextBuilder builder;
        describe_call(builder);
        describe_inputs(builder);
        describe_outputs(builder);
        auto holder = builder.CompiledJson("{}").CompiledInfo(compile_info.get()).PlatformInfo(platform()).Build();
        auto& context = reinterpret_cast<gert::KernelContext&>(context_in(holder));
        call_function(registered->tiling_parse, context, "TilingParse");
        return compile_info;
    }

    template <class Builder>
    void describe_call(Builder& builder) {
        builder.OpType(request_.type).OpName(request_.type).IOInstanceNum(inputs_.counts, outputs_.counts);
        for (size_t index = 0; index < request_.attribute_count; ++index) {
            const std::string type = text_of(definition_.GetAttrs()[index].GetCfgDataType());
            append_attribute(builder, type, request_.attributes[index]);
        }
    }

    template <class Builder>
    void describe_inputs(Builder& builder) const {
        for (size_t index = 0; index < inputs_.tensors.size(); ++index) {
            const gert::Tensor& tensor = inputs_.tensors[index];
            builder.InputTensorDesc(index, tensor.GetDataType(), tensor.GetOriginFormat(), tensor.GetStorageFormat());
        }
    }

    template <class Builder>
    void describe_outputs(Builder& builder) const {
        for (size_t index = 0; index < outputs_.tensors.size(); ++index) {
            const gert::Tensor& tensor = outputs_.tensors[index];
            builder.OutputTensorDesc(index, tensor.GetDataType(), tensor.GetOriginFormat(), tensor.GetStorageFormat());
        }
    }

    // Without an infershape function, an output has a shape only if it follows an input.
    std::string followed_shapes() {
        std::vector<std::string> shapes;
        for (ops::OpParamDef& output : definition_.GetOutputs()) {
            std::string shape = json::null;
            for (size_t index = 0; index < request_.input_count; ++index) {
                const std::string input = text_of(definition_.GetInputs()[index].GetParamName());
                if (input != followed_shape(output) || !inputs_.counts[index]) continue;
                shape = describe_dims(shape_of(request_.inputs[index]));
            }
            shapes.push_back(shape);
        }
        return json::list(shapes);
    }

    const scons_ascend_call& request_;
    ops::OpDef definition_;
    const OperatorFunctions functions_;
    const PresentTensors inputs_;
    const PresentTensors outputs_;
};

}  // namespace scons_ascend
