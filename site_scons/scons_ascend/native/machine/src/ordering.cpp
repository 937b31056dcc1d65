#include "ordering.h"

#include <algorithm>

namespace scons_ascend::machine {

namespace {

void merge_clock(Clock& into, const Clock& other) {
    for (uint32_t pipe = 0; pipe < pipe_count; ++pipe) {
        into.ended[pipe] = std::max(into.ended[pipe], other.ended[pipe]);
    }
}

bool is_before_core(const Peer& peer, uint32_t core) { return peer.core < core; }

void merge_peer(Peers& peers, const Peer& news) {
    const auto place = std::lower_bound(peers.begin(), peers.end(), news.core, is_before_core);
    if (place == peers.end() || place->core != news.core) {
        peers.insert(place, news);
        return;
    }
    Clock merged = place->clock;
    merge_clock(merged, news.clock);
    if (count_of(news.begun, Pipe::S) > count_of(place->begun, Pipe::S)) *place = news;
    place->clock = merged;
}

}  // namespace

const char* name_of(Pipe pipe) {
    static const char* const names[] = {"S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"};
    return names[static_cast<int>(pipe)];
}

Pipe single_pipe(const char* api, pipe_t pipe) {
    if (pipe == PIPE_FIX) return Pipe::FIX;
    if (pipe > PIPE_MTE3) fail(api, "it needs one pipe, and %d is none", int(pipe));
    return static_cast<Pipe>(pipe);
}

uint32_t Ordering::begin(Pipe pipe) {
    if (pipe == Pipe::S) return count_of(begun_, pipe) + 1;
    return ++count_of(begun_, pipe);
}

bool Ordering::has_ended(Pipe earlier, uint32_t number, Pipe pipe) const {
    if (earlier == Pipe::S && pipe == Pipe::S) return true;
    return number <= count_of(known_[static_cast<int>(pipe)], earlier);
}

Clock Ordering::after_all_of(Pipe pipe) { return after(pipe, count_of(begun_, pipe)); }

Clock Ordering::after(Pipe pipe, uint32_t number) {
    if (pipe == Pipe::S) number = ++count_of(begun_, pipe);
    Clock clock = known_[static_cast<int>(pipe)];
    count_of(clock, pipe) = std::max(count_of(clock, pipe), number);
    return clock;
}

void Ordering::learn(Pipe pipe, const Clock& clock) {
    if (pipe != Pipe::S) {
        merge_clock(known_[static_cast<int>(pipe)], clock);
        return;
    }
    for (Clock& known : known_) merge_clock(known, clock);
}

Message Ordering::message(uint32_t own_core, Pipe pipe) {
    Clock clock = after_all_of(pipe);
    // Scalar reads have ended by now. Whether scalar writes can be seen is a matter of the cache.
    merge_clock(clock, after_all_of(Pipe::S));
    return {{own_core, clock, pipe, begun_}, peers_};
}

Peers peers_in(const Signal& signal) {
    Peers peers;
    for (const Message& message : signal) {
        merge_peer(peers, message.sender);
        if (!message.senders_peers) continue;
        for (const Peer& peer : *message.senders_peers) merge_peer(peers, peer);
    }
    return peers;
}

void Ordering::receive(const Peers& news, uint32_t own_core) {
    Peers merged;
    if (peers_) merged = *peers_;
    for (const Peer& peer : news) merge_peer(merged, peer);
    peers_ = std::make_shared<const Peers>(std::move(merged));
    // A core can learn of its own pipes by way of others.
    if (const Peer* self = peer(own_core)) learn(Pipe::S, self->clock);
}

const Peer* Ordering::peer(uint32_t core) const {
    if (!peers_) return nullptr;
    const auto place = std::lower_bound(peers_->begin(), peers_->end(), core, is_before_core);
    if (place == peers_->end() || place->core != core) return nullptr;
    return &*place;
}

}  // namespace scons_ascend::machine
