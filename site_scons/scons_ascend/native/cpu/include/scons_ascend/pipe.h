// TPipe, and the queues and scratch buffers that it gives memory to.
#pragma once

#include "sync.h"
#include "tensor.h"

namespace scons_ascend {

constexpr uint32_t buffer_limit = 64;
// A queued buffer takes an event ID, and all queues of a position share the IDs of one pair of pipes.
constexpr uint32_t position_limit = machine::event_count;
constexpr uint32_t position_count = static_cast<uint32_t>(TPosition::VECCALC) + 1;

// A queue may outlive its TPipe, so the buffers belong to the core.
inline thread_local Buffer core_buffers[buffer_limit];
inline thread_local void* live_pipe = nullptr;

// The pipe that fills the buffers of a queue, and the one that uses them.
constexpr PipePair queue_pipes(TPosition position) {
    switch (position) {
        case TPosition::VECIN: return {PIPE_MTE2, PIPE_V};
        case TPosition::VECOUT: return {PIPE_V, PIPE_MTE3};
        case TPosition::A1:
        case TPosition::B1:
        case TPosition::C1: return {PIPE_MTE2, PIPE_MTE1};
        case TPosition::A2:
        case TPosition::B2: return {PIPE_MTE1, PIPE_M};
        case TPosition::CO1: return {PIPE_M, PIPE_FIX};
        default: return {PIPE_MTE2, PIPE_MTE3};
    }
}

// The untyped part of a TQue. EnQue and DeQue put the filling before the use, and FreeTensor and AllocTensor put the
// use before the next filling.
struct Queue {
    PipePair pipes = {};
    Buffer* buffers = nullptr;
    uint32_t count = 0, cursor = 0;
    Buffer* waiting[buffer_limit] = {};  // A ring, oldest at `head`.
    uint32_t head = 0, length = 0;

    void check_ready(const char* api) const {
        if (!buffers) fail(api, "the queue has no memory; InitBuffer was not called");
    }

    Buffer* find_idle() const {
        for (uint32_t step = 0; step < count; ++step) {
            Buffer* buffer = &buffers[(cursor + step) % count];
            if (buffer->state == Buffer::idle) return buffer;
        }
        return nullptr;
    }

    SCONS_ASCEND_OUTLINE Buffer* allocate() {
        check_ready("AllocTensor");
        Buffer* buffer = find_idle();
        if (!buffer) fail("AllocTensor", "the queue has no free buffer (%u in use); a FreeTensor is missing", count);
        cursor = uint32_t(buffer - buffers) + 1;
        buffer->state = Buffer::held;
        take_over(pipes.from, buffer->handed);
        return buffer;
    }

    void check_held(const char* api, const Buffer* buffer) const {
        check_ready(api);
        if (!buffer || buffer < buffers || buffer >= buffers + count) fail(api, "the tensor is not from this queue");
        if (buffer->state == Buffer::idle) fail(api, "the tensor was already freed");
        if (buffer->state == Buffer::queued) fail(api, "the tensor is still in the queue; a DeQue is missing");
    }

    SCONS_ASCEND_OUTLINE void release(Buffer* buffer) {
        check_held("FreeTensor", buffer);
        buffer->state = Buffer::idle;
        buffer->handed = machine::hand_over(pipes.to);
    }

    SCONS_ASCEND_OUTLINE void push(Buffer* buffer, uint32_t depth) {
        check_held("EnQue", buffer);
        if (length == depth) fail("EnQue", "the queue is full; its depth is %u", depth);
        buffer->state = Buffer::queued;
        buffer->handed = machine::hand_over(pipes.from);
        waiting[(head + length++) % buffer_limit] = buffer;
    }

    SCONS_ASCEND_OUTLINE Buffer* pop() {
        check_ready("DeQue");
        if (!length) fail("DeQue", "the queue is empty; an EnQue is missing");
        Buffer* buffer = waiting[head];
        head = (head + 1) % buffer_limit;
        --length;
        buffer->state = Buffer::held;
        take_over(pipes.to, buffer->handed);
        return buffer;
    }
};

}  // namespace scons_ascend

namespace AscendC {

template <TPosition pos, int32_t depth, auto mask = 0>
class TQue {
    static_assert(depth > 0, "TQue: depth 0 is outside the CPU subset");
    static_assert(mask == 0, "TQue: a mask is outside the CPU subset");

public:
    template <typename T>
    LocalTensor<T> AllocTensor() {
        return tensor<T>(queue_.allocate());
    }
    template <typename T>
    void FreeTensor(LocalTensor<T>& tensor) {
        queue_.release(tensor.span_.buffer);
    }
    template <typename T>
    bool EnQue(const LocalTensor<T>& tensor) {
        queue_.push(tensor.span_.buffer, depth);
        return true;
    }
    template <typename T>
    LocalTensor<T> DeQue() {
        return tensor<T>(queue_.pop());
    }

    bool VacantInQue() { return queue_.length < uint32_t(depth); }
    bool HasTensorInQue() { return queue_.length > 0; }
    int32_t GetTensorCountInQue() { return int32_t(queue_.length); }
    bool HasIdleBuffer() { return queue_.find_idle() != nullptr; }

private:
    friend class TPipe;
    scons_ascend::Queue queue_;

