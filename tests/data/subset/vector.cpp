// Correct uses of the vector core's APIs. `which` picks one of the cases that the tests list in the same order.
#include "support.h"

template <class T>
void elementwise(uint32_t which, GM_ADDR first, GM_ADDR second, GM_ADDR out) {
    const LocalTensor<T> x = load<T>(0, first, 320), y = load<T>(1, second, 320), z = load<T>(2, out, 320);
    const int32_t count = 301;
    switch (which) {
        case 0: Add(z, x, y, count); break;
        case 1: Sub(z, x, y, count); break;
        case 2: Mul(z, x, y, count); break;
        case 3: Max(z, x, y, count); break;
        case 4: Min(z, x, y, count); break;
        case 5: Adds(z, x, T(3), count); break;
        case 6: Muls(z, x, T(3), count); break;
        case 7: Maxs(z, x, T(3), count); break;
        case 8: Mins(z, x, T(3), count); break;
        case 9: Duplicate(z, T(3), count); break;
        case 10: Relu(z, x, count); break;
    }
    if constexpr (!std::is_integral_v<T>) {
        switch (which) {
            case 11: Div(z, x, y, count); break;
            case 12: LeakyRelu(z, x, T(0.25), count); break;
            case 13: Abs(z, x, count); break;
            case 14: Exp(z, x, count); break;
            case 15: Ln(z, y, count); break;
            case 16: Sqrt(z, y, count); break;
            case 17: Rsqrt(z, y, count); break;
            case 18: Reciprocal(z, y, count); break;
        }
    }
    DataCopy(global<T>(out), z, 320);
}

KERNEL elementwise_float16(uint32_t which, GM_ADDR x, GM_ADDR y, GM_ADDR z) { elementwise<half>(which, x, y, z); }
KERNEL elementwise_float32(uint32_t which, GM_ADDR x, GM_ADDR y, GM_ADDR z) { elementwise<float>(which, x, y, z); }
KERNEL elementwise_int32(uint32_t which, GM_ADDR x, GM_ADDR y, GM_ADDR z) { elementwise<int32_t>(which, x, y, z); }

KERNEL strided(uint32_t which, GM_ADDR in, GM_ADDR out) {
    const LocalTensor<float> x = load<float>(0, in, 512), z = load<float>(1, out, 512);
    uint64_t even[2] = {0x5555555555555555, 0};
    switch (which) {
        case 0: Sub(z, x, x[8], 20, 3, {2, 1, 3, 16, 8, 0}); break;
        case 1: Muls(z, x, 2.0f, even, 2, {1, 2, 9, 1}); break;
        case 2: Abs(z, x, 64, 2, {1, 0, 8, 1}); break;
        case 3: Duplicate(z, 7.0f, 12, 2, 3, 10); break;
        case 4: BlockReduceSum(z, x, 3, 20, 2, 1, 8); break;
        case 5: PairReduceSum(z, x, 2, 64, 1, 2, 16); break;
        case 6: ReduceSum(z[3], x, ub<float>(2), 301); break;
        case 7:
            Cast(ub<half>(2), x, RoundMode::CAST_RINT, 64, 2, {1, 1, 4, 16});
            Cast(z, ub<half>(2), RoundMode::CAST_NONE, 64, 2, {1, 1, 8, 4});
    }
    DataCopy(global<float>(out), z, 512);
}

template <class To, class From>
void cast(uint32_t mode, GM_ADDR in, GM_ADDR out, uint32_t count) {
    for (uint32_t done = 0; done < count; done += 4096) {
        Cast(ub<To>(1), load<From>(0, in + done * sizeof(From), 4096), static_cast<RoundMode>(mode), 4096);
        DataCopy(global<To>(out)[done], ub<To>(1), 4096);
    }
}

