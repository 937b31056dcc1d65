#include "instruction.h"

#include <string.h>

#include "atomics.h"
#include "bounds.h"
#include "races.h"
#include "scalar_cache.h"

namespace scons_ascend::machine {

namespace {

// The first run of marked bytes.
Bytes first_unwritten(const uint8_t* marks, uint64_t length) {
    Bytes run = {0, 0};
    while (marks[run.begin] == written) ++run.begin;
    run.end = run.begin;
    while (run.end < length && marks[run.end] != written) ++run.end;
    return run;
}

}  // namespace

Instruction::Instruction(const char* name, Pipe pipe) : name_(name), core_(core()) {
    spend(name, 0);
    access_.core = core_.index;
    access_.pipe = pipe;
    access_.number = core_.ordering.begin(pipe);
    if (core_.is_checked()) access_.site = current_site(name);
}

void Instruction::follow(Pipe earlier) {
    Ordering& ordering = core_.ordering;
    if (earlier == access_.pipe) {
        ordering.learn(earlier, ordering.after(earlier, access_.number - 1));
    } else {
        ordering.learn(access_.pipe, ordering.after_all_of(earlier));
    }
}

const uint8_t* Instruction::read(const char* role, Memory memory, const void* address, Rows rows, uint32_t alignment) {
    const uint8_t* first = locate(role, memory, address, rows.extent(), Use::read, alignment);
    touch_rows(memory, first, rows, Use::read);
    return first;
}

uint8_t* Instruction::write(const char* role, Memory memory, void* address, Rows rows, uint32_t alignment) {
    uint8_t* first = locate(role, memory, address, rows.extent(), Use::write, alignment);
    touch_rows(memory, first, rows, Use::write);
    if (memory == Memory::GM || rows.is_empty()) return first;
    uint8_t* marks = unwritten_marks(memory, first);
    for (uint64_t row = 0; row < rows.count; ++row) memset(marks + row * rows.pitch, written, rows.length);
    return first;
}

void Instruction::store(const char* role, void* address, const void* row, uint64_t length, const uint8_t* unwritten) {
    if (!length) return;
    const Use use = is_atomic() ? Use::atomic : Use::write;
    uint8_t* to = locate(role, Memory::GM, address, length, use);
    touch(Memory::GM, to, length, use, row);
    // A message to another core has fields that it does not use.
    if (core_.is_checked() && !core_.is_signalling() && unwritten && has_unwritten(unwritten, length)) {
        const Bytes run = first_unwritten(unwritten, length);
        const uintptr_t start = reinterpret_cast<uintptr_t>(to);
        const std::string place = describe_bytes(Memory::GM, {start + run.begin, start + run.end});
        report_hazard("unwritten memory in a result", site(), place + " come from local memory that was never written",
                      "Write that memory first, or copy no more than was computed, with DataCopyPad.");
    }
    if (use == Use::atomic) {
        update_atomically(name_, to, static_cast<const uint8_t*>(row), length);
    } else {
        memcpy(to, row, length);
    }
}

uint8_t* Instruction::locate(const char* role, Memory memory, const void* address, uint64_t extent, Use use,
                             uint32_t alignment) {
    core_.slice.work += extent;
    if (memory != Memory::GM) {
        if (extent) check_local_bounds(name_, role, memory, local_offset(address), extent, alignment);
        return local_pointer(memory, local_offset(address));
    }
    if (extent) {
        core_.slice.note_access(address, use);
        // A device pads its allocations, so the last block of a copy may run over the end of a tensor.
        const bool is_padded = use == Use::read && access_.pipe != Pipe::S && core_.options.padded_reads;
        const uint64_t spare = is_padded ? std::min<uint64_t>(block_bytes, extent) - 1 : 0;
        check_global_bounds(name_, role, reinterpret_cast<uintptr_t>(address), extent, spare);
    }
    return static_cast<uint8_t*>(const_cast<void*>(address));
}

void Instruction::touch_rows(Memory memory, const uint8_t* first, Rows rows, Use use) {
    if (rows.is_empty()) return;
    if (rows.pitch <= rows.length) {
        touch(memory, first, rows.extent(), use);
        return;
    }
    for (uint64_t row = 0; row < rows.count; ++row) touch(memory, first + row * rows.pitch, rows.length, use);
}

void Instruction::touch(Memory memory, const uint8_t* first, uint64_t length, Use use, const void* value) {
    if (!core_.is_checked() || !length) return;
    access_.use = use;
    if (memory != Memory::GM) {
        const Bytes bytes = {local_offset(first), local_offset(first) + length};
        if (use == Use::read) notice_raw_writes(memory, bytes);
        check_races({access_, memory, bytes, nullptr});
        log_of(memory).record(bytes, access_, nullptr);
        return;
    }

    // What a read takes beyond its array is padding, and no part of the array that the host has put next to it.
    if (core_.options.padded_reads) length -= bytes_past_array(first, length);
    const uintptr_t begin = reinterpret_cast<uintptr_t>(first);
    const NewAccess next = {access_, memory, {begin, begin + length}, value};
    if (use == Use::read && (core_.is_signalling() || is_fresh_read(next))) {
        receive_from_writers(next.bytes);
        return;
    }
    if (!core_.is_signalling()) {
        check_races(next);
        check_cached_lines(next);
    }
    if (use != Use::read && access_.pipe != Pipe::S && !message_) {
        message_ = std::make_shared<const Message>(core_.ordering.message(core_.index, access_.pipe));
    }
    log_of(memory).record(next.bytes, access_, use == Use::read ? nullptr : message_);
}

}  // namespace scons_ascend::machine
