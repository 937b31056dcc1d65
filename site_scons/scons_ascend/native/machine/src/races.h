// Decides whether an access races with earlier ones, and words the report.
#pragma once

#include "state.h"

namespace scons_ascend::machine {

// An access that the calling core is about to make.
struct NewAccess {
    Access access;
    Memory memory;
    Bytes bytes;
    const void* value;  // What a write to global memory will store, or null.
};

AccessLog& log_of(Memory memory);

// Whether an access of another core is sure to have ended.
bool is_known_to_have_ended(const Access& foreign);

void check_races(const NewAccess& next);

// In place of that check, for a read by which a core waits for others: it learns what their writes came after.
void receive_from_writers(Bytes bytes);

// Reports a hazard between two accesses, unless it was reported between their places before.
void report_pair(const char* kind, Severity severity, Memory memory, const Access& earlier, Bytes earlier_bytes,
                 const Access& later, Bytes later_bytes, const std::string& fix);

}  // namespace scons_ascend::machine
