// The functions of c_api.h. Include it once, after the definitions of Caller and describe_library.
#pragma once

#include "json.h"
#include "../include/scons_ascend/operator/c_api.h"

namespace scons_ascend {

template <class Work>
static const char* answer_with(Work work) {
    static thread_local std::string answer;
    try {
        answer = work();
    } catch (const std::exception& error) {
        answer = json::object({{"error", json::text(error.what())}});
    }
    return answer.c_str();
}

}  // namespace scons_ascend

using scons_ascend::answer_with;
using scons_ascend::Caller;

const char* scons_ascend_describe_operators(void) { return answer_with(scons_ascend::describe_library); }

const char* scons_ascend_infer_shape(const scons_ascend_call* call) {
    return answer_with([call] { return Caller(*call).infer_shape(); });
}

const char* scons_ascend_infer_dtype(const scons_ascend_call* call) {
    return answer_with([call] { return Caller(*call).infer_dtype(); });
}

const char* scons_ascend_tile(const scons_ascend_call* call) {
    return answer_with([call] { return Caller(*call).tile(); });
}
