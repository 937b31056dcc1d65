#include "scalar_cache.h"

namespace scons_ascend::machine {

namespace {

uint64_t line_of(uint64_t address) { return address / cache_line_bytes * cache_line_bytes; }

Bytes whole_line(uint64_t line) { return {line, line + cache_line_bytes}; }

void report_shared_line(const Access& earlier, Bytes earlier_bytes, const NewAccess& next) {
    report_pair("shared cache line", hazard_severity(), Memory::GM, earlier, earlier_bytes, next.access, next.bytes,
                "A scalar write goes back as a line of 64 bytes. Give each core lines of its own, or use DataCopyPad.");
}

void check_foreign_line(const CachedWrite& cached, const NewAccess& next) {
    const bool has_ended = is_known_to_have_ended(cached.access);
    const bool overlaps = cached.bytes.begin < next.bytes.end && next.bytes.begin < cached.bytes.end;
    if (has_ended && cached.is_written_back) return;
    // That is a plain race, which has a report of its own.
    if (overlaps && !has_ended) return;
    if (overlaps) {
        report_pair("write left in a cache", hazard_severity(), Memory::GM, cached.access, cached.bytes, next.access,
                    next.bytes, "Call DataCacheCleanAndInvalid after the write, before the first core signals.");
    } else if (next.access.use != Use::read) {
        report_shared_line(cached.access, cached.bytes, next);
    }
}

// A scalar write also puts back the rest of its line, as it was when the core loaded it.
void check_neighbours(uint64_t line, const NewAccess& next) {
    std::vector<Conflict>& writes = core().launch->conflicts;
    writes.clear();
    log_of(Memory::GM).find_conflicts(whole_line(line), Use::read, writes);
    for (const Conflict& write : writes) {
        const bool overlaps = write.bytes.begin < next.bytes.end && next.bytes.begin < write.bytes.end;
        if (overlaps || write.earlier.core == next.access.core || is_known_to_have_ended(write.earlier)) continue;
        report_shared_line(write.earlier, write.bytes, next);
    }
}

void note_scalar_write(uint64_t line, const NewAccess& next) {
    Core& self = core();
    CachedWrite& cached = self.launch->cached_writes[line];
    const bool is_dirty_here = cached.access.use == Use::write && cached.access.core == self.index &&
                               !cached.is_written_back;
    Bytes bytes = next.bytes;
    if (is_dirty_here) {
        bytes = {std::min(bytes.begin, cached.bytes.begin), std::max(bytes.end, cached.bytes.end)};
    } else {
        self.state->dirty_lines.push_back(line);
    }
    cached = {next.access, bytes, false};
}

void write_back(uint64_t line) {
    Core& self = core();
    const auto cached = self.launch->cached_writes.find(line);
    if (cached == self.launch->cached_writes.end() || cached->second.access.core != self.index) return;
    cached->second.is_written_back = true;
}

// Cores that talk through a line clean it after they write and before they read, often through raw pointers. So
// cleaning a line passes on what its last writer knew, and what the last core to clean it knew.
void exchange_through(uint64_t line) {
    Core& self = core();
    receive_from_writers(whole_line(line));
    const auto [last, is_first] = self.launch->cleaned_lines.try_emplace(line);
    if (!is_first && last->second.sender.core != self.index) self.ordering.receive(last->second, self.index);
    last->second = self.ordering.message(self.index, Pipe::S);
}

}  // namespace

void check_cached_lines(const NewAccess& next) {
    const auto& cached_writes = core().launch->cached_writes;
    const uint64_t first_line = line_of(next.bytes.begin);
    auto cached = cached_writes.lower_bound(first_line);
    for (; cached != cached_writes.end() && cached->first < next.bytes.end; ++cached) {
        if (cached->second.access.core != next.access.core) check_foreign_line(cached->second, next);
    }
    if (next.access.pipe != Pipe::S || next.access.use != Use::write) return;
    for (uint64_t line = first_line; line < next.bytes.end; line += cache_line_bytes) {
        check_neighbours(line, next);
        note_scalar_write(line, next);
    }
}

bool is_fresh_read(const NewAccess& next) {
    if (next.access.pipe != Pipe::S || next.access.use != Use::read) return false;
    return line_of(next.bytes.begin) == core().state->cleaned_line;
}

void clean_cache_line(const void* address) {
    Core& self = core();
    // A core that cleans the same line again and again waits for another, which must get its turn.
    self.slice.note_access(address, Use::read);
    if (self.slice.is_polling()) pause_core("DataCacheCleanAndInvalid");
    spend("DataCacheCleanAndInvalid", 0);
    if (!self.is_checked()) return;
    const uint64_t line = line_of(reinterpret_cast<uintptr_t>(address));
    self.state->cleaned_line = line;
    write_back(line);
    exchange_through(line);
}

void clean_cache() {
    spend("DataCacheCleanAndInvalid", 0);
    std::vector<uint64_t>& dirty_lines = core().state->dirty_lines;
    for (uint64_t line : dirty_lines) write_back(line);
    dirty_lines.clear();
}

}  // namespace scons_ascend::machine