KERNEL casts(uint32_t which, uint32_t mode, GM_ADDR in, GM_ADDR out, uint32_t count) {
    switch (which) {
        case 0: return cast<float, half>(mode, in, out, count);
        case 1: return cast<float, bfloat16_t>(mode, in, out, count);
        case 2: return cast<half, float>(mode, in, out, count);
        case 3: return cast<bfloat16_t, float>(mode, in, out, count);
        case 4: return cast<int32_t, float>(mode, in, out, count);
        case 5: return cast<float, float>(mode, in, out, count);
        case 6: return cast<int8_t, half>(mode, in, out, count);
        case 7: return cast<float, int32_t>(mode, in, out, count);
    }
}

KERNEL copies(uint32_t which, GM_ADDR in, GM_ADDR out) {
    const GlobalTensor<int32_t> source = global<int32_t>(in), target = global<int32_t>(out);
    const LocalTensor<int32_t> x = load<int32_t>(0, in, 64), z = load<int32_t>(1, out, 64);
    switch (which) {
        case 0: DataCopy(z, source, {2, 1, 2, 1}); break;
        case 1: DataCopy(z, x, {2, 1, 2, 1}); break;
        case 2: return DataCopy(target, x, {2, 1, 2, 1});
        case 3: DataCopy(z[8], x[16], 8); break;
        case 4: DataCopyPad(z, source[1], DataCopyExtParams{2, 12, 4, 1, 0}, {true, 2, 1, 99}); break;
        case 5: DataCopyPad(z, source[1], {2, 12, 4, 1}, {true, 2, 1, 99}); break;
        case 6: DataCopyPad(z, source[5], {1, 12, 0, 0}, {}); break;
        case 7: return DataCopyPad(target[1], x, DataCopyExtParams{2, 12, 1, 4, 0});
        case 8: return DataCopyPad(target[1], x, {2, 12, 1, 4});
    }
    DataCopy(target, z, 64);
}

KERNEL tensors(GM_ADDR out) {
    GlobalTensor<int64_t> report;
    report.SetGlobalBuffer(reinterpret_cast<__gm__ int64_t*>(out), 32);
    uint32_t next = 0;
    const auto note = [&](int64_t value) { report.SetValue(next++, value); };
    LocalMemAllocator<> allocator;
    LocalTensor<float> x = allocator.Alloc<float, 16>();
    LocalTensor<half> y = allocator.Alloc<TPosition::VECIN, half>(32);
    note(report.GetSize());
    note(allocator.GetCurAddr());
    note(y.GetPhyAddr() - x.GetPhyAddr(2));
    note(x[8].GetSize());
    note(x.ReinterpretCast<int32_t>().GetValue(0));
    x(1) = 1.0f;
    note(x.ReinterpretCast<int32_t>().GetValue(1));
    y.SetValue(3, 2.5);
    y(3) *= 4;
    note(y.GetValue(3));
    y.SetSize(4);
    note(y.GetSize());
    note(y.GetPosition() == static_cast<int32_t>(TPosition::VECIN));
    note(report.ReinterpretCast<int32_t>()[2](0));
    note(report[2].GetPhyAddr() - report.GetPhyAddr(0));
    SetSysWorkspaceForce(out);
    note(GetSysWorkSpacePtr() == out);
    note(GetUserWorkspace(out) - out);
}

KERNEL queues(GM_ADDR out) {
    uint32_t next = 0;
    const auto note = [&](int64_t value) { global<int64_t>(out).SetValue(next++, value); };
    TPipe pipe;
    TQue<QuePosition::VECIN, 2> queue;
    TBuf<> scratch;
    pipe.InitBuffer(queue, 2, 40);
    pipe.InitBuffer(scratch, 128);
    for (int32_t value = 11; value <= 22; value += 11) {
        LocalTensor<int32_t> tensor = queue.AllocTensor<int32_t>();
        tensor.SetValue(0, value);
        queue.EnQue(tensor);
    }
    note(queue.GetTensorCountInQue());
    note(queue.VacantInQue() || queue.HasIdleBuffer());
    while (queue.HasTensorInQue()) {
        LocalTensor<int32_t> tensor = queue.DeQue<int32_t>();
        note(tensor.GetValue(0));
        note(tensor.GetSize());
        queue.FreeTensor(tensor);
    }
    scratch.Get<int32_t>().SetValue(8, 33);
    note(scratch.GetWithOffset<int32_t>(8, 32).GetValue(0));
    note(scratch.Get<half>(5).GetSize());
    const TEventID taken = GetTPipePtr()->AllocEventID<HardEvent::V_S>();
    note(pipe.FetchEventID(HardEvent::V_S));
    SetFlag<HardEvent::V_S>(taken);
    WaitFlag<HardEvent::V_S>(taken);
    pipe.ReleaseEventID<HardEvent::V_S>(taken);
    note(pipe.FetchEventID<HardEvent::V_S>());
    pipe.Reset();
    pipe.InitBuffer(scratch, 192 * 1024);
    note(scratch.Get<uint8_t>().GetSize());
}

