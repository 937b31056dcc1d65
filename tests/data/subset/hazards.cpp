// Each kernel has one hazard, which `mend` takes away. The comments "first" and "second" mark the lines to report.
// A launch has two blocks, and passes two arrays of 1024 floats. `x` is the same for all cores.
#include "support.h"

#define PLANTED GM_ADDR x, GM_ADDR y, bool mend

template <HardEvent event>
void order() {
    SetFlag<event>(EVENT_ID0);
    WaitFlag<event>(EVENT_ID0);
}

static GlobalTensor<float> own_part(GM_ADDR array) { return global<float>(array)[GetBlockIdx() * 256]; }

static LocalTensor<float> filled(uint32_t slot, float value = 1) {
    Duplicate(ub<float>(slot), value, 256);
    PipeBarrier<PIPE_ALL>();
    return ub<float>(slot);
}

KERNEL copy_then_compute(PLANTED) {
    DataCopy(ub<float>(0), own_part(x), 64);  // first
    if (mend) order<HardEvent::MTE2_V>();
    Abs(ub<float>(1), ub<float>(0)[8], 16);  // second
}

KERNEL compute_then_copy(PLANTED) {
    Duplicate(ub<float>(0), 1.0f, 64);  // first
    if (mend) order<HardEvent::V_MTE3>();
    DataCopy(own_part(y), ub<float>(0), 64);  // second
}

KERNEL reversed_flag(PLANTED) {
    DataCopy(ub<float>(0), own_part(x), 64);  // first
    if (mend) order<HardEvent::MTE2_V>();
    order<HardEvent::V_MTE2>();
    Abs(ub<float>(1), ub<float>(0), 64);  // second
}

KERNEL flag_set_too_soon(PLANTED) {
    if (!mend) SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    DataCopy(ub<float>(0), own_part(x), 64);  // first
    if (mend) SetFlag<HardEvent::MTE2_V>(EVENT_ID1);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
    Abs(ub<float>(1), ub<float>(0), 64);  // second
}

KERNEL buffer_reused(PLANTED) {
    for (int round = 0; round < 2; ++round) {
        DataCopy(ub<float>(0), own_part(x), 64);  // second
        order<HardEvent::MTE2_V>();
        Abs(ub<float>(1 + round), ub<float>(0), 64);  // first
        if (mend) order<HardEvent::V_MTE2>();
        PipeBarrier<PIPE_MTE2>();
    }
}

KERNEL order_passes_through_a_third_pipe(PLANTED) {
    DataCopy(ub<float>(0), own_part(x), 64);  // first
    if (mend) order<HardEvent::MTE2_V>();
    order<HardEvent::V_MTE3>();
    DataCopy(own_part(y), ub<float>(0), 64);  // second
}

KERNEL masks_split_a_block(PLANTED) {
    uint64_t even[2] = {0x55, 0};
    uint64_t others[2] = {mend ? 0xaau : 0xaeu, 0};
    Duplicate(ub<float>(0), 1.0f, even, 1, 1, 8);    // first
    Duplicate(ub<float>(0), 2.0f, others, 1, 1, 8);  // second
}

KERNEL no_enque(PLANTED) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    LocalTensor<float> in = queue.AllocTensor<float>();
    DataCopy(in, own_part(x), 64);  // first
    if (mend) {
        queue.EnQue(in);
        in = queue.DeQue<float>();
    }
    Abs(ub<float>(1), in, 64);  // second
    queue.FreeTensor(in);
}

template <TPosition position>
LocalTensor<float> hand_on(TPipe& pipe) {
    TQue<position, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    queue.EnQue(queue.template AllocTensor<float>());
    return queue.template DeQue<float>();
}

KERNEL wrong_queue_position(PLANTED) {
    TPipe pipe;
    Duplicate(ub<float>(0), 1.0f, 64);  // first
    const LocalTensor<float> out = mend ? hand_on<TPosition::VECOUT>(pipe) : hand_on<TPosition::VECIN>(pipe);
    DataCopy(own_part(y), out, 64);  // second
}

KERNEL copies_overlap(PLANTED) {
    DataCopy(ub<float>(0), own_part(x), 64);  // first
    if (mend) PipeBarrier<PIPE_MTE2>();
    DataCopy(ub<float>(0)[56], own_part(x), 64);  // second
}

KERNEL result_read_back(PLANTED) {
    DataCopy(own_part(y), filled(0), 64);  // first
    if (mend) order<HardEvent::MTE3_MTE2>();
    DataCopy(ub<float>(1), own_part(y), 8);  // second
}

KERNEL vector_after_vector(PLANTED) {
    Duplicate(ub<float>(0), 1.0f, 64);  // first
    if (mend) PipeBarrier<PIPE_V>();
    Abs(ub<float>(1), ub<float>(0), 64);  // second
}

