#include "marked_bytes.h"
#include "numbers.h"
#include "scons_ascend/machine/block_lists.h"

namespace scons_ascend::machine {
namespace {

constexpr uint64_t entry_bytes = 8;
constexpr uint64_t index_bytes = 4;
constexpr uint64_t group_entries = 32;
constexpr uint32_t merged_list_count = 4;

void require_scores(const char* name, Type type) {
    if (type != Type::f16 && type != Type::f32) fail(name, "its scores must be half or float");
}

float score_at(Type type, const uint8_t* bytes) {
    float score;
    load_numbers(type, bytes, &score, 1);
    return score;
}

// A NaN counts as the highest score.
bool sorts_before(float score, float other) { return score > other || (score != score && other == other); }

struct SortedList {
    MarkedBytes next;
    uint64_t remaining;
};

// Returns the list whose next entry comes first. Of equal ones that is the earliest.
uint32_t leading_list(Type type, const SortedList* lists) {
    uint32_t leader = merged_list_count;
    for (uint32_t index = 0; index < merged_list_count; ++index) {
        if (!lists[index].remaining) continue;
        const bool is_first = leader == merged_list_count;
        const auto score = score_at(type, lists[index].next.bytes);
        if (is_first || sorts_before(score, score_at(type, lists[leader].next.bytes))) {
            leader = index;
        }
    }
    return leader;
}

// Returns the count of merged entries.
uint64_t merge_into(MarkedBytes to, Type type, SortedList* lists, uint64_t total, bool stops_when_one_ends) {
    uint64_t& taken = core().state->merged_counts;
    taken = 0;
    uint64_t count = 0;
    while (count < total) {
        const uint32_t leader = leading_list(type, lists);
        SortedList& list = lists[leader];
        (to + count * entry_bytes).copy_from(list.next, entry_bytes);
        list.next = list.next + entry_bytes;
        --list.remaining;
        ++count;
        taken += uint64_t(1) << (16 * leader);
        if (stops_when_one_ends && !list.remaining) break;
    }
    return count;
}

}  // namespace

void sort_groups(Type type, void* dst, const void* scores, const void* indices, uint8_t repeats) {
    require_scores("vbitsort", type);
    if (!repeats) return;
    const uint64_t size = size_of(type);
    const uint64_t count = repeats * group_entries;
    Instruction sort("vbitsort", Pipe::V);
    const MarkedBytes all_scores = MarkedBytes::in(Memory::UB, sort.read("src0", Memory::UB, scores, {count * size}));
    const uint8_t* first_index = sort.read("src1", Memory::UB, indices, {count * index_bytes});
    const MarkedBytes all_indices = MarkedBytes::in(Memory::UB, first_index);
    MarkedBuffer sorted(count * entry_bytes);
    for (uint64_t first = 0; first < count; first += group_entries) {
        float values[group_entries];
        load_numbers(type, all_scores.bytes + first * size, values, group_entries);
        for (uint64_t index = 0; index < group_entries; ++index) {
            uint64_t rank = 0;
            for (uint64_t other = 0; other < group_entries; ++other) {
                const bool is_tie = !sorts_before(values[index], values[other]);
                rank += sorts_before(values[other], values[index]) || (is_tie && other < index);
            }
            const MarkedBytes entry = sorted.at((first + rank) * entry_bytes);
            memset(entry.bytes, 0, entry_bytes);
            memset(entry.marks, written, entry_bytes);
            entry.copy_from(all_scores + (first + index) * size, size);
            (entry + (entry_bytes - index_bytes)).copy_from(all_indices + (first + index) * index_bytes, index_bytes);
        }
    }
    const uint8_t* to = sort.write("dst", Memory::UB, dst, {count * entry_bytes});
    MarkedBytes::in(Memory::UB, to).copy_from(sorted.at(0), count * entry_bytes);
}

void merge_lists(Type type, void* dst, const void* const* lists, uint64_t lengths, uint64_t config) {
    require_scores("vmrgsort4", type);
    uint64_t counts[merged_list_count];
    uint64_t total = 0;
    for (uint32_t index = 0; index < merged_list_count; ++index) {
        const bool is_valid = bit_field(config, 8 + index, 1);
        counts[index] = is_valid ? bit_field(lengths, 16 * index, 16) : 0;
        total += counts[index];
    }
    MarkedBuffer merged(total * entry_bytes);
    Instruction merge("vmrgsort4", Pipe::V);
    for (uint64_t repeat = 0; repeat < bit_field(config, 0, 8); ++repeat) {
        const uint64_t skipped = repeat * total * entry_bytes;
        SortedList sources[merged_list_count];
        for (uint32_t index = 0; index < merged_list_count; ++index) {
            const void* address = reinterpret_cast<void*>(local_offset(lists[index]) + skipped);
            const uint8_t* first = merge.read("src", Memory::UB, address, {counts[index] * entry_bytes}, entry_bytes);
            sources[index] = {MarkedBytes::in(Memory::UB, first), counts[index]};
        }
        const uint64_t length = entry_bytes * merge_into(merged.at(0), type, sources, total, bit_field(config, 12, 1));
        uint8_t* to = merge.write("dst", Memory::UB, reinterpret_cast<void*>(local_offset(dst) + skipped), {length});
        MarkedBytes::in(Memory::UB, to).copy_from(merged.at(0), length);
    }
}

uint64_t merged_counts() { return core().state->merged_counts; }

}  // namespace scons_ascend::machine
