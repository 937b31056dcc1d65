// How a vector instruction walks its operands: repeats of up to 256 bytes, in blocks of 32, under a mask.
#pragma once

#include "instruction.h"
#include "scons_ascend/machine/vector.h"

namespace scons_ascend::machine {

constexpr uint32_t most_lanes = 128;

// A bit for each lane of a repeat.
struct LaneSet {
    uint64_t words[2] = {};

    static LaneSet first(uint32_t count);
    bool has(uint32_t lane) const { return words[lane / 64] >> lane % 64 & 1; }
    void add(uint32_t lane) { words[lane / 64] |= uint64_t(1) << lane % 64; }
    bool is_empty() const { return !words[0] && !words[1]; }
    // The first lane from `lane` on whose bit has the given value, or `most_lanes`.
    uint32_t find(bool value, uint32_t lane) const;
};

// The lanes that one instruction works on.
struct Lanes {
    uint32_t width;  // Lanes in a repeat.
    uint32_t repeats;
    LaneSet usual;
    LaneSet last;  // A count may end within the last repeat.

    // `element_bytes` is that of the widest operand.
    static Lanes masked(uint32_t element_bytes, uint32_t repeats);
    static Lanes all(uint32_t element_bytes, uint32_t repeats);

    const LaneSet& in(uint32_t repeat) const { return repeat + 1 == repeats ? last : usual; }
};

// The lanes of one repeat of an operand, end to end.
struct alignas(8) Packed {
    uint8_t bytes[repeat_bytes] = {};
};

// An operand in use. Making one checks its bounds and looks for races.
class LaneAccess {
public:
    LaneAccess(Instruction& instruction, const Lanes& lanes, const char* role, const VectorOperand& operand, Use use);

    // Copies the active lanes, and leaves the others as they are.
    void load(uint32_t repeat, Packed& values) const;
    // Also adds the lanes whose values are not defined to `unwritten`.
    void load(uint32_t repeat, Packed& values, LaneSet& unwritten) const;
    void store(uint32_t repeat, const Packed& values, const LaneSet& unwritten) const;

    // Reports a source that overlaps this destination in a way that the manuals leave undefined.
    // `may_carry` allows it to read what an earlier repeat wrote.
    void check_overlap(const LaneAccess& source, bool may_carry) const;

private:
    // Active lanes that are next to each other in memory too. All are in bytes.
    struct Piece {
        uint32_t packed_at;
        uint32_t offset;  // From the start of the repeat.
        uint32_t length;
    };

    struct Pieces {
        Piece all[most_lanes / 2 + repeat_bytes / block_bytes];
        uint32_t count = 0;

        const Piece* begin() const { return all; }
        const Piece* end() const { return all + count; }
    };

    const char* name_;
    const char* role_;
    const Lanes& lanes_;
    VectorOperand operand_;
    uint32_t element_bytes_;
    Pieces usual_;
    Pieces last_;
    uint64_t extent_ = 0;
    uint8_t* bytes_;
    uint8_t* marks_;

    void cut_into_pieces(const LaneSet& active, Pieces& pieces) const;
    const Pieces& pieces_in(uint32_t repeat) const { return repeat + 1 == lanes_.repeats ? last_ : usual_; }
    uint64_t start_of(uint32_t repeat) const { return uint64_t(repeat) * operand_.repeat_stride * block_bytes; }
    Bytes place_of(uint32_t repeat, const Piece& piece) const;
    uint64_t reach_of(uint32_t repeat) const;
    void touch_all(Instruction& instruction, Use use) const;
    bool overlaps_partly(const LaneAccess& source, uint32_t repeat) const;
    bool feeds_later_repeat(const LaneAccess& source) const;
};

}  // namespace scons_ascend::machine
