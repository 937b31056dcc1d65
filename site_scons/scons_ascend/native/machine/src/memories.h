// Where the memories of a core are on the host, and which of their bytes have a defined value.
#pragma once

#include <string>

#include "access_log.h"

namespace scons_ascend::machine {

// Local memory starts with this in every byte. It is a NaN in every float type, so it shows in a result.
constexpr uint8_t poison = 0xff;

// Each byte of local memory has a mark. An intrinsic that moves or computes carries the marks to its result.
enum Mark : uint8_t { written, never_written, computed_from_unwritten };

// The bytes of one local memory, at an address whose low 32 bits are 0, and their marks.
class Storage {
public:
    explicit Storage(uint64_t capacity);
    Storage(const Storage&) = delete;
    ~Storage();

    uint8_t* bytes() const { return bytes_; }
    uint8_t* marks() const { return bytes_ + capacity_; }
    void clear();

private:
    uint64_t capacity_;
    uint8_t* bytes_;
};

uint64_t capacity_of(Memory memory);

// Makes scons_ascend_ub point to the UB of the calling core.
void show_ub_to_debuggers();

// The offset in its memory of a local address of either form.
inline uint64_t local_offset(const void* address) { return uint32_t(reinterpret_cast<uintptr_t>(address)); }

// Whether a pointer that the scalar unit uses is for UB, and not for global memory.
bool is_ub_address(const void* address);

uint8_t* unwritten_marks(Memory memory, const void* address);
bool has_unwritten(const uint8_t* marks, uint64_t length);

// The model does not see a write through a raw pointer. This marks each block as written whose poison has changed.
void notice_raw_writes(Memory memory, Bytes bytes);

// The launch's array that holds an address, or null.
const scons_ascend_range* array_at(uint64_t address);

// How many of some bytes lie beyond the launch's array in which they begin. With `padded_reads` a read may have up
// to 31 such bytes, and must then not touch them.
uint64_t bytes_past_array(const void* address, uint64_t length);

// Such as "bytes 0 to 64 of UB".
std::string describe_bytes(Memory memory, Bytes bytes);

}  // namespace scons_ascend::machine
