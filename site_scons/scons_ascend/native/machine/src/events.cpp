// Flags and barriers between the pipes of one core.
#include "state.h"

namespace scons_ascend::machine {

namespace {

Event& event_between(const char* api, Pipe from, Pipe to, int64_t id) {
    check_range(api, "the event ID", id, 0, event_count - 1);
    return core().state->events[static_cast<int>(from)][static_cast<int>(to)][id];
}

void report_second_set(const Event& event, SiteId site, Pipe from, Pipe to, int64_t id) {
    Core& self = core();
    Reports& reports = self.launch->reports;
    const char* const kind = "flag set twice";
    if (!reports.is_new(kind, event.set_at, site)) return;
    const std::string text = format("sets event %ld of %s_%s", id, name_of(from), name_of(to));
    reports.add_hazard({hazard_severity(),
                        kind,
                        {{self.index, event.set_at, text}, {self.index, site, text + " again"}},
                        "A flag is one bit. Put its WaitFlag between them, or give one of them another event ID."});
}

}  // namespace

Clock hand_over(pipe_t from) { return core().ordering.after_all_of(single_pipe("EnQue", from)); }

void take_over(pipe_t to, const Clock& handed) { core().ordering.learn(single_pipe("DeQue", to), handed); }

void set_event(pipe_t source, pipe_t target, int64_t id) {
    const char* const api = "SetFlag";
    const Pipe from = single_pipe(api, source);
    const Pipe to = single_pipe(api, target);
    Event& event = event_between(api, from, to, id);
    if (core().is_checked()) {
        const SiteId site = current_site(api);
        if (event.pending) report_second_set(event, site, from, to, id);
        event.set_at = site;
    }
    ++event.pending;
    event.clock = core().ordering.after_all_of(from);
}

void wait_event(pipe_t source, pipe_t target, int64_t id) {
    const char* const api = "WaitFlag";
    const Pipe to = single_pipe(api, target);
    Event& event = event_between(api, single_pipe(api, source), to, id);
    if (!event.pending) fail(api, "event %ld has no SetFlag of the same HardEvent before it", id);
    --event.pending;
    core().ordering.learn(to, event.clock);
}

void barrier(pipe_t pipe) {
    const char* const api = "PipeBarrier";
    spend(api, 0);
    Ordering& ordering = core().ordering;
    if (pipe != PIPE_ALL) {
        const Pipe only = single_pipe(api, pipe);
        ordering.learn(only, ordering.after_all_of(only));
        return;
    }
    for (uint32_t each = 0; each < pipe_count; ++each) ordering.learn(Pipe::S, ordering.after_all_of(Pipe(each)));
}

void check_events_left_set() {
    for (uint32_t from = 0; from < pipe_count; ++from) {
        for (uint32_t to = 0; to < pipe_count; ++to) {
            for (uint32_t id = 0; id < event_count; ++id) {
                const Event& event = core().state->events[from][to][id];
                if (!event.pending) continue;
                const std::string text = format("event %u of %s_%s is still set when the kernel ends", id,
                                                name_of(Pipe(from)), name_of(Pipe(to)));
                report_hazard("flag left set", event.set_at, text, "The next kernel would see it. Add its WaitFlag.");
            }
        }
    }
}

}  // namespace scons_ascend::machine
