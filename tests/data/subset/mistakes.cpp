// Each case is one mistake. The comment above it says on which core it fails, and with what message.
// The message names the line of the case, unless the comment gives another.
// The launch has one block of three cores, and passes two arrays of 256 bytes that lie end to end.
#include "support.h"

void on_vector_core(uint32_t which, GM_ADDR first, GM_ADDR second) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue, other, unready;
    TBuf<> scratch, bare;
    pipe.InitBuffer(queue, 2, 64);
    pipe.InitBuffer(other, 1, 64);
    pipe.InitBuffer(scratch, 1024);
    LocalTensor<float> x = queue.AllocTensor<float>(), big = scratch.Get<float>();
    GlobalTensor<float> open = global<float>(first), sized;
    sized.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(second), 16);
    struct Guard {
        LocalTensor<float>& tensor;
        ~Guard() { tensor.SetValue(99, 0); }
    };

    switch (which) {
        // vec: DataCopy: dst needs bytes 0 to 96 of its UB allocation, which has 64
        case 0: return DataCopy(x, open, 24);
        // vec: DataCopy: src needs bytes 32 to 96 of global memory, but SetGlobalBuffer gave it 64
        case 1: return DataCopy(x, sized[8], 16);
        // vec: DataCopy: dst needs bytes 224 to 288 of the launch's array 0, which has 256
        case 2: return DataCopy(open[56], x, 16);
        // vec: SetValue: the tensor needs bytes 256 to 260 of the launch's array 0, which has 256
        case 3: return open.SetValue(64, 0);
        // vec: GetValue: the tensor needs bytes -4 to 0 of the launch's array 1, which has 256
        case 4: return void(global<float>(second).GetValue(-1));
        // vec: DataCopy: src needs 32 bytes of global memory outside every array of the launch
        case 5: return DataCopy(x, global<float>(reinterpret_cast<GM_ADDR>(4096)), 8);
        // vec: DataCopy: src has no memory; SetGlobalBuffer was not called, or got a null pointer
        case 6: return DataCopy(x, GlobalTensor<float>(), 8);
        // vec: DataCopy: 9 elements are 36 bytes, not a multiple of 32; the device would drop the rest
        case 7: return DataCopy(x, open, 9);
        // vec: DataCopy: dst needs bytes 0 to 96 of its UB allocation, which has 64
        case 8: return DataCopy(x, open, {2, 1, 0, 1});
        // vec: DataCopy: a local copy other than UB to UB is outside the CPU subset
        case 9: return DataCopy(LocalTensor<float>(TPosition::A1, 0, 8), x, 8);
        // vec: DataCopy: a copy to L1 on a vector core is outside the CPU subset; put it under `if ASCEND_IS_AIC`
        case 10: return DataCopy(LocalTensor<float>(TPosition::A1, 0, 8), open, 8);
        // vec: DataCopy: Nd2NzParams with dst not in L1 is outside the CPU subset
        case 11: return DataCopy(x, open, Nd2NzParams(1, 1, 8, 0, 8, 1, 1, 0));
        // vec: DataCopyPad: dst needs bytes 0 to 96 of its UB allocation, which has 64
        case 12: return DataCopyPad(x, open, {1, 64, 0, 0}, {true, 1, 0, 0});
        // vec: DataCopyPad: leftPadding is 9; it must be from 0 to 8
        case 13: return DataCopyPad(big, open, {1, 4, 0, 0}, {true, 9, 0, 0});
        // vec: DataCopyPad: blockLen is 6 bytes, not a multiple of the element's 4
        case 14: return DataCopyPad(open, x, {1, 6, 0, 0});
        // vec: Add: src1 is at UB address 196, which is not a multiple of 32
        case 15: return Add(x, x, big[1], 8);
        // vec: Add: src0 needs bytes 0 to 68 of its UB allocation, which has 64
        case 16: return Add(big, x, big, 17);
        // vec: Add: src0 needs bytes 0 to 1028 of its UB allocation, which has 1024
        case 17: return Add(big, big, big, 1, 5, {});
        // vec: Add: mask is 65; it must be from 0 to 64
        case 18: return Add(big, big, big, 65, 1, {});
        // vec: Add: count is -1; it must be from 0 to 2147483647
        case 19: return Add(x, x, x, -1);
        // vec: Add: dst has no memory; it was never allocated
        case 20: return Add(LocalTensor<float>(), x, x, 8);
        // vec: Add: dst is in L1; it must be in UB
        case 21: return Add(LocalTensor<float>(TPosition::A1, 0, 8), x, x, 8);
        // vec: Cast: the device has no CAST_RINT for this pair of element types
        case 22: return Cast(big, x.ReinterpretCast<half>(), RoundMode::CAST_RINT, 8);
        // vec: BlockReduceSum: dst needs bytes 0 to 96 of its UB allocation, which has 64
        case 23: return BlockReduceSum(x, big, 3, 64, 1, 1, 8);
        // vec: ReduceSum: src needs bytes 0 to 68 of its UB allocation, which has 64
        case 24: return ReduceSum(big, x, big, 17);
        // vec, line 18: SetValue: the tensor needs bytes 396 to 400 of its UB allocation, which has 64
        case 25: return void(Guard{x});
        // vec: LocalTensor: 64 bytes at address 196576 do not fit in UB, which has 196608
        case 26: return void(LocalTensor<float>(TPosition::VECIN, 196576, 16));
        // vec: LocalTensor: address 8 is not a multiple of 32
        case 27: return void(LocalTensor<float>(TPosition::VECIN, 8, 16));
        // vec: InitBuffer: 196608 bytes at address 1216 do not fit in UB, which has 196608
        case 28: return void(pipe.InitBuffer(unready, 2, 96 * 1024));
        // vec: InitBuffer: a TPipe has at most 64 buffers
        case 29: return void(pipe.InitBuffer(unready, 61, 32));
        // vec: TPipe: another TPipe is alive; a core has one at a time
        case 30: return void(TPipe());
        // vec: AllocTensor: the queue has no memory; InitBuffer was not called
        case 31: return void(unready.AllocTensor<float>());
        // vec: AllocTensor: the queue has no free buffer (2 in use); a FreeTensor is missing
        case 32: return queue.AllocTensor<float>(), void(queue.AllocTensor<float>());
        // vec: EnQue: the queue is full; its depth is 1
        case 33: return queue.EnQue(x), void(queue.EnQue(queue.AllocTensor<float>()));
        // vec: EnQue: the tensor is not from this queue
        case 34: return void(other.EnQue(x));
        // vec: DeQue: the queue is empty; an EnQue is missing
        case 35: return void(queue.DeQue<float>());
        // vec: FreeTensor: the tensor was already freed
        case 36: return queue.FreeTensor(x), queue.FreeTensor(x);
        // vec: FreeTensor: the tensor is still in the queue; a DeQue is missing
        case 37: return queue.EnQue(x), queue.FreeTensor(x);
        // vec: Add: src0 is used after FreeTensor
        case 38: return queue.FreeTensor(x), Add(big, x, x, 8);
        // vec: Get: the TBuf has no memory; InitBuffer was not called
        case 39: return void(bare.Get<float>());
        // vec: Get: the tensor needs bytes 0 to 1028 of its UB allocation, which has 1024
        case 40: return void(scratch.Get<float>(257));
        // vec: WaitFlag: event 1 has no SetFlag of the same HardEvent before it
        case 41: return SetFlag<HardEvent::V_MTE3>(EVENT_ID1), WaitFlag<HardEvent::MTE2_V>(EVENT_ID1);
        // vec: SetFlag: the event ID is 8; it must be from 0 to 7
        case 42: return SetFlag<HardEvent::MTE2_V>(8);
        // vec: CrossCoreWaitFlag: timed out on flag 5: no core is left to set it (2 waiting, 1 ended)
        case 43: return CrossCoreWaitFlag(5);
        // vec: CrossCoreSetFlag: the flag is 16; it must be from 0 to 15
        case 44: return CrossCoreSetFlag<2, PIPE_MTE3>(16);
        // vec: SyncAll: timed out on flag 13: no core is left to set it (2 waiting, 1 ended)
        case 45: return SyncAll<false>();
        // vec: printf: %f does not suit its argument, or is outside the CPU subset
        case 46: return printf("%f", 1);
        // vec: printf: %d has no argument
        case 47: return PRINTF("%d");
        // vec: GetUserWorkspace: the workspace is null
        case 48: return void(GetUserWorkspace(nullptr));
        // vec: Trap: the kernel stopped itself
        case 49: return Trap();
    }
}

