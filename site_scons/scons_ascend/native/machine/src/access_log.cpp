#include "access_log.h"

#include <algorithm>

namespace scons_ascend::machine {

namespace {

// More than a chip has cores. Without a limit, a launch of many blocks that read one array would take quadratic time.
constexpr size_t most_later_accesses = 128;

}  // namespace

void AccessLog::find_conflicts(Bytes bytes, Use use, std::vector<Conflict>& found) const {
    auto place = spans_.upper_bound(bytes.begin);
    if (place != spans_.begin() && std::prev(place)->second.end > bytes.begin) --place;
    for (; place != spans_.end() && place->first < bytes.end; ++place) {
        const Span& span = place->second;
        const Bytes shared = {std::max(bytes.begin, place->first), std::min(bytes.end, span.end)};
        if (span.write.access.use != Use::none) found.push_back({span.write.access, shared, span.write.message.get()});
        if (use == Use::read && !span.has_atomics) continue;
        for (const Entry& earlier : span.later) {
            // Two reads do not conflict, and neither do two atomic writes.
            if (earlier.access.use != use) found.push_back({earlier.access, shared, earlier.message.get()});
        }
    }
}

void AccessLog::record(Bytes bytes, const Access& access, const std::shared_ptr<const Message>& message) {
    const auto beyond = split_at(bytes.end);
    const auto first = span_from(split_at(bytes.begin), bytes);
    const Entry entry = {access, message};
    if (access.use == Use::write) {
        spans_.erase(std::next(first), beyond);
        Span& span = first->second;
        span.end = bytes.end;
        span.write = entry;
        span.later.clear();
        span.has_atomics = false;
    } else {
        auto span = first;
        add_later(span->second, entry);
        while (span->second.end < bytes.end) {
            span = span_from(std::next(span), {span->second.end, bytes.end});
            add_later(span->second, entry);
        }
    }
    // A scalar loop over an array would otherwise leave a span for each element.
    if (access.pipe == Pipe::S) join_with_previous(first);
}

// Makes sure that no span crosses an address, and returns the first that begins there or later.
AccessLog::Spans::iterator AccessLog::split_at(uint64_t address) {
    const auto next = spans_.lower_bound(address);
    if (next == spans_.begin()) return next;
    Span& previous = std::prev(next)->second;
    if (previous.end <= address) return next;
    const auto tail = spans_.emplace_hint(next, address, previous);
    previous.end = address;
    return tail;
}

// Returns the span that begins with some bytes. If they have no history, it is a new one in the gap before `next`.
AccessLog::Spans::iterator AccessLog::span_from(Spans::iterator next, Bytes bytes) {
    Span gap;
    gap.end = bytes.end;
    if (next != spans_.end()) {
        if (next->first == bytes.begin) return next;
        gap.end = std::min(gap.end, next->first);
    }
    return spans_.emplace_hint(next, bytes.begin, gap);
}

void AccessLog::join_with_previous(Spans::iterator place) {
    if (place == spans_.begin()) return;
    Span& previous = std::prev(place)->second;
    const Span& span = place->second;
    if (previous.end != place->first || !is_same_access(previous.write, span.write)) return;
    if (!std::equal(span.later.begin(), span.later.end(), previous.later.begin(), previous.later.end(),
                    is_same_access)) {
        return;
    }
    previous.end = span.end;
    spans_.erase(place);
}

bool AccessLog::is_same_access(const Entry& first, const Entry& second) {
    const Access& one = first.access;
    const Access& other = second.access;
    return one.core == other.core && one.number == other.number && one.site == other.site && one.pipe == other.pipe &&
           one.use == other.use;
}

void AccessLog::add_later(Span& span, const Entry& entry) {
    const Access& access = entry.access;
    if (access.use == Use::atomic) span.has_atomics = true;
    for (auto known = span.later.rbegin(); known != span.later.rend(); ++known) {
        const Access& earlier = known->access;
        if (earlier.core == access.core && earlier.pipe == access.pipe && earlier.use == access.use) {
            *known = entry;
            return;
        }
    }
    if (span.later.size() == most_later_accesses) span.later.pop_back();
    span.later.push_back(entry);
}

}  // namespace scons_ascend::machine
