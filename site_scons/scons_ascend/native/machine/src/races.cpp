#include "races.h"

#include <string.h>

namespace scons_ascend::machine {

namespace {

const char* const between_pipes = "race between pipes";
const char* const within_pipe = "missing barrier";
const char* const between_cores = "race between cores";
const char* const wrong_pipe = "cross-core flag on the wrong pipe";
const char* const equal_writes = "equal values written twice";

// On a vector core the compiler orders V with itself, and S with V, MTE2 and MTE3.
bool does_compiler_order(Pipe earlier, Pipe later) {
    const Core& self = core();
    if (!self.options.auto_sync || self.identity.kind == Kind::cube) return false;
    if (earlier == Pipe::V && later == Pipe::V) return true;
    if (earlier != Pipe::S && later != Pipe::S) return false;
    const Pipe other = earlier == Pipe::S ? later : earlier;
    return other == Pipe::V || other == Pipe::MTE2 || other == Pipe::MTE3;
}

// Where the compiler would insert a flag or a barrier, this has its effect too.
bool is_ordered_within_core(const Access& earlier, const Access& later) {
    Ordering& ordering = core().ordering;
    if (ordering.has_ended(earlier.pipe, earlier.number, later.pipe)) return true;
    if (earlier.pipe == later.pipe && earlier.number == later.number) return true;
    if (does_compiler_order(earlier.pipe, later.pipe)) {
        ordering.learn(later.pipe, ordering.after(earlier.pipe, earlier.number));
        return true;
    }
    // A pipe's instructions begin in order, so one has read its operands before a later one writes.
    return earlier.pipe == later.pipe && earlier.use == Use::read;
}

bool stores_what_is_there(const NewAccess& next, const Conflict& conflict) {
    if (!next.value || next.access.use != Use::write || conflict.earlier.use != Use::write) return false;
    const uint8_t* value = static_cast<const uint8_t*>(next.value) + (conflict.bytes.begin - next.bytes.begin);
    const void* present = reinterpret_cast<const void*>(conflict.bytes.begin);
    return memcmp(value, present, conflict.bytes.end - conflict.bytes.begin) == 0;
}

// Whether the other core signalled after its access, but from a pipe that did not wait for it.
bool was_signalled_too_early(const Access& foreign) {
    const Peer* peer = core().ordering.peer(foreign.core);
    return peer && count_of(peer->begun, foreign.pipe) >= foreign.number;
}

const char* kind_of_race(const Access& earlier, const Access& later) {
    if (earlier.core != later.core) return was_signalled_too_early(earlier) ? wrong_pipe : between_cores;
    return earlier.pipe == later.pipe ? within_pipe : between_pipes;
}

std::string fix_for_race(const char* kind, const Access& earlier, const Access& later) {
    const char* from = name_of(earlier.pipe);
    const char* to = name_of(later.pipe);
    if (kind == within_pipe) return format("Put PipeBarrier<PIPE_%s>() between them.", from);
    if (kind == between_pipes) {
        return format("Put SetFlag<HardEvent::%s_%s> after the first, and its WaitFlag before the second.", from, to);
    }
    if (kind == wrong_pipe) {
        const Pipe used = core().ordering.peer(earlier.core)->signal_pipe;
        return format("The first core signals from PIPE_%s, which does not wait for %s. Set the flag on PIPE_%s.",
                      name_of(used), from, from);
    }
    if (earlier.pipe == Pipe::S) return "Put SyncAll, or CrossCoreSetFlag and CrossCoreWaitFlag, between them.";
    return format("Put SyncAll, or CrossCoreSetFlag on PIPE_%s and CrossCoreWaitFlag, between them.", from);
}

void report_race(const NewAccess& next, const Conflict& conflict) {
    const Access& earlier = conflict.earlier;
    const char* order_kind = kind_of_race(earlier, next.access);
    const bool is_harmless = stores_what_is_there(next, conflict);
    const char* kind = is_harmless ? equal_writes : order_kind;
    const Severity severity = is_harmless ? Severity::warning : hazard_severity();
    report_pair(kind, severity, next.memory, earlier, conflict.bytes, next.access, conflict.bytes,
                fix_for_race(order_kind, earlier, next.access));
}

Remark remark_on(const Access& access, Memory memory, Bytes bytes) {
    static const char* const verbs[] = {"", "reads", "writes", "atomically updates"};
    const std::string place = describe_bytes(memory, bytes);
    const char* verb = verbs[static_cast<int>(access.use)];
    return {access.core, access.site, format("%s %s %s", name_of(access.pipe), verb, place.c_str())};
}

const std::vector<Conflict>& conflicts_with(Memory memory, Bytes bytes, Use use) {
    std::vector<Conflict>& conflicts = core().launch->conflicts;
    conflicts.clear();
    log_of(memory).find_conflicts(bytes, use, conflicts);
    return conflicts;
}

}  // namespace

AccessLog& log_of(Memory memory) {
    if (memory == Memory::GM) return core().launch->global_accesses;
    return core().state->memories[static_cast<int>(memory)].accesses;
}

bool is_known_to_have_ended(const Access& foreign) {
    const Peer* peer = core().ordering.peer(foreign.core);
    return peer && count_of(peer->clock, foreign.pipe) >= foreign.number;
}

void check_races(const NewAccess& next) {
    for (const Conflict& conflict : conflicts_with(next.memory, next.bytes, next.access.use)) {
        const Access& earlier = conflict.earlier;
        if (earlier.core == next.access.core) {
            if (!is_ordered_within_core(earlier, next.access)) report_race(next, conflict);
        } else if (!is_known_to_have_ended(earlier)) {
            report_race(next, conflict);
        }
    }
}

void receive_from_writers(Bytes bytes) {
    Core& self = core();
    for (const Conflict& conflict : conflicts_with(Memory::GM, bytes, Use::read)) {
        if (!conflict.message || conflict.earlier.core == self.index) continue;
        if (!is_known_to_have_ended(conflict.earlier)) self.ordering.receive(*conflict.message, self.index);
    }
}

void report_pair(const char* kind, Severity severity, Memory memory, const Access& earlier, Bytes earlier_bytes,
                 const Access& later, Bytes later_bytes, const std::string& fix) {
    Reports& reports = core().launch->reports;
    if (!reports.is_new(kind, earlier.site, later.site)) return;
    const Remark first = remark_on(earlier, memory, earlier_bytes);
    const Remark second = remark_on(later, memory, later_bytes);
    reports.add_hazard({severity, kind, {first, second}, fix});
}

}  // namespace scons_ascend::machine
