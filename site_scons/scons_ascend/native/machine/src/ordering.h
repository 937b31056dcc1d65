// What is sure to happen before what. The model runs a kernel in program order, and keeps the order that the
// hardware guarantees on the side, as vector clocks.
#pragma once

#include <memory>
#include <vector>

#include "scons_ascend/machine/sync.h"

namespace scons_ascend::machine {

enum class Pipe : uint8_t { S, V, M, MTE1, MTE2, MTE3, FIX };

// Such as "MTE2".
const char* name_of(Pipe pipe);

// Fails the launch for a value that is not one pipe.
Pipe single_pipe(const char* api, pipe_t pipe);

// Stands for an instruction's name and the calls that led to it. See sites.h.
using SiteId = uint32_t;

// What one core knows of another.
struct Peer {
    uint32_t core;
    Clock clock;
    // The signal by which it is known, and what the peer had begun by then. They only serve to explain a race.
    Pipe signal_pipe;
    Clock begun;
};

// Sorted by core.
using Peers = std::vector<Peer>;

// What a core passes on when it signals to others.
struct Message {
    Peer sender;
    std::shared_ptr<const Peers> senders_peers;
};

// The messages of all cores that together send a cross-core flag.
using Signal = std::vector<Message>;

// All that a signal tells.
Peers peers_in(const Signal& signal);

// The knowledge of one core.
class Ordering {
public:
    // Numbers an instruction. Scalar accesses share one number until another pipe can learn of them.
    uint32_t begin(Pipe pipe);

    // Whether the instructions that `pipe` begins from now on come after an earlier one of this core.
    bool has_ended(Pipe earlier, uint32_t number, Pipe pipe) const;

    // What is known once all that a pipe has begun has ended.
    Clock after_all_of(Pipe pipe);
    // What is known once a pipe's instructions up to a number have ended.
    Clock after(Pipe pipe, uint32_t number);

    // What the scalar pipe learns holds for all pipes, since it issues their instructions.
    void learn(Pipe pipe, const Clock& clock);

    Message message(uint32_t own_core, Pipe pipe);
    // A wait for another core holds the scalar pipe, so all pipes know the same of other cores.
    void receive(const Peers& news, uint32_t own_core);
    void receive(const Message& message, uint32_t own_core) { receive(peers_in({message}), own_core); }
    const Peer* peer(uint32_t core) const;

private:
    Clock begun_ = {};
    Clock known_[pipe_count] = {};
    std::shared_ptr<const Peers> peers_;
};

inline uint32_t& count_of(Clock& clock, Pipe pipe) { return clock.ended[static_cast<int>(pipe)]; }
inline uint32_t count_of(const Clock& clock, Pipe pipe) { return clock.ended[static_cast<int>(pipe)]; }

}  // namespace scons_ascend::machine