void on_cube_core(uint32_t which, GM_ADDR first) {
    const LocalTensor<half> l1(TPosition::A1, 0, 256), a(TPosition::A2, 0, 512), b(TPosition::B2, 0, 256);
    const LocalTensor<float> c(TPosition::CO1, 0, 256);
    const GlobalTensor<half> open = global<half>(first);

    switch (which) {
        // cube: Alloc: 65538 bytes at address 0 do not fit in L0A, which has 65536
        case 50: return void(LocalMemAllocator<Hardware::L0A>().Alloc<half>(32769));
        // cube: DataCopy: dst needs bytes 512 to 544 of its L1 allocation, which has 512
        case 51: return DataCopy(l1, open, Nd2NzParams(1, 1, 32, 0, 32, 16, 1, 0));
        // cube: DataCopy: src needs bytes 0 to 512 of the launch's array 0, which has 256
        case 52: return DataCopy(l1, open, Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0));
        // cube: DataCopy: dst in L0A is outside the CPU subset
        case 53: return DataCopy(a, open, 16);
        // cube: LoadData: src needs bytes 512 to 1024 of its L1 allocation, which has 512
        case 54: return LoadData(a, l1, {0, 2, 1, 0, 0, false, 0});
        // cube: LoadData: dst is at L0A address 32, which is not a multiple of 512
        case 55: return LoadData(a[16], l1, {0, 1, 1, 0, 0, false, 0});
        // cube: LoadData: dst is in L1; it must be in L0A or L0B
        case 56: return LoadData(l1, l1, {0, 1, 1, 0, 0, false, 0});
        // cube: LoadData: an addrMode other than 0 is outside the CPU subset
        case 57: return LoadData(a, l1, {0, 1, 1, 0, 0, false, 1});
        // cube: Mmad: fm is in L0B; it must be in L0A
        case 58: return Mmad(c, b, a, {16, 16, 16, 0, false, true});
        // cube: Mmad: filter needs bytes 0 to 1024 of its L0B allocation, which has 512
        case 59: return Mmad(c, a, b, {16, 16, 17, 0, false, true});
        // cube: Mmad: cmatrixSource is outside the CPU subset
        case 61: return Mmad(c, a, b, {16, 16, 16, 0, true, false});
        // cube: Fixpipe: quantPre must be F322F16 for the type of dst
        case 62: return Fixpipe(open, c, {16, 1, 16, 16, false});
        // cube: Fixpipe: dst needs bytes 0 to 512 of the launch's array 0, which has 256
        case 63: return Fixpipe(open, c, {16, 16, 16, 16, false, F322F16, 0, 1, 0, 0, 0});
        // cube: Fixpipe: an ndNum above 1 is outside the CPU subset
        case 64: return Fixpipe(open, c, {16, 1, 16, 16, false, F322F16, 0, 2, 0, 0, 0});
        // cube: CrossCoreSetFlag: flag 3 has mode 1, which is for vector cores
        case 65: return CrossCoreSetFlag<1, PIPE_FIX>(3);
        // cube: GetTPipePtr: no TPipe is alive
        case 66: return void(GetTPipePtr());
    }
}

KERNEL mistake(uint32_t which, GM_ADDR first, GM_ADDR second) {
    if ASCEND_IS_AIV {
        on_vector_core(which, first, second);
    } else {
        on_cube_core(which, first);
    }
}
