// Generated proto headers declare operators to a graph compiler. The stand-in has none, so only the syntax counts.
#pragma once

namespace ge {
struct OperatorPrototype {
    constexpr OperatorPrototype with(const char* /* name */) const { return *this; }
};
}  // namespace ge

#define REG_OP(type) [[maybe_unused]] constexpr auto type##_prototype = ::ge::OperatorPrototype()
#define INPUT(name, types) with(#name)
#define OPTIONAL_INPUT(name, types) with(#name)
#define DYNAMIC_INPUT(name, types) with(#name)
#define OUTPUT(name, types) with(#name)
#define DYNAMIC_OUTPUT(name, types) with(#name)
#define ATTR(name, type, ...) with(#name)
#define REQUIRED_ATTR(name, type) with(#name)
#define OP_END_FACTORY_REG(type) with(#type);
