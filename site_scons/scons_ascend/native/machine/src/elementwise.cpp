#include <optional>

#include "lanes.h"
#include "numbers.h"

namespace scons_ascend::machine {

namespace {

// The values of one repeat, named as in Operation. The result replaces `d`.
template <class Number>
struct LaneValues {
    Number a[most_lanes] = {};
    Number b[most_lanes] = {};
    Number d[most_lanes] = {};
    uint32_t width;

    template <class Formula>
    void set(Formula formula) {
        for (uint32_t lane = 0; lane < width; ++lane) d[lane] = formula(a[lane], b[lane], d[lane]);
    }
};

float rectified(float value) { return value < 0 ? 0 : value; }

// These return false for an operation that their kind of number lacks.
bool apply(Operation operation, LaneValues<float>& values) {
    using N = float;
    switch (operation) {
        case Operation::add: values.set([](N a, N b, N) { return a + b; }); break;
        case Operation::subtract: values.set([](N a, N b, N) { return a - b; }); break;
        case Operation::multiply: values.set([](N a, N b, N) { return a * b; }); break;
        case Operation::divide: values.set([](N a, N b, N) { return a / b; }); break;
        case Operation::max: values.set([](N a, N b, N) { return larger(a, b); }); break;
        case Operation::min: values.set([](N a, N b, N) { return smaller(a, b); }); break;
        case Operation::add_relu: values.set([](N a, N b, N) { return rectified(a + b); }); break;
        case Operation::subtract_relu: values.set([](N a, N b, N) { return rectified(a - b); }); break;
        case Operation::leaky_relu: values.set([](N a, N b, N) { return a < 0 ? a * b : a; }); break;
        case Operation::add_product: values.set([](N a, N b, N d) { return a * b + d; }); break;
        case Operation::scale_and_add: values.set([](N a, N b, N d) { return a * d + b; }); break;
        case Operation::scale_add_relu: values.set([](N a, N b, N d) { return rectified(a * d + b); }); break;
        case Operation::relu: values.set([](N a, N, N) { return rectified(a); }); break;
        case Operation::abs: values.set([](N a, N, N) { return __builtin_fabsf(a); }); break;
        case Operation::exp: values.set([](N a, N, N) { return __builtin_expf(a); }); break;
        case Operation::log: values.set([](N a, N, N) { return __builtin_logf(a); }); break;
        case Operation::reciprocal: values.set([](N a, N, N) { return 1 / a; }); break;
        case Operation::sqrt: values.set([](N a, N, N) { return __builtin_sqrtf(a); }); break;
        case Operation::rsqrt: values.set([](N a, N, N) { return 1 / __builtin_sqrtf(a); }); break;
        default: return false;
    }
    return true;
}

// No element has more than 32 bits, so a longer shift gives the same as this one.
int64_t shift_within_word(int64_t bits) { return smaller<int64_t>(bits, 32); }

int64_t shifted_right_rounding(int64_t value, int64_t bits) {
    if (bits == 0) return value;
    const int64_t last_dropped = value >> (bits - 1) & 1;
    return (value >> bits) + last_dropped;
}

bool apply(Operation operation, LaneValues<int64_t>& values) {
    using N = int64_t;
    switch (operation) {
        case Operation::add: values.set([](N a, N b, N) { return a + b; }); break;
        case Operation::subtract: values.set([](N a, N b, N) { return a - b; }); break;
        case Operation::multiply: values.set([](N a, N b, N) { return N(uint64_t(a) * uint64_t(b)); }); break;
        case Operation::max: values.set([](N a, N b, N) { return larger(a, b); }); break;
        case Operation::min: values.set([](N a, N b, N) { return smaller(a, b); }); break;
        case Operation::add_relu: values.set([](N a, N b, N) { return larger<N>(a + b, 0); }); break;
        case Operation::subtract_relu: values.set([](N a, N b, N) { return larger<N>(a - b, 0); }); break;
        case Operation::relu: values.set([](N a, N, N) { return larger<N>(a, 0); }); break;
        case Operation::abs: values.set([](N a, N, N) { return larger(a, -a); }); break;
        case Operation::bit_and: values.set([](N a, N b, N) { return a & b; }); break;
        case Operation::bit_or: values.set([](N a, N b, N) { return a | b; }); break;
        case Operation::bit_not: values.set([](N a, N, N) { return ~a; }); break;
        case Operation::shift_left:
            values.set([](N a, N b, N) { return N(uint64_t(a) << shift_within_word(b)); });
            break;
        case Operation::shift_right: values.set([](N a, N b, N) { return a >> shift_within_word(b); }); break;
        case Operation::shift_right_rounding:
            values.set([](N a, N b, N) { return shifted_right_rounding(a, shift_within_word(b)); });
            break;
        case Operation::copy: values.set([](N a, N, N) { return a; }); break;
        case Operation::fill: values.set([](N, N b, N) { return b; }); break;
        default: return false;
    }
    return true;
}

bool reads_destination(Operation operation) {
    return operation == Operation::add_product || operation == Operation::scale_and_add ||
           operation == Operation::scale_add_relu;
}

// A few operations can feed their result to the next repeat as src1, which sums up or finds an extreme.
bool may_carry(Operation operation, const VectorOperand& dst, const VectorOperand& src1) {
    const bool is_carrying_operation = operation <= Operation::subtract_relu && operation != Operation::divide;
    const bool is_carrying_type = dst.type == Type::f16 || dst.type == Type::f32 || dst.type == Type::s32;
    return is_carrying_operation && is_carrying_type && (dst.repeat_stride == 0 || src1.repeat_stride == 0);
}

// Any of them may be null.
struct Sources {
    const VectorOperand* first;
    const VectorOperand* second;
    const Scalar* scalar;
};

template <class Number>
void load_lanes(const LaneAccess& access, Type type, uint32_t repeat, uint32_t width, Packed& packed, Number* values,
                LaneSet& unwritten) {
    access.load(repeat, packed, unwritten);
    load_numbers(type, packed.bytes, values, width);
}

// A repeat is read in full before any of it is written.
template <class Number>
void compute_as(Instruction& instruction, const VectorCall& call, const VectorOperand& dst, const Sources& sources) {
    const Lanes lanes = Lanes::masked(size_of(dst.type), call.repeats);
    std::optional<LaneAccess> first, second, previous;
    if (sources.first) first.emplace(instruction, lanes, sources.second ? "src0" : "src", *sources.first, Use::read);
    if (sources.second) second.emplace(instruction, lanes, "src1", *sources.second, Use::read);
    if (reads_destination(call.operation)) previous.emplace(instruction, lanes, "dst", dst, Use::read);
    const LaneAccess result(instruction, lanes, "dst", dst, Use::write);
    if (first) result.check_overlap(*first, false);
    if (second) result.check_overlap(*second, may_carry(call.operation, dst, *sources.second));

    LaneValues<Number> values;
    values.width = lanes.width;
    if (sources.scalar) {
        load_numbers(sources.scalar->type, sources.scalar->value, values.b, 1);
        std::fill(values.b + 1, values.b + lanes.width, values.b[0]);
    }
    Packed packed;
    for (uint32_t repeat = 0; repeat < lanes.repeats; ++repeat) {
        LaneSet unwritten;
        if (first) load_lanes(*first, sources.first->type, repeat, lanes.width, packed, values.a, unwritten);
        if (second) load_lanes(*second, sources.second->type, repeat, lanes.width, packed, values.b, unwritten);
        if (previous) load_lanes(*previous, dst.type, repeat, lanes.width, packed, values.d, unwritten);
        if (!apply(call.operation, values)) fail(call.name, "the machine model lacks this for the element type");
        store_numbers(dst.type, values.d, packed.bytes, lanes.width);
        result.store(repeat, packed, unwritten);
    }
}

void compute_from(const VectorCall& call, const VectorOperand& dst, const Sources& sources) {
    if (sources.first && size_of(sources.first->type) > size_of(dst.type)) {
        fail(call.name, "the machine model lacks this for a source that is wider than the result");
    }
    Instruction instruction(call.name, Pipe::V);
    if (is_real(dst.type) && call.operation < Operation::bit_and) {
        compute_as<float>(instruction, call, dst, sources);
    } else {
        compute_as<int64_t>(instruction, call, dst, sources);
    }
}

// One repeat of an operand, as an operand whose blocks go on at the block stride for as long as the count lasts.
VectorOperand long_repeat(const VectorOperand& operand, uint32_t repeat) {
    const uint8_t* start = static_cast<const uint8_t*>(operand.address) + repeat * operand.repeat_stride * block_bytes;
    return {start, operand.type, operand.block_stride, operand.block_stride * repeat_bytes / block_bytes};
}

// For other operations a count in the mask replaces the repeats. For a copy it is the length of each repeat.
void copy_counted_repeats(const VectorCall& call, const VectorOperand& dst, const VectorOperand& src) {
    Instruction instruction(call.name, Pipe::V);
    for (uint32_t repeat = 0; repeat < call.repeats; ++repeat) {
        const VectorOperand source = long_repeat(src, repeat);
        compute_as<int64_t>(instruction, call, long_repeat(dst, repeat), {&source, nullptr, nullptr});
    }
}

}  // namespace

void compute(const VectorCall& call, const VectorOperand& dst, const VectorOperand& src) {
    if (call.operation == Operation::copy && registers().get(mask_counts_field)) {
        copy_counted_repeats(call, dst, src);
    } else {
        compute_from(call, dst, {&src, nullptr, nullptr});
    }
}

void compute(const VectorCall& call, const VectorOperand& dst, const VectorOperand& src0, const VectorOperand& src1) {
    compute_from(call, dst, {&src0, &src1, nullptr});
}

void compute(const VectorCall& call, const VectorOperand& dst, const VectorOperand& src, Scalar scalar) {
    compute_from(call, dst, {&src, nullptr, &scalar});
}

void compute(const VectorCall& call, const VectorOperand& dst, Scalar scalar) {
    compute_from(call, dst, {nullptr, nullptr, &scalar});
}

}  // namespace scons_ascend::machine