    template <typename T>
    static LocalTensor<T> tensor(scons_ascend::Buffer* buffer) {
        return LocalTensor<T>({pos, buffer->address, buffer->size, 0, buffer}, buffer->size);
    }
};

template <TPosition pos = TPosition::LCM>
class TBuf {
public:
    template <typename T>
    LocalTensor<T> Get() {
        return tensor<T>("Get", buffer_ ? buffer_->size : 0, 0);
    }
    template <typename T>
    LocalTensor<T> Get(uint32_t len) {
        return tensor<T>("Get", len * sizeof(T), 0);
    }
    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
        return tensor<T>("GetWithOffset", size * sizeof(T), bufOffset);
    }

private:
    friend class TPipe;
    const scons_ascend::Buffer* buffer_ = nullptr;

    template <typename T>
    LocalTensor<T> tensor(const char* api, uint64_t bytes, uint32_t offset) const {
        if (!buffer_) scons_ascend::fail(api, "the TBuf has no memory; InitBuffer was not called");
        const scons_ascend::LocalSpan span = {pos, buffer_->address, buffer_->size, offset};
        span.check_holds(api, "the tensor", bytes);
        if (offset % scons_ascend::block_bytes) scons_ascend::fail(api, "bufOffset is %u, not a multiple of 32", offset);
        return LocalTensor<T>(span, bytes);
    }
};

class TPipe {
public:
    TPipe() {
        if (scons_ascend::live_pipe) scons_ascend::fail("TPipe", "another TPipe is alive; a core has one at a time");
        scons_ascend::live_pipe = this;
    }
    TPipe(const TPipe&) = delete;
    TPipe& operator=(const TPipe&) = delete;
    ~TPipe() { Destroy(); }

    template <TPosition pos, int32_t depth, auto mask>
    bool InitBuffer(TQue<pos, depth, mask>& que, uint8_t num, uint32_t len) {
        que.queue_ = {scons_ascend::queue_pipes(pos), reserve(pos, num, len), num};
        count_queued(pos, num);
        return true;
    }
    template <TPosition pos>
    bool InitBuffer(TBuf<pos>& buf, uint32_t len) {
        buf.buffer_ = reserve(pos, 1, len);
        return true;
    }

    // It waits for the last uses of the buffers that were freed.
    void Reset() {
        for (uint32_t index = 0; index < used_.buffers; ++index) {
            const scons_ascend::Buffer& buffer = scons_ascend::core_buffers[index];
            if (buffer.state == buffer.idle) take_over(used_.filling_pipes[index], buffer.handed);
        }
        used_ = {};
    }

    void Destroy() {
        if (scons_ascend::live_pipe != this) return;
        scons_ascend::live_pipe = nullptr;
        pipe_barrier(PIPE_ALL);
    }

    TEventID FetchEventID(HardEvent evt) {
        const uint32_t id = __builtin_ctz(~uint32_t(used_.events[static_cast<int>(evt)]));
        if (id >= scons_ascend::machine::event_count) {
            scons_ascend::fail("TPipe", "all %u event IDs are taken; a ReleaseEventID is missing", id);
        }
        return TEventID(id);
    }
    template <HardEvent evt>
    TEventID FetchEventID() {
        return FetchEventID(evt);
    }
    template <HardEvent evt>
    TEventID AllocEventID() {
        const TEventID id = FetchEventID(evt);
        used_.events[static_cast<int>(evt)] |= uint8_t(1 << id);
        return id;
    }
    template <HardEvent evt>
    void ReleaseEventID(TEventID id) {
        scons_ascend::check_range("ReleaseEventID", "the event ID", id, 0, scons_ascend::machine::event_count - 1);
        used_.events[static_cast<int>(evt)] &= uint8_t(~(1 << id));
    }

private:
    struct Usage {
        uint32_t bytes[scons_ascend::machine::memory_count];
        uint32_t buffers;
        pipe_t filling_pipes[scons_ascend::buffer_limit];
        uint32_t queued[scons_ascend::position_count];
        uint8_t events[scons_ascend::event_kinds];  // A bit for each ID.
    } used_ = {};

    SCONS_ASCEND_OUTLINE scons_ascend::Buffer* reserve(TPosition position, uint32_t count, uint32_t len) {
        using namespace scons_ascend;
        const uint64_t size = round_up(len, block_bytes);
        uint32_t& top = used_.bytes[static_cast<int>(memory_at(position))];
        check_range("InitBuffer", "num", count, 1, buffer_limit);
        if (used_.buffers + count > buffer_limit) fail("InitBuffer", "a TPipe has at most %u buffers", buffer_limit);
        check_fits("InitBuffer", memory_at(position), top, count * size);
        Buffer* first = core_buffers + used_.buffers;
        for (uint32_t index = 0; index < count; ++index) {
            first[index] = {top, uint32_t(size), Buffer::idle, {}};
            used_.filling_pipes[used_.buffers++] = queue_pipes(position).from;
            top += uint32_t(size);
        }
        return first;
    }

    void count_queued(TPosition position, uint32_t count) {
        uint32_t& queued = used_.queued[static_cast<int>(position)];
        queued += count;
        if (queued <= scons_ascend::position_limit) return;
        scons_ascend::undefined_use("InitBuffer", "the queues of this position now have %u buffers; it can have %u",
                                    queued, scons_ascend::position_limit);
    }
};

}  // namespace AscendC

inline AscendC::TPipe* GetTPipePtr() {
    if (!scons_ascend::live_pipe) scons_ascend::fail("GetTPipePtr", "no TPipe is alive");
    return static_cast<AscendC::TPipe*>(scons_ascend::live_pipe);
}
