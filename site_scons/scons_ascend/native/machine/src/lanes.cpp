#include "lanes.h"

#include <string.h>

namespace scons_ascend::machine {

namespace {

uint32_t width_for(uint32_t element_bytes) { return std::min(repeat_bytes / element_bytes, most_lanes); }

uint64_t low_bits(uint32_t count) { return count >= 64 ? ~uint64_t(0) : (uint64_t(1) << count) - 1; }

}  // namespace

LaneSet LaneSet::first(uint32_t count) { return {{low_bits(count), count > 64 ? low_bits(count - 64) : 0}}; }

uint32_t LaneSet::find(bool value, uint32_t lane) const {
    while (lane < most_lanes) {
        const uint64_t word = value ? words[lane / 64] : ~words[lane / 64];
        const uint64_t ahead = word >> lane % 64;
        if (ahead) return lane + __builtin_ctzll(ahead);
        lane = (lane / 64 + 1) * 64;
    }
    return most_lanes;
}

Lanes Lanes::all(uint32_t element_bytes, uint32_t repeats) {
    const uint32_t width = width_for(element_bytes);
    return {width, repeats, LaneSet::first(width), LaneSet::first(width)};
}

Lanes Lanes::masked(uint32_t element_bytes, uint32_t repeats) {
    const Registers& special = registers();
    Lanes lanes = all(element_bytes, repeats);
    if (special.get(mask_counts_field)) {
        const uint64_t count = uint32_t(special.mask[0]);
        lanes.repeats = uint32_t((count + lanes.width - 1) / lanes.width);
        if (count % lanes.width) lanes.last = LaneSet::first(count % lanes.width);
        return lanes;
    }
    lanes.usual.words[0] &= special.mask[0];
    lanes.usual.words[1] &= special.mask[1];
    lanes.last = lanes.usual;
    if (lanes.usual.is_empty()) lanes.repeats = 0;
    return lanes;
}

LaneAccess::LaneAccess(Instruction& instruction, const Lanes& lanes, const char* role, const VectorOperand& operand,
                       Use use)
    : name_(instruction.name()), role_(role), lanes_(lanes), operand_(operand), element_bytes_(size_of(operand.type)) {
    cut_into_pieces(lanes.usual, usual_);
    cut_into_pieces(lanes.last, last_);
    // No stride is negative, and only the last repeat can be short.
    if (lanes.repeats > 0) extent_ = reach_of(lanes.repeats - 1);
    if (lanes.repeats > 1) extent_ = std::max(extent_, reach_of(lanes.repeats - 2));
    bytes_ = instruction.locate(role, Memory::UB, operand.address, extent_, use);
    marks_ = unwritten_marks(Memory::UB, bytes_);
    if (!extent_ || !core().is_checked()) return;

    const bool has_several_blocks = lanes.in(0).find(true, block_bytes / element_bytes_) < most_lanes;
    if (use == Use::write && operand.block_stride == 0 && has_several_blocks) {
        undefined_use(name_, "the block stride of %s is 0", role);
    }
    touch_all(instruction, use);
}

void LaneAccess::cut_into_pieces(const LaneSet& active, Pieces& pieces) const {
    uint32_t lane = active.find(true, 0);
    while (lane < most_lanes) {
        const uint32_t run_end = active.find(false, lane);
        const uint32_t end = run_end * element_bytes_;
        uint32_t at = lane * element_bytes_;
        while (at < end) {
            const uint32_t block = at / block_bytes;
            const uint32_t piece_end = operand_.block_stride == 1 ? end : std::min(end, (block + 1) * block_bytes);
            const uint32_t offset = block * operand_.block_stride * block_bytes + at % block_bytes;
            pieces.all[pieces.count++] = {at, offset, piece_end - at};
            at = piece_end;
        }
        lane = active.find(true, run_end);
    }
}

Bytes LaneAccess::place_of(uint32_t repeat, const Piece& piece) const {
    const uint64_t begin = local_offset(operand_.address) + start_of(repeat) + piece.offset;
    return {begin, begin + piece.length};
}

uint64_t LaneAccess::reach_of(uint32_t repeat) const {
    uint64_t reach = 0;
    for (const Piece& piece : pieces_in(repeat)) reach = std::max<uint64_t>(reach, piece.offset + piece.length);
    return start_of(repeat) + reach;
}

void LaneAccess::touch_all(Instruction& instruction, Use use) const {
    JoinedTouches touches(instruction, Memory::UB, use);
    for (uint32_t repeat = 0; repeat < lanes_.repeats; ++repeat) {
        const uint8_t* start = bytes_ + start_of(repeat);
        for (const Piece& piece : pieces_in(repeat)) touches.add(start + piece.offset, piece.length);
    }
    touches.finish();
}

void LaneAccess::load(uint32_t repeat, Packed& values) const {
    const uint8_t* start = bytes_ + start_of(repeat);
    for (const Piece& piece : pieces_in(repeat)) {
        memcpy(values.bytes + piece.packed_at, start + piece.offset, piece.length);
    }
}

void LaneAccess::load(uint32_t repeat, Packed& values, LaneSet& unwritten) const {
    load(repeat, values);
    for (const Piece& piece : pieces_in(repeat)) {
        const uint8_t* marks = marks_ + start_of(repeat) + piece.offset;
        if (!has_unwritten(marks, piece.length)) continue;
        for (uint32_t at = 0; at < piece.length; ++at) {
            if (marks[at] != written) unwritten.add((piece.packed_at + at) / element_bytes_);
        }
    }
}

void LaneAccess::store(uint32_t repeat, const Packed& values, const LaneSet& unwritten) const {
    for (const Piece& piece : pieces_in(repeat)) {
        const uint64_t offset = start_of(repeat) + piece.offset;
        memcpy(bytes_ + offset, values.bytes + piece.packed_at, piece.length);
        memset(marks_ + offset, written, piece.length);
        if (unwritten.is_empty()) continue;
        for (uint32_t at = 0; at < piece.length; ++at) {
            if (unwritten.has((piece.packed_at + at) / element_bytes_)) marks_[offset + at] = computed_from_unwritten;
        }
    }
}

void LaneAccess::check_overlap(const LaneAccess& source, bool may_carry) const {
    const bool are_apart = bytes_ + extent_ <= source.bytes_ || source.bytes_ + source.extent_ <= bytes_;
    if (are_apart || !core().is_checked()) return;
    const bool has_same_size = element_bytes_ == source.element_bytes_;
    const bool is_in_place = has_same_size && bytes_ == source.bytes_ &&
                             operand_.block_stride == source.operand_.block_stride &&
                             operand_.repeat_stride == source.operand_.repeat_stride;
    if (is_in_place && reach_of(0) <= start_of(1)) return;

    const char* const kind = "operands that partly overlap";
    const char* const fix = "Give the result a place of its own, or exactly that of the source.";
    // Elements of two sizes cannot coincide, and converting in place is common. So that counts only across repeats.
    for (uint32_t repeat = 0; has_same_size && repeat < lanes_.repeats; ++repeat) {
        if (!overlaps_partly(source, repeat)) continue;
        const std::string text = format("%s at UB address %lu and %s at %lu share bytes in different lanes", role_,
                                        local_offset(bytes_), source.role_, local_offset(source.bytes_));
        report_hazard(kind, current_site(name_), text, fix);
        return;
    }
    if (!may_carry && feeds_later_repeat(source)) {
        const std::string text = format("%s at UB address %lu is read after an earlier repeat wrote it as %s, at %lu",
                                        source.role_, local_offset(source.bytes_), role_, local_offset(bytes_));
        report_hazard(kind, current_site(name_), text, fix);
    }
}

bool LaneAccess::overlaps_partly(const LaneAccess& source, uint32_t repeat) const {
    for (const Piece& result : pieces_in(repeat)) {
        const Bytes to = place_of(repeat, result);
        for (const Piece& input : source.pieces_in(repeat)) {
            const Bytes from = source.place_of(repeat, input);
            const bool overlaps = to.begin < from.end && from.begin < to.end;
            const bool has_same_lanes = to.begin + input.packed_at == from.begin + result.packed_at;
            if (overlaps && !has_same_lanes) return true;
        }
    }
    return false;
}

bool LaneAccess::feeds_later_repeat(const LaneAccess& source) const {
    const uint64_t first = local_offset(bytes_);
    std::vector<uint8_t> is_written(extent_);
    for (uint32_t repeat = 0; repeat < lanes_.repeats; ++repeat) {
        for (const Piece& input : source.pieces_in(repeat)) {
            const Bytes from = source.place_of(repeat, input);
            const uint64_t begin = std::max(from.begin, first);
            const uint64_t end = std::min(from.end, first + extent_);
            if (begin < end && memchr(&is_written[begin - first], true, end - begin)) return true;
        }
        for (const Piece& result : pieces_in(repeat)) {
            memset(&is_written[start_of(repeat) + result.offset], true, result.length);
        }
    }
    return false;
}

}  // namespace scons_ascend::machine
