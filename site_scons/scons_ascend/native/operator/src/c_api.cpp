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

}  // namespace scons_ascend

#include "exports.h"
