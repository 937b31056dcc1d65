// For each byte of a memory, the last write and the accesses since. It is kept as spans of bytes with one history,
// so an access costs the same whatever its length.
#pragma once

#include <map>
#include <vector>

#include "ordering.h"

namespace scons_ascend::machine {

enum class Use : uint8_t { none, read, write, atomic };

struct Access {
    uint32_t core = 0;
    uint32_t number = 0;  // Of the instruction, within its pipe.
    SiteId site = 0;
    Pipe pipe = Pipe::S;
    Use use = Use::none;
};

struct Bytes {
    uint64_t begin;
    uint64_t end;
};

// An earlier access to some bytes, which a new one must come after.
struct Conflict {
    Access earlier;
    Bytes bytes;
    const Message* message;  // What a write to global memory tells a core that waits for it, or null.
};

class AccessLog {
public:
    // Appends the accesses that one with the given use conflicts with. They hold until the next `record`.
    void find_conflicts(Bytes bytes, Use use, std::vector<Conflict>& found) const;

    void record(Bytes bytes, const Access& access, const std::shared_ptr<const Message>& message);

private:
    struct Entry {
        Access access;
        std::shared_ptr<const Message> message;
    };

    struct Span {
        uint64_t end = 0;
        Entry write;
        std::vector<Entry> later;  // The last read and the last atomic write of each pipe of each core.
        bool has_atomics = false;
    };
    using Spans = std::map<uint64_t, Span>;

    Spans spans_;

    Spans::iterator split_at(uint64_t address);
    Spans::iterator span_from(Spans::iterator next, Bytes bytes);
    void join_with_previous(Spans::iterator span);
    static void add_later(Span& span, const Entry& entry);
    static bool is_same_access(const Entry& first, const Entry& second);
};

}  // namespace scons_ascend::machine
