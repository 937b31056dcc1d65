// The small functions of Ops::Base that tiling code shares.
#pragma once

#include <type_traits>

#include "standard.h"

namespace Ops::Base {

// A divisor of 0 leaves the value as it is.
template <class Integer>
Integer FloorDiv(Integer value, Integer divisor) {
    static_assert(std::is_integral_v<Integer>);
    if (divisor == 0) return value;
    return value / divisor;
}

template <class Integer>
Integer CeilDiv(Integer value, Integer divisor) {
    const Integer quotient = FloorDiv(value, divisor);
    if (divisor == 0 || value % divisor == 0) return quotient;
    const bool was_rounded_down = (value > 0) == (divisor > 0);
    return was_rounded_down ? quotient + 1 : quotient;
}

template <class Integer>
Integer FloorAlign(Integer value, Integer unit) {
    return FloorDiv(value, unit) * unit;
}

template <class Integer>
Integer CeilAlign(Integer value, Integer unit) {
    return CeilDiv(value, unit) * unit;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one_element = {1};
    return shape.IsScalar() ? one_element : shape;
}

inline std::string ToString(ge::DataType type) { return scons_ascend::name_of(type); }
inline std::string ToString(ge::Format format) { return scons_ascend::name_of(format); }

inline std::string ToString(const gert::Shape& shape) {
    std::string dims;
    for (size_t index = 0; index < shape.GetDimNum(); ++index) {
        if (index > 0) dims += ", ";
        dims += std::to_string(shape.GetDim(index));
    }
    return "[" + dims + "]";
}

template <class Context>
const scons_ascend_platform& chip_of(const Context* context) {
    return context->GetPlatformInfo()->chip;
}

template <class Context>
uint32_t GetAivCoreNum(const Context* context) {
    return chip_of(context).vector_cores;
}

template <class Context>
uint32_t GetAicCoreNum(const Context* context) {
    return chip_of(context).cube_cores;
}

template <class Context>
uint32_t GetUbSize(const Context* context) {
    return chip_of(context).ub_size;
}

template <class Context>
uint32_t GetWorkspaceSize(const Context* context) {
    return chip_of(context).system_workspace_size;
}

template <class Context>
uint32_t GetUbBlockSize(const Context*) {
    return 32;
}

}  // namespace Ops::Base
