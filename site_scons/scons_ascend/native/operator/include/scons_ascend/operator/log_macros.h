// The usual macros for logging and checking. Many projects define their own, so only log/log.h brings these in.
#pragma once

#include "log_output.h"
#include "standard.h"

// The first argument is a context or an operator's name. The caller already knows which operator is running.
#define SCONS_ASCEND_LOG(level, subject, ...)         \
    do {                                              \
        static_cast<void>(subject);                   \
        ::scons_ascend::log_line(level, __VA_ARGS__); \
    } while (false)

#define OP_LOGD(subject, ...) SCONS_ASCEND_LOG(DLOG_DEBUG, subject, __VA_ARGS__)
#define OP_LOGI(subject, ...) SCONS_ASCEND_LOG(DLOG_INFO, subject, __VA_ARGS__)
#define OP_LOGW(subject, ...) SCONS_ASCEND_LOG(DLOG_WARN, subject, __VA_ARGS__)
#define OP_LOGE(subject, ...) SCONS_ASCEND_LOG(DLOG_ERROR, subject, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(subject, ...) OP_LOGE(subject, __VA_ARGS__)

#define OP_CHECK_IF(has_failed, report, leave) \
    do {                                       \
        if (has_failed) {                      \
            report;                            \
            leave;                             \
        }                                      \
    } while (false)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
    OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), return ge::GRAPH_FAILED)
