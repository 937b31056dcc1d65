#include "memories.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "state.h"

// For debuggers: the start of the UB of the core that runs.
uint8_t* volatile scons_ascend_ub = nullptr;

namespace scons_ascend::machine {

namespace {

constexpr uint64_t storage_alignment = uint64_t(1) << 32;
// No host address is this low.
constexpr uint64_t highest_local_offset = 1 << 24;

uint64_t mapped_size(uint64_t capacity) { return round_up(2 * capacity, getpagesize()); }

// Reserves enough addresses to hold an aligned range, and gives back the rest.
uint8_t* map_aligned(uint64_t size) {
    const uint64_t reserved_size = storage_alignment + size;
    void* reserved = mmap(nullptr, reserved_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (reserved == MAP_FAILED) fail("launch", "out of addresses; a core needs 4 GiB of them, so raise `ulimit -v`");
    const uintptr_t start = reinterpret_cast<uintptr_t>(reserved);
    const uint64_t before = round_up(start, storage_alignment) - start;
    uint8_t* aligned = static_cast<uint8_t*>(reserved) + before;
    if (before) munmap(reserved, before);
    munmap(aligned + size, storage_alignment - before);
    if (mprotect(aligned, size, PROT_READ | PROT_WRITE) != 0) fail("launch", "out of memory");
    return aligned;
}

Storage& storage_of(Memory memory) {
    Core& self = core();
    std::unique_ptr<Storage>& storage = self.state->memories[static_cast<int>(memory)].storage;
    if (storage) return *storage;
    if (!capacity_of(memory)) fail("launch", "the toolchain file gives this core no %s", name_of(memory));
    auto& spare = self.launch->spare_storage[static_cast<int>(memory)];
    if (spare.empty()) {
        storage = std::make_unique<Storage>(capacity_of(memory));
    } else {
        storage = std::move(spare.back());
        spare.pop_back();
    }
    storage->clear();
    show_ub_to_debuggers();
    return *storage;
}

bool has_lost_poison(const uint8_t* bytes, const uint8_t* marks) {
    bool has_lost = false;
    for (uint32_t at = 0; at < block_bytes; ++at) has_lost |= (marks[at] == never_written) & (bytes[at] != poison);
    return has_lost;
}

}  // namespace

Storage::Storage(uint64_t capacity) : capacity_(capacity), bytes_(map_aligned(mapped_size(capacity))) {}

Storage::~Storage() { munmap(bytes_, mapped_size(capacity_)); }

void Storage::clear() {
    memset(bytes(), poison, capacity_);
    memset(marks(), never_written, capacity_);
}

void show_ub_to_debuggers() {
    const auto& storage = core().state->memories[static_cast<int>(Memory::UB)].storage;
    scons_ascend_ub = storage ? storage->bytes() : nullptr;
}

const char* name_of(Memory memory) {
    static const char* const names[] = {"GM", "UB", "L1", "L0A", "L0B", "L0C", "BT", "FB"};
    return names[static_cast<int>(memory)];
}

uint64_t capacity_of(Memory memory) { return core().options.capacity[static_cast<int>(memory)]; }

uint8_t* local_pointer(Memory memory, uint64_t offset) { return storage_of(memory).bytes() + uint32_t(offset); }

bool is_ub_address(const void* address) {
    const uintptr_t number = reinterpret_cast<uintptr_t>(address);
    if (number < highest_local_offset) return true;
    const auto& storage = core().state->memories[static_cast<int>(Memory::UB)].storage;
    return storage && number - reinterpret_cast<uintptr_t>(storage->bytes()) < capacity_of(Memory::UB);
}

void add_buffer(Memory memory, uint64_t offset, uint64_t size) {
    if (!size) return;
    std::map<uint64_t, uint64_t>& buffers = core().state->memories[static_cast<int>(memory)].buffers;
    auto first = buffers.lower_bound(offset);
    if (first != buffers.begin() && std::prev(first)->second > offset) --first;
    buffers.erase(first, buffers.lower_bound(offset + size));
    buffers[offset] = offset + size;
}

uint8_t* unwritten_marks(Memory memory, const void* address) {
    return storage_of(memory).marks() + local_offset(address);
}

bool has_unwritten(const uint8_t* marks, uint64_t length) {
    // All marks are `written` if the first is, and each equals the next.
    return length && (marks[0] != written || memcmp(marks, marks + 1, length - 1) != 0);
}

void notice_raw_writes(Memory memory, Bytes bytes) {
    const Storage& storage = storage_of(memory);
    if (!memchr(storage.marks() + bytes.begin, never_written, bytes.end - bytes.begin)) return;
    for (uint64_t block = bytes.begin / block_bytes * block_bytes; block < bytes.end; block += block_bytes) {
        if (has_lost_poison(storage.bytes() + block, storage.marks() + block)) {
            memset(storage.marks() + block, written, block_bytes);
        }
    }
}

const scons_ascend_range* array_at(uint64_t address) {
    const scons_ascend_job& running = job();
    for (uint64_t index = 0; index < running.range_count; ++index) {
        const scons_ascend_range& range = running.ranges[index];
        if (address - reinterpret_cast<uintptr_t>(range.base) < range.size) return &range;
    }
    return nullptr;
}

uint64_t bytes_past_array(const void* address, uint64_t length) {
    const uintptr_t begin = reinterpret_cast<uintptr_t>(address);
    const scons_ascend_range* array = array_at(begin);
    if (!array) return 0;
    const uint64_t left = reinterpret_cast<uintptr_t>(array->base) + array->size - begin;
    return length > left ? length - left : 0;
}

std::string describe_bytes(Memory memory, Bytes bytes) {
    if (memory != Memory::GM) return format("bytes %lu to %lu of %s", bytes.begin, bytes.end, name_of(memory));
    const scons_ascend_range* array = array_at(bytes.begin);
    if (!array) return format("%lu bytes of global memory at %#lx", bytes.end - bytes.begin, bytes.begin);
    const uintptr_t base = reinterpret_cast<uintptr_t>(array->base);
    return format("bytes %lu to %lu of the launch's array %ld", bytes.begin - base, bytes.end - base,
                  array - job().ranges);
}

}  // namespace scons_ascend::machine
