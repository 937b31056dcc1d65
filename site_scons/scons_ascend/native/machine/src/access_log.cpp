#include "access_log.h"

#include <algorithm>

namespace scons_ascend::machine {

namespace {

// More than a chip has cores. Without a limit, a launch of many blocks that read one array would take quadratic time.
constexpr size_t most_later_accesses = 128;

bool is_same_access(const Access& first, const Access& second) {
    return first.core == second.core && first.number == second.number && first.site == second.site &&
           first.pipe == second.pipe && first.use == second.use;
}

}  // namespace

void AccessLog::find_conflicts(Bytes bytes, Use use, std::vector<Conflict>& found) const {
    auto place = spans_.upper_bound(bytes.begin);
    if (place != spans_.begin() && std::prev(place)->second.end > bytes.begin) --place;
    for (; place != spans_.end() && place->first < bytes.end; ++place) {
        const Span& span = place->second;
        const Bytes shared = {std::max(bytes.begin, place->first), std::min(bytes.end, span.end)};
        if (span.write.use != Use::none) found.push_back({span.write, shared, span.message.get()});
        if (use == Use::read && !span.has_atomics) continue;
        for (const Access& earlier : span.later) {
            // Two reads do not conflict, and neither do two atomic writes.
            if (earlier.use != use) found.push_back({earlier, shared, nullptr});
        }
    }
}

void AccessLog::record(Bytes bytes, const Access& access, const std::shared_ptr<const Message>& message) {
    const auto beyond = split_at(bytes.end);
    const auto first = span_from(split_at(bytes.begin), bytes);
    if (access.use == Use::write) {
        spans_.erase(std::next(first), beyond);
        Span& span = first->second;
        span.end = bytes.end;
        span.write = access;
        span.message = message;
        span.later.clear();
        span.has_atomics = false;
    } else {
        auto span = first;
        add_later(span->second, access);
        while (span->second.end < bytes.end) {
            span = span_from(std::next(span), {span->second.end, bytes.end});
            add_later(span->second, access);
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

void AccessLog::add_later(Span& span, const Access& access) {
    if (access.use == Use::atomic) span.has_atomics = true;
    for (auto known = span.later.rbegin(); known != span.later.rend(); ++known) {
        if (known->core == access.core && known->pipe == access.pipe && known->use == access.use) {
            *known = access;
            return;
        }
    }
    if (span.later.size() == most_later_accesses) span.later.pop_back();
    span.later.push_back(access);
}

}  // namespace scons_ascend::machine
