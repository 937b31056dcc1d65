// What the generated set-ups of ACL compile options share. It uses public ACL calls only.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "acl/acl_op_compiler.h"

// Each generated file has its own copy, so each library applies its own options once.
namespace {

struct Option {
    aclCompileOpt id;
    const char* name;
    const char* value;
};

// The options of one library.
struct LibraryOptions {
    const char* library;
    // The options that go to ACL as they are. The last one has no name, and ends the list.
    const Option* plain;
    // The next three are null if the build gave no value. Each has a function of its own below.
    const char* cache_mode;
    const char* cache_dir;
    const char* jit_compile;
};

// The values of ACL_OP_INIT_MODE.
enum class InitMode { at_init, at_first_operator, never };

inline bool equal(const char* first, const char* second) {
    return strcmp(first, second) == 0;
}

// Returns an environment variable, or `fallback` if the variable is unset or empty.
inline const char* variable_or(const char* name, const char* fallback) {
    const char* value = getenv(name);
    if (value == nullptr || equal(value, "")) {
        return fallback;
    }
    return value;
}

inline aclError set_option(const char* library, const Option& option) {
    const aclError status = aclSetCompileopt(option.id, option.value);
    if (status == ACL_ERROR_INTERNAL_ERROR && equal(option.name, "ACL_ALLOW_HF32")) {
        fprintf(stderr, "%s: warning: this toolkit does not know %s\n", library, option.name);
        return ACL_SUCCESS;
    }
    if (status != ACL_SUCCESS) {
        fprintf(stderr, "%s: error: ACL refused %s=%s with code %d\n", library, option.name,
                option.value, status);
    }
    return status;
}

inline aclError set_cache_mode(const LibraryOptions& options) {
    const char* name = "ACL_OP_COMPILER_CACHE_MODE";
    const char* mode = variable_or(name, options.cache_mode);
    const bool is_known = mode != nullptr && (equal(mode, "disable") || equal(mode, "force"));
    if (!is_known) {
        mode = "enable";
    }
    return set_option(options.library, {ACL_OP_COMPILER_CACHE_MODE, name, mode});
}

inline aclError set_cache_dir(const LibraryOptions& options) {
    const char* name = "ACL_OP_COMPILER_CACHE_DIR";
    const char* folder = variable_or(name, options.cache_dir);
    if (folder == nullptr) {
        return ACL_SUCCESS;
    }
    if (mkdir(folder, 0750) != 0 && errno != EEXIST) {
        fprintf(stderr, "%s: warning: cannot make the operator cache %s: %s\n", options.library,
                folder, strerror(errno));
        return ACL_SUCCESS;
    }
    return set_option(options.library, {ACL_OP_COMPILER_CACHE_DIR, name, folder});
}

// Copies the value that ACL reports for an option into a buffer. Returns false if there is none.
inline bool read_option(aclCompileOpt id, char* buffer, size_t buffer_size) {
    const size_t size = aclGetCompileoptSize(id);
    if (size == 0 || size >= buffer_size) {
        return false;
    }
    if (aclGetCompileopt(id, buffer, size) != ACL_SUCCESS) {
        return false;
    }
    return !equal(buffer, "");
}

// The build's value comes first, then the one that ACL reports, and then "disable".
inline aclError set_jit_compile(const LibraryOptions& options) {
    char reported[64] = {};
    const char* value = "disable";
    if (options.jit_compile != nullptr) {
        value = options.jit_compile;
    } else if (read_option(ACL_OP_JIT_COMPILE, reported, sizeof reported)) {
        value = reported;
    }
    return set_option(options.library, {ACL_OP_JIT_COMPILE, "ACL_OP_JIT_COMPILE", value});
}

// Sets every option, and stops at the first failure.
inline aclError apply(const LibraryOptions& options) {
    for (const Option* option = options.plain; option->name != nullptr; ++option) {
        const aclError status = set_option(options.library, *option);
        if (status != ACL_SUCCESS) {
            return status;
        }
    }
    aclError status = set_cache_mode(options);
    if (status == ACL_SUCCESS) {
        status = set_cache_dir(options);
    }
    if (status == ACL_SUCCESS) {
        status = set_jit_compile(options);
    }
    return status;
}

// A set-up that failed is tried again by the next call.
inline aclError apply_once(const LibraryOptions& options) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static bool is_applied = false;
    aclError status = ACL_SUCCESS;
    pthread_mutex_lock(&mutex);
    if (!is_applied) {
        status = apply(options);
        is_applied = status == ACL_SUCCESS;
    }
    pthread_mutex_unlock(&mutex);
    return status;
}

inline InitMode read_init_mode(const char* library) {
    const char* text = variable_or("ACL_OP_INIT_MODE", "0");
    if (equal(text, "1")) {
        return InitMode::at_first_operator;
    }
    if (equal(text, "2")) {
        return InitMode::never;
    }
    if (!equal(text, "0")) {
        fprintf(stderr, "%s: warning: ACL_OP_INIT_MODE is '%s', not 0, 1 or 2, so 0 holds\n",
                library, text);
    }
    return InitMode::at_init;
}

// The variable is read only once.
inline InitMode init_mode(const char* library) {
    static const InitMode mode = read_init_mode(library);
    return mode;
}

// The body of <library>_acl_options_init.
inline aclError on_init(const LibraryOptions& options) {
    if (init_mode(options.library) != InitMode::at_init) {
        return ACL_SUCCESS;
    }
    return apply_once(options);
}

// The body of <library>_acl_options_before_op.
inline aclError before_operator(const LibraryOptions& options) {
    if (init_mode(options.library) == InitMode::never) {
        fprintf(stderr,
                "%s: error: ACL_OP_INIT_MODE=2 forbids operators that are compiled at run time\n",
                options.library);
        return ACL_ERROR_FEATURE_UNSUPPORTED;
    }
    return apply_once(options);
}

}  // namespace
