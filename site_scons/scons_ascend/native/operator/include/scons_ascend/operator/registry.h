// What the operators of one library register while it loads. The registry is hidden, so each library has its own.
#pragma once

#include <initializer_list>
#include <memory>

#include "contexts.h"

#define SCONS_ASCEND_HIDDEN __attribute__((visibility("hidden")))
#define SCONS_ASCEND_JOIN_TOKENS(first, second) first##second
#define SCONS_ASCEND_JOIN(first, second) SCONS_ASCEND_JOIN_TOKENS(first, second)
#define SCONS_ASCEND_FRESH_NAME SCONS_ASCEND_JOIN(scons_ascend_registration_, __COUNTER__)

namespace ops {
class OpDef;
}
namespace optiling {
class TilingDef;
}

namespace scons_ascend {

using InferShapeFunction = ge::graphStatus (*)(gert::InferShapeContext*);
using InferShapeRangeFunction = ge::graphStatus (*)(gert::InferShapeRangeContext*);
using InferDataTypeFunction = ge::graphStatus (*)(gert::InferDataTypeContext*);
using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);
using TilingParseFunction = ge::graphStatus (*)(gert::TilingParseContext*);

// Any of them may be null.
struct OperatorFunctions {
    InferShapeFunction infer_shape = nullptr;
    InferDataTypeFunction infer_dtype = nullptr;
    TilingFunction tiling = nullptr;
    TilingParseFunction tiling_parse = nullptr;
    std::shared_ptr<void> (*make_compile_info)() = nullptr;
};

// A list to which a static object adds itself. It needs no constructor, so the order of files does not matter.
template <class Item>
struct SCONS_ASCEND_HIDDEN Registered {
    static inline const Registered* last = nullptr;

    explicit Registered(const Item& item) : item(item), previous(last) { last = this; }
    Registered(const Registered&) = delete;

    const Item item;
    const Registered* const previous;
};

struct DefinitionSource {
    const char* type;
    const char* file;
    int line;
    ops::OpDef (*define)();
};

struct TilingStructSource {
    const char* name;  // An operator's type, or that type with "_" and a tiling key.
    std::shared_ptr<optiling::TilingDef> (*make)();
};

}  // namespace scons_ascend

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    explicit OpImplRegisterV2(const char* type) : type(type) {}

    OpImplRegisterV2& InferShape(scons_ascend::InferShapeFunction function) {
        functions.infer_shape = function;
        return *this;
    }

    OpImplRegisterV2& InferDataType(scons_ascend::InferDataTypeFunction function) {
        functions.infer_dtype = function;
        return *this;
    }

    OpImplRegisterV2& Tiling(scons_ascend::TilingFunction function, size_t /* largest tiling data */ = 2048) {
        functions.tiling = function;
        return *this;
    }

    template <class CompileInfo>
    OpImplRegisterV2& TilingParse(scons_ascend::TilingParseFunction function) {
        functions.tiling_parse = function;
        functions.make_compile_info = []() -> std::shared_ptr<void> { return std::make_shared<CompileInfo>(); };
        return *this;
    }

    // These concern a graph compiler. In a single call, ValueDepend in the definition says whose values are read.
    OpImplRegisterV2& InferShapeRange(scons_ascend::InferShapeRangeFunction) { return *this; }
    OpImplRegisterV2& InputsDataDependency(std::initializer_list<int32_t>) { return *this; }
    OpImplRegisterV2& TilingInputsDataDependency(std::initializer_list<int32_t>,
                                                 std::initializer_list<TilingPlacement> = {}) {
        return *this;
    }

    const char* type;
    scons_ascend::OperatorFunctions functions;
};

}  // namespace gert

namespace scons_ascend {

// The macros end in an expression that the user goes on with, so the registration must be a conversion.
struct SCONS_ASCEND_HIDDEN FunctionRegistration : Registered<gert::OpImplRegisterV2> {
    FunctionRegistration(const gert::OpImplRegisterV2& functions) : Registered(functions) {}
};

}  // namespace scons_ascend

#define IMPL_OP(type) \
    static const ::scons_ascend::FunctionRegistration SCONS_ASCEND_FRESH_NAME = ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)
