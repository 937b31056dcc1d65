// Reads what a library's operators have registered.
#pragma once

#include <algorithm>
#include <stdexcept>

#include "scons_ascend/operator/definition.h"

namespace scons_ascend {

// In the order of registration.
template <class Item>
std::vector<Item> all_registered() {
    std::vector<Item> items;
    for (const Registered<Item>* each = Registered<Item>::last; each; each = each->previous) {
        items.push_back(each->item);
    }
    std::reverse(items.begin(), items.end());
    return items;
}

inline ops::OpDef definition_of(const std::string& type) {
    for (const DefinitionSource& source : all_registered<DefinitionSource>()) {
        if (source.type == type) return source.define();
    }
    throw std::runtime_error("the library has no operator " + type);
}

inline void add_functions(OperatorFunctions& all, const OperatorFunctions& more) {
    if (more.infer_shape) all.infer_shape = more.infer_shape;
    if (more.infer_dtype) all.infer_dtype = more.infer_dtype;
    if (more.tiling) all.tiling = more.tiling;
    if (more.tiling_parse) {
        all.tiling_parse = more.tiling_parse;
        all.make_compile_info = more.make_compile_info;
    }
}

// An operator may set its functions in its definition, with IMPL_OP and its relatives, or in both ways.
inline OperatorFunctions functions_of(const std::string& type) {
    OperatorFunctions functions;
    for (const DefinitionSource& source : all_registered<DefinitionSource>()) {
        if (source.type != type) continue;
        const auto definition = source.define().recorded;
        add_functions(functions, {definition.infer_shape, definition.infer_dtype, definition.ai_core.tiling});
    }
    for (const gert::OpImplRegisterV2& registration : all_registered<gert::OpImplRegisterV2>()) {
        if (registration.type == type) add_functions(functions, registration.functions);
    }
    return functions;
}

}  // namespace scons_ascend