KERNEL scalar_after_vector(PLANTED) {
    Duplicate(ub<float>(0), 1.0f, 64);  // first
    if (mend) order<HardEvent::V_S>();
    ub<float>(0).GetValue(3);  // second
}

KERNEL copy_after_scalar(PLANTED) {
    filled(0).SetValue(1, 2);  // first
    if (mend) order<HardEvent::S_MTE3>();
    DataCopy(own_part(y), ub<float>(0), 8);  // second
}

KERNEL cores_write_the_same(PLANTED) {
    const LocalTensor<float> own = filled(0, float(GetBlockIdx()));
    DataCopy(global<float>(y)[GetBlockIdx() * (mend ? 64 : 56)], own, 64);  // first, second
}

KERNEL cores_write_equal_values(PLANTED) {
    DataCopy(global<float>(y)[GetBlockIdx() * (mend ? 64 : 56)], filled(0), 64);  // first, second
}

KERNEL cores_add_to_the_same(PLANTED) {
    const LocalTensor<float> own = filled(0, float(1 + GetBlockIdx()));
    if (mend || GetBlockIdx() == 0) SetAtomicAdd<float>();
    DataCopy(global<float>(y), own, 64);  // first, second
    SetAtomicNone();
}

KERNEL no_sync_all(PLANTED) {
    if (GetBlockIdx() == 0) DataCopy(global<float>(y), filled(0), 64);  // first
    if (mend) SyncAll();
    if (GetBlockIdx() == 1) DataCopy(ub<float>(0), global<float>(y), 64);  // second
}

KERNEL signal_on_wrong_pipe(PLANTED) {
    if (GetBlockIdx() == 0) DataCopy(global<float>(y), filled(0), 64);  // first
    if (mend) CrossCoreSetFlag<0, PIPE_MTE3>(3);
    if (!mend) CrossCoreSetFlag<0, PIPE_V>(3);
    CrossCoreWaitFlag(3);
    if (GetBlockIdx() == 1) DataCopy(ub<float>(0), global<float>(y), 64);  // second
}

KERNEL shared_line(PLANTED) {
    global<float>(y).SetValue(GetBlockIdx() * (mend ? 16 : 15), 1);  // first, second
}

KERNEL stale_line(PLANTED) {
    GlobalTensor<float> shared = global<float>(y);
    if (GetBlockIdx() == 0) shared.SetValue(0, 1);  // first
    if (mend) DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(shared);
    SyncAll();
    if (GetBlockIdx() == 1) DataCopy(ub<float>(0), shared, 8);  // second
}

// Core 0 waits for a word that core 1 writes after its data.
KERNEL signal_through_memory(PLANTED) {
    GlobalTensor<float> data = global<float>(y), word = global<float>(y)[512];
    if (GetBlockIdx() == 1) {
        DataCopy(data, filled(0), 64);  // first
        if (mend) order<HardEvent::MTE3_S>();
        word.SetValue(0, 1);
        DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(word);
        return;
    }
    do {
        DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(word);
    } while (word.GetValue(0) == 0);
    DataCopy(ub<float>(0), data, 64);  // second
}

KERNEL signal_by_atomic_add(PLANTED) {
    GlobalTensor<float> data = global<float>(y), counter = global<float>(y)[512];
    if (GetBlockIdx() == 1) {
        const LocalTensor<float> ones = filled(0);
        if (mend) DataCopy(data, ones, 64);
        SetAtomicAdd<float>();
        DataCopy(counter, ones, 8);
        SetAtomicNone();
        if (!mend) DataCopy(data, ones, 64);  // first
        return;
    }
    do {
        DataCacheCleanAndInvalid<float, CacheLine::SINGLE_CACHE_LINE>(counter);
    } while (counter.GetValue(0) == 0);
    DataCopy(ub<float>(0), data, 64);  // second
}

KERNEL set_twice(PLANTED) {
    SetFlag<HardEvent::MTE2_V>(EVENT_ID2);  // first
    if (mend) WaitFlag<HardEvent::MTE2_V>(EVENT_ID2);
    SetFlag<HardEvent::MTE2_V>(EVENT_ID2);  // second
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID2);
    if (!mend) WaitFlag<HardEvent::MTE2_V>(EVENT_ID2);
}

KERNEL left_set(PLANTED) {
    SetFlag<HardEvent::V_MTE3>(EVENT_ID5);  // first
    if (mend) WaitFlag<HardEvent::V_MTE3>(EVENT_ID5);
}

KERNEL partial_overlap(PLANTED) {
    const LocalTensor<float> values = filled(0);
    Add(values, values, values[mend ? 64 : 8], 64);  // first
}

