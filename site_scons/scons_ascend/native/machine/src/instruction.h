// How an intrinsic gets at memory. It makes an Instruction, and asks that for each operand:
//
//   Instruction copy("copy_gm_to_cbuf", Pipe::MTE2);
//   const uint8_t* from = copy.read("src", Memory::GM, src, {length, rows, src_pitch});
//   uint8_t* to = copy.write("dst", Memory::L1, dst, {length, rows, dst_pitch});
//
// Each call checks bounds and alignment, looks for races, and returns the host's address of the first byte.
#pragma once

#include "state.h"

namespace scons_ascend::machine {

// Rows of equal length at a fixed distance, all in bytes.
struct Rows {
    uint64_t length;
    uint64_t count = 1;
    uint64_t pitch = 0;

    bool is_empty() const { return !length || !count; }
    uint64_t extent() const { return is_empty() ? 0 : (count - 1) * pitch + length; }
};

class Instruction {
public:
    Instruction(const char* name, Pipe pipe);

    const char* name() const { return name_; }
    SiteId site() const { return access_.site; }

    // Makes this instruction, and the later ones of its pipe, wait for all earlier ones of that pipe or another.
    // Call it before any operand, where the hardware keeps an order with no flag or barrier.
    void follow(Pipe earlier);

    // `alignment` is for local memory. A write there marks the bytes as written.
    const uint8_t* read(const char* role, Memory memory, const void* address, Rows rows,
                        uint32_t alignment = block_bytes);
    uint8_t* write(const char* role, Memory memory, void* address, Rows rows, uint32_t alignment = block_bytes);

    // Writes one row of a result to global memory. It adds or compares, if the core's atomic mode says so.
    // `unwritten` has the marks of the row's bytes, or is null if all are defined.
    void store(const char* role, void* address, const void* row, uint64_t length, const uint8_t* unwritten = nullptr);

    // The two halves of `read` and `write`, for an operand whose bytes are not rows. `locate` checks the whole extent.
    uint8_t* locate(const char* role, Memory memory, const void* address, uint64_t extent, Use use,
                    uint32_t alignment = block_bytes);
    // `value` has the bytes that a write is about to store, if they are at hand.
    void touch(Memory memory, const uint8_t* first, uint64_t length, Use use, const void* value = nullptr);

private:
    const char* name_;
    Core& core_;
    Access access_;
    std::shared_ptr<const Message> message_;

    void touch_rows(Memory memory, const uint8_t* first, Rows rows, Use use);
};

// Hands the pieces of an operand to the checker. Those that adjoin or overlap go as one, which is quicker.
class JoinedTouches {
public:
    JoinedTouches(Instruction& instruction, Memory memory, Use use)
        : instruction_(instruction), memory_(memory), use_(use) {}

    void add(const uint8_t* first, uint64_t length) {
        if (first < begin_ || first > end_) {
            finish();
            begin_ = first;
            end_ = first;
        }
        end_ = std::max(end_, first + length);
    }

    // Call it after the last piece.
    void finish() { instruction_.touch(memory_, begin_, end_ - begin_, use_); }

private:
    Instruction& instruction_;
    Memory memory_;
    Use use_;
    const uint8_t* begin_ = nullptr;
    const uint8_t* end_ = nullptr;
};

}  // namespace scons_ascend::machine
