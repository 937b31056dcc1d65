// The one file that is linked with operators' host code. It implements scons_ascend/operator/c_api.h.
// Compile it and that code with -std=c++17 -fPIC -fvisibility=hidden, and with ../include on the include path.
#include "scons_ascend/operator/c_api.h"

#include "calls.h"
#include "describe.h"

namespace scons_ascend {

std::string default_text(bool value) { return value ? "true" : "false"; }
std::string default_text(int64_t value) { return std::to_string(value); }

// Ops-info has six digits, and so the default of a call has no more.
std::string default_text(float value) {
    char text[32];
    std::snprintf(text, sizeof text, "%g", value);
    return text;
}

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