struct Tiling {
    uint16_t rows;
    int64_t offset;
};

KERNEL arguments(int8_t tiny, half small, bool flag, Tiling tiling, float real, __gm__ double* out) {
    const double values[] = {double(tiny), small, double(flag), double(tiling.rows), double(tiling.offset), real};
    for (double value : values) *out++ = value;
}

KERNEL prints() {
    InitDump(false, nullptr, 0);
    printf("block %d: %u %x %5.2f %f %s 100%%\n", GetBlockIdx(), uint64_t(1) << 40, int16_t(-1), half(1.5), 0.25f,
           "ok");
    PRINTF("%lld\n", int8_t(-3));
}

KERNEL more_operations(uint32_t which, GM_ADDR first, GM_ADDR second, GM_ADDR out) {
    const LocalTensor<float> x = load<float>(0, first, 128), y = load<float>(1, second, 128);
    LocalTensor<float> z = load<float>(2, out, 128);
    const LocalTensor<uint16_t> a = ub<uint16_t>(0), b = ub<uint16_t>(1), c = ub<uint16_t>(2);
    z.SetSize(128);
    switch (which) {
        case 0: Axpy(z, x, 3.0f, 128); break;
        case 1: AddRelu(z, x, y, 128); break;
        case 2: SubRelu(z, x, y, 128); break;
        case 3: MulAddDst(z, x, y, 128); break;
        case 4: FusedMulAdd(z, x, y, 128); break;
        case 5: z = x + y; break;
        case 6: z = x - y; break;
        case 7: z = x * y; break;
        case 8: z = x / y; break;
        case 9: And(c, a, b, 256); break;
        case 10: Or(c, a, b, 256); break;
        case 11: Not(c, a, 256); break;
        case 12: ShiftLeft(c, a, uint16_t(2), 256); break;
        case 13: ShiftRight(c, a, uint16_t(2), 256); break;
        case 14: BlockReduceMax(z, x, 2, 64, 1, 1, 8); break;
        case 15: BlockReduceMin(z, x, 2, 64, 1, 1, 8); break;
        case 16: WholeReduceSum(z, x, 64, 2, 1, 1, 8); break;
        case 17: WholeReduceMax(z, x, 64, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE); break;
        case 18: WholeReduceMin(z, x, 64, 2, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE); break;
        case 19:
            SetMaskCount();
            SetVectorMask<float, MaskMode::COUNTER>(70);
            Add<float, false>(z, x, y, MASK_PLACEHOLDER, 1, {});
            break;
        case 20:
            SetVectorMask<float>(5);
            Add<float, false>(z, x, y, MASK_PLACEHOLDER, 1, {});
            break;
        case 21: SetAtomicAdd<float>(); break;
        case 22: ReduceSum(z, x, y, 0); break;
        case 23:
            z.SetValue(0, min(3, 2u) + max(1.5f, 1));
            z.SetValue(1, uint32_t(y.GetPhyAddr(2)));
            break;
    }
    DataCopy(global<float>(out), z, 128);
}

KERNEL sum(GM_ADDR values) {
    ReduceSum(ub<float>(0), load<float>(0, values, 256), ub<float>(1), 256);
    DataCopy(global<float>(values), ub<float>(0), 8);
}

KERNEL dumps(GM_ADDR values) {
    DumpTensor(load<int32_t>(0, values, 8), 7, 3);
    DumpTensor(global<half>(values)[1], 8, 1);
}
