// Finding what an operator's host code has registered with the toolkit's libraries.
#pragma once

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "base/registry/op_impl_space_registry_v2.h"
#include "exe_graph/runtime/tiling_context.h"
#include "register/op_def.h"
#include "register/op_def_factory.h"

#include "../../operator/src/answers.h"

namespace scons_ascend {

struct OperatorFunctions {
    gert::OpImplRegisterV2::InferShapeKernelFunc infer_shape;
    gert::OpImplRegisterV2::InferDataTypeKernelFunc infer_datatype;
    gert::OpImplRegisterV2::TilingKernelFunc tiling;
    // What else is registered for the type, or null.
    const gert::OpImplKernelRegistry::OpImplFunctionsV2* registered;
};

inline std::string text_of(const ge::AscendString& text) { return text.GetString() ? text.GetString() : ""; }

// The toolkit's loader reads what IMPL_OP has registered in a library. Here that is the library of this code.
static gert::OpImplSpaceRegistryV2 read_own_registry() {
    Dl_info library = {};
    dladdr(reinterpret_cast<void*>(&read_own_registry), &library);
    gert::OpImplSpaceRegistryV2 registry;
    const gert::OppSoDesc files({ge::AscendString(library.dli_fname)}, ge::AscendString(""));
    if (registry.AddSoToRegistry(files) != ge::GRAPH_SUCCESS) {
        throw std::runtime_error("the toolkit's loader cannot read the registry of its host code");
    }
    return registry;
}

// A function may be registered by itself, or be set in the definition.
inline OperatorFunctions functions_of(ops::OpDef& definition) {
    // It is never destroyed, because that would unload this library while the process ends.
    static const auto* registry = new gert::OpImplSpaceRegistryV2(read_own_registry());
    const auto* registered = registry->GetOpImpl(definition.GetOpType().GetString());
    OperatorFunctions functions = {definition.GetInferShape(), definition.GetInferDataType(),
                                   definition.AICore().GetTiling(), registered};
    if (!registered) return functions;
    if (registered->infer_shape) functions.infer_shape = registered->infer_shape;
    if (registered->infer_datatype) functions.infer_datatype = registered->infer_datatype;
    if (registered->tiling) functions.tiling = registered->tiling;
    return functions;
}

// The name of the input whose shape an output has, or an empty text.
inline std::string followed_shape(ops::OpParamDef& output) {
    const ops::FollowType kind = output.GetFollowType();
    const bool follows = kind == ops::FollowType::ALL || kind == ops::FollowType::SHAPE;
    return follows ? text_of(output.GetFollowName()) : "";
}

}  // namespace scons_ascend