KERNEL repeat_feeds_the_next(PLANTED) {
    const LocalTensor<float> sum = filled(0), terms = filled(1);
    if (mend) Add(sum, terms, sum, 64, 3, {1, 1, 1, 0, 8, 0});
    if (!mend) Add(sum, sum, terms, 64, 3, {1, 1, 1, 0, 0, 8});  // first
}

KERNEL unwritten_result(PLANTED) {
    Duplicate(ub<float>(0), 1.0f, 60);
    PipeBarrier<PIPE_V>();
    Cast(ub<half>(1), ub<float>(0), RoundMode::CAST_NONE, 64);
    order<HardEvent::V_MTE3>();
    const DataCopyExtParams bytes = {1, mend ? 120u : 128u, 0, 0, 0};
    DataCopyPad(own_part(y).ReinterpretCast<half>(), ub<half>(1), bytes);  // first
}

KERNEL unwritten_scalar(PLANTED) {
    if (mend) *reinterpret_cast<__ubuf__ float*>(ub<float>(0).GetPhyAddr(2)) = 1;
    ub<float>(0).GetValue(2);  // first
}

KERNEL unwritten_padding(PLANTED) {
    DataCopyPad(ub<float>(0), own_part(x), {1, 24, 0, 0, 0}, {mend, 0, 2, 0.0f});
    order<HardEvent::MTE2_V>();
    ReduceSum(ub<float>(1), ub<float>(0), ub<float>(2), 8);  // first
}

KERNEL beyond_an_added_buffer(PLANTED) {
    scons_ascend::machine::add_buffer(scons_ascend::Memory::UB, 64, mend ? 256 : 128);
    vector_dup(reinterpret_cast<float*>(64), 1.0f, 1, 1, 1, 8, 8);  // first
}

KERNEL zero_block_stride(PLANTED) {
    Duplicate(ub<float>(0), 1.0f, 64, 1, mend ? 1 : 0, 8);  // first
}

KERNEL padding_of_64_bits(PLANTED) {
    const DataCopyPadExtParams<int64_t> padding = {true, 0, 1, mend ? 0 : 5};
    DataCopyPad(ub<int64_t>(0), global<int64_t>(x), DataCopyExtParams{1, 24, 0, 0, 0}, padding);  // first
}

KERNEL nine_queued_buffers(PLANTED) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> some, more;
    pipe.InitBuffer(some, 4, 32);
    pipe.InitBuffer(more, mend ? 4 : 5, 32);  // first
}

// The cube core's. `missing` is the step of the path that has no flag.
static void multiply(GM_ADDR x, GM_ADDR y, int missing) {
    const LocalTensor<half> l1(TPosition::A1, 0, 256), a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
    const LocalTensor<float> c(TPosition::CO1, 0, 256);
    DataCopy(l1, global<half>(x), 256);
    if (missing != 1) order<HardEvent::MTE2_MTE1>();
    LoadData(a, l1, {0, 1, 1, 0, 0, false, 0});
    LoadData(b, l1, {0, 1, 1, 0, 0, false, 0});
    if (missing != 2) order<HardEvent::MTE1_M>();
    Mmad(c, a, b, {16, 16, 16, 0, false, true});
    if (missing != 3) PipeBarrier<PIPE_M>();
    Mmad(c, a, b, {16, 16, 16, 0, false, false});
    if (missing != 4) order<HardEvent::M_FIX>();
    Fixpipe(own_part(y), c, {16, 16, 16, 16, false});
}

KERNEL cube_path(GM_ADDR x, GM_ADDR y, int32_t missing) { multiply(x, y, missing); }

KERNEL meet_all() { SyncAll(); }

// Runs a list of steps on blocks of UB. `a` and `b` are blocks or pipes, as the kind of step needs.
struct Step {
    enum Kind : int32_t { copy_in, compute, copy_out, set, wait, barrier } kind;
    int32_t a;
    int32_t b;
};

KERNEL run_steps(GM_ADDR x, GM_ADDR y, __gm__ const Step* steps, int32_t count) {
    const LocalTensor<float> blocks = filled(0);
    for (int32_t index = 0; index < count; ++index) {
        const Step step = steps[index];
        switch (step.kind) {
            case Step::copy_in: DataCopy(blocks[step.a * 8], global<float>(x), 8); break;
            case Step::compute: Abs(blocks[step.a * 8], blocks[step.b * 8], 8); break;
            case Step::copy_out: DataCopy(global<float>(y)[index * 8], blocks[step.a * 8], 8); break;
            case Step::set: set_flag(pipe_t(step.a), pipe_t(step.b), EVENT_ID0); break;
            case Step::wait: wait_flag(pipe_t(step.a), pipe_t(step.b), EVENT_ID0); break;
            case Step::barrier: pipe_barrier(pipe_t(step.a)); break;
        }
    }
}
