#include "bounds.h"

#include <string.h>

namespace scons_ascend::machine {

namespace {

const Allocation* given_allocation(const char* role, Memory memory) {
    const ApiCall* call = core().call;
    return call ? call->allocation_for(role, memory) : nullptr;
}

bool fits_within(uint64_t offset, uint64_t length, uint64_t size) { return offset <= size && length <= size - offset; }

uint64_t start_of(const scons_ascend_range& array) { return reinterpret_cast<uintptr_t>(array.base); }

std::string describe_overrun(const char* role, Memory memory, uint64_t offset, uint64_t extent, uint64_t size) {
    return format("%s needs bytes %ld to %ld of its %s allocation, which has %lu", role, int64_t(offset),
                  int64_t(offset + extent), name_of(memory), size);
}

// These allocations are known only by their addresses, and code may mean to go from one into the next.
void check_added_buffers(const char* name, const char* role, Memory memory, uint64_t offset, uint64_t extent) {
    const std::map<uint64_t, uint64_t>& buffers = core().state->memories[static_cast<int>(memory)].buffers;
    const auto next = buffers.upper_bound(offset);
    if (next == buffers.begin()) return;
    const auto [start, end] = *std::prev(next);
    if (offset >= end || offset + extent <= end) return;
    const std::string text = describe_overrun(role, memory, offset - start, extent, end - start);
    report_hazard("access beyond a buffer", current_site(name), text, "");
}

// A null range in the list lets memory from elsewhere pass, and so does an empty list.
bool lets_other_memory_pass() {
    const scons_ascend_job& running = job();
    for (uint64_t index = 0; index < running.range_count; ++index) {
        if (!running.ranges[index].base) return true;
    }
    return running.range_count == 0;
}

const scons_ascend_range* array_ending_at(uint64_t address) {
    const scons_ascend_job& running = job();
    for (uint64_t index = 0; index < running.range_count; ++index) {
        const scons_ascend_range& array = running.ranges[index];
        if (array.base && start_of(array) + array.size == address) return &array;
    }
    return nullptr;
}

// Arrays may overlap, so each one that holds the origin is tried.
bool stays_in_an_array(uint64_t origin, uint64_t address, uint64_t length) {
    const scons_ascend_job& running = job();
    for (uint64_t index = 0; index < running.range_count; ++index) {
        const scons_ascend_range& array = running.ranges[index];
        const bool holds_origin = origin - start_of(array) < array.size;
        if (holds_origin && fits_within(address - start_of(array), length, array.size)) return true;
    }
    return false;
}

}  // namespace

ApiCall::ApiCall(const char* api) : name(api), outer_(core().call) { core().call = this; }

ApiCall::~ApiCall() { core().call = outer_; }

void ApiCall::limit(const Allocation& allocation) {
    check_range(name, "the number of operands", count_ + 1, 1, most_operands);
    allocations_[count_++] = allocation;
}

const Allocation* ApiCall::allocation_for(const char* role, Memory memory) const {
    const Allocation* in_memory = nullptr;
    uint32_t count_in_memory = 0;
    for (uint32_t index = 0; index < count_; ++index) {
        const Allocation& allocation = allocations_[index];
        if (allocation.memory != memory) continue;
        if (strcmp(allocation.role, role) == 0) return &allocation;
        in_memory = &allocation;
        ++count_in_memory;
    }
    return count_in_memory == 1 ? in_memory : nullptr;
}

void check_local_bounds(const char* name, const char* role, Memory memory, uint64_t offset, uint64_t extent,
                        uint32_t alignment) {
    const Allocation* allocation = given_allocation(role, memory);
    if (allocation) role = allocation->role;
    if (offset % alignment) {
        fail(name, "%s is at %s address %lu, which is not a multiple of %u", role, name_of(memory), offset, alignment);
    }
    if (allocation && !fits_within(offset - allocation->start, extent, allocation->size)) {
        fail(name, "%s", describe_overrun(role, memory, offset - allocation->start, extent, allocation->size).c_str());
    }
    if (!fits_within(offset, extent, capacity_of(memory))) {
        fail(name, "%s needs bytes %lu to %lu of %s, which has %lu", role, offset, offset + extent, name_of(memory),
             capacity_of(memory));
    }
    if (extent) core().launch->memory_use.note(memory, offset + extent, capacity_of(memory));
    if (core().is_checked()) check_added_buffers(name, role, memory, offset, extent);
}

void check_global_bounds(const char* name, const char* role, uint64_t address, uint64_t extent, uint64_t spare) {
    const uint64_t needed = extent - spare;
    uint64_t origin = address;
    if (const Allocation* tensor = given_allocation(role, Memory::GM)) {
        role = tensor->role;
        origin = tensor->start;
        if (!origin) fail(name, "%s has no memory; SetGlobalBuffer was not called, or got a null pointer", role);
        if (tensor->size != Allocation::unsized && !fits_within(address - origin, needed, tensor->size)) {
            fail(name, "%s needs bytes %ld to %ld of global memory, but SetGlobalBuffer gave it %lu", role,
                 int64_t(address - origin), int64_t(address - origin + extent), tensor->size);
        }
    }
    if (!origin) fail(name, "%s is a null pointer", role);

    // A tensor stays within the array that it began in, even when another array follows directly.
    const scons_ascend_range* home = array_at(origin);
    if (stays_in_an_array(home ? origin : address, address, needed)) return;
    if (!home) home = array_ending_at(origin);
    if (!home && lets_other_memory_pass()) return;
    if (!home) fail(name, "%s needs %lu bytes of global memory outside every array of the launch", role, extent);
    const int64_t offset = int64_t(address - start_of(*home));
    fail(name, "%s needs bytes %ld to %ld of the launch's array %ld, which has %lu", role, offset,
         offset + int64_t(extent), home - job().ranges, home->size);
}

}  // namespace scons_ascend::machine
