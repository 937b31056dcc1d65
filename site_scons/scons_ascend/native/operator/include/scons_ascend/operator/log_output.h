// Where an operator's log goes. Warnings and errors are printed on standard error, and the rest is dropped.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <cstdio>

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 16
#define DLOG_TYPE_DEBUG 0
#define MSG_LENGTH 1024

// The module that operators log as.
enum { OP = 63 };

namespace scons_ascend {

inline bool is_logged(int32_t level) { return level == DLOG_WARN || level == DLOG_ERROR; }

inline void log_line(int32_t level, const char* format, ...) {
    if (!is_logged(level)) return;
    va_list values;
    va_start(values, format);
    std::vfprintf(stderr, format, values);
    va_end(values);
    std::fputc('\n', stderr);
}

}  // namespace scons_ascend

inline int32_t AlogCheckDebugLevel(uint32_t /* module */, int32_t level) { return scons_ascend::is_logged(level); }
inline int32_t CheckLogLevel(int32_t /* module */, int32_t level) { return scons_ascend::is_logged(level); }

template <class... Values>
int32_t AlogRecord(uint32_t /* module */, uint32_t /* kind */, int32_t level, const char* format, Values... values) {
    scons_ascend::log_line(level, format, values...);
    return 0;
}

template <class... Values>
void DlogRecord(int32_t /* module */, int32_t level, const char* format, Values... values) {
    scons_ascend::log_line(level, format, values...);
}

#define REPORT_INNER_ERR_MSG(code, ...) ::scons_ascend::log_line(DLOG_ERROR, __VA_ARGS__)
