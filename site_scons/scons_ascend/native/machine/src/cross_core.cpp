// Flags between cores.
#include "state.h"

namespace scons_ascend::machine {

namespace {

const char* const set_api = "CrossCoreSetFlag";
const char* const wait_api = "CrossCoreWaitFlag";
// How far the counter of a flag goes.
constexpr size_t most_pending_signals = 15;

// The cores among which a signal goes.
struct CoreGroup {
    Core* first;
    Core* beyond;

    Core* begin() const { return first; }
    Core* end() const { return beyond; }
};

CoreGroup group_for(uint32_t mode) {
    Core& self = core();
    Launch& launch = *self.launch;
    if (mode == 0) return {launch.cores.data(), launch.cores.data() + launch.cores.size()};
    Core* first = launch.cores.data() + self.identity.block * launch.cores_per_block;
    return {first, first + launch.cores_per_block};
}

// What works here, where cores are plenty and always connected, but not on the device.
void check_device_has_flag(uint32_t mode, SiteId site) {
    const Core& self = core();
    if (!self.options.has_cross_core_flags) {
        report_hazard("cross-core flag in a kernel that has none", site, "the kernel's type is not a mix_* one",
                      "Use mix_aiv_1_0 in place of aiv_only, or mix_aic_1_0 in place of aic_only.");
    }
    const bool has_cube = self.launch->job->cube_per_block || self.identity.kind == Kind::both;
    const uint32_t chip_cores = has_cube ? self.options.cube_cores : self.options.vector_cores;
    if (mode == 0 && self.identity.blocks > chip_cores) {
        const std::string text = format("it waits for %u blocks, but only %u run at a time, so the device would hang",
                                        self.identity.blocks, chip_cores);
        report_hazard("more blocks than cores", site, text, "Launch no more blocks than the chip has cores.");
    }
}

// Takes one message from each core of the sender's kind, if all have sent one.
bool collect(const CoreGroup& group, uint32_t channel, Signal& signal) {
    const Kind senders = core().identity.kind;
    // Later cores are the likeliest not to have run yet.
    for (Core* each = group.beyond; each != group.first;) {
        --each;
        if (each->identity.kind == senders && each->sent[channel].empty()) return false;
    }
    for (Core& each : group) {
        if (each.identity.kind != senders) continue;
        signal.push_back(each.sent[channel].front());
        each.sent[channel].pop_front();
    }
    return true;
}

}  // namespace

bool Core::has_signal(uint32_t flag) const {
    const auto signals = arrived.find(flag);
    return signals != arrived.end() && !signals->second.empty();
}

void set_cross_core(pipe_t pipe, uint32_t mode, uint32_t flag) {
    Core& self = core();
    const Kind kind = self.identity.kind;
    check_range(set_api, "the flag", flag, 0, cross_core_flag_count - 1);
    check_range(set_api, "the mode", mode, 0, cross_core_mode_count - 1);
    if (mode == 1 && kind != Kind::vec) fail(set_api, "flag %u has mode 1, which is for vector cores", flag);
    if (mode == 2 && self.launch->cores_per_block == 1) {
        fail(set_api, "flag %u has mode 2, which needs a kernel type with cube and vector cores", flag);
    }
    spend(set_api, 0);
    const SiteId site = current_site(set_api);
    check_device_has_flag(mode, site);

    const uint32_t channel = mode * cross_core_flag_count + flag;
    self.sent[channel].push_back(self.ordering.message(self.index, single_pipe(set_api, pipe)));
    const CoreGroup group = group_for(mode);
    Signal signal;
    if (!collect(group, channel, signal)) return;
    const Arrival arrival = {std::make_shared<const Peers>(peers_in(signal)), site};
    for (Core& each : group) {
        const bool is_sender = each.identity.kind == kind;
        const bool is_receiver = mode == 2 ? !is_sender : is_sender;
        if (is_receiver) each.arrived[flag].push_back(arrival);
    }
}

void wait_cross_core(uint32_t flag) {
    Core& self = core();
    check_range(wait_api, "the flag", flag, 0, cross_core_flag_count - 1);
    if (!self.has_signal(flag)) {
        self.is_waiting = true;
        self.waiting_for = flag;
        pause_core(wait_api);
        self.is_waiting = false;
    }
    std::deque<Arrival>& arrivals = self.arrived[flag];
    if (self.is_checked()) self.ordering.receive(*arrivals.front().news, self.index);
    arrivals.pop_front();
}

// How far a sender runs ahead depends on timing. Only what nobody ever takes is sure to overflow the counter.
void check_signals_left(const Core& ended) {
    for (const auto& [flag, arrivals] : ended.arrived) {
        if (arrivals.size() <= most_pending_signals) continue;
        const std::string text = format("flag %u arrived %zu times with no wait; its counter holds %zu", flag,
                                        arrivals.size(), most_pending_signals);
        ended.launch->reports.add_failure({ended.index, arrivals.back().set_at, text});
    }
}

}  // namespace scons_ascend::machine
