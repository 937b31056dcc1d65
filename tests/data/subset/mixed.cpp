// The cube core's APIs, and cores that work together.
#include "support.h"

// c = a @ b, then once more on top when `twice`. No size has to be a multiple of 16.
template <class In, class Out>
void multiply(GM_ADDR a, GM_ADDR b, GM_ADDR c, uint16_t m, uint16_t n, uint16_t k, bool twice, QuantMode_t quant) {
    const uint8_t rows = (m + 15) / 16, columns = (n + 15) / 16, depth = (k + 15) / 16;
    LocalMemAllocator<Hardware::L1> l1;
    const auto a1 = l1.Alloc<In>(rows * depth * 256), b1 = l1.Alloc<In>(depth * columns * 256);
    const LocalTensor<In> a2(TPosition::A2, 0, rows * depth * 256), b2(TPosition::B2, 0, depth * columns * 256);
    const LocalTensor<float> sum(TPosition::CO1, 0, rows * columns * 256);
    DataCopy(a1, global<In>(a), Nd2NzParams(1, m, k, 0, k, rows * 16, 1, 0));
    DataCopy(b1, global<In>(b), Nd2NzParams(1, k, n, 0, n, depth * 16, 1, 0));
    for (uint8_t inner = 0; inner < depth; ++inner) {
        LoadData(a2[inner * 256], a1, LoadData2DParams(inner * rows, rows, 1, 0, depth - 1, false, 0));
        LoadData(b2[inner * columns * 256], b1, LoadData2DParams(inner, columns, depth, 0, 0, true, 0));
    }
    Mmad(sum, a2, b2, {m, n, k, 0, false, true});
    if (twice) Mmad(sum, a2, b2, {m, n, k, 0, false, false});
    Fixpipe(global<Out>(c), sum, FixpipeParamsV220(n, m, rows * 16, n, twice, quant, 0, 1, 0, 0, 0));
}

KERNEL products(uint32_t which, GM_ADDR a, GM_ADDR b, GM_ADDR c, uint32_t m, uint32_t n, uint32_t k) {
    if ASCEND_IS_NOT_AIV {
        if (which == 0) multiply<half, float>(a, b, c, m, n, k, false, NoQuant);
        if (which == 1) multiply<half, half>(a, b, c, m, n, k, true, F322F16);
        if (which == 2) multiply<bfloat16_t, bfloat16_t>(a, b, c, m, n, k, false, F322BF16);
    }
}

// Two matrices of 2 x 3, through L1 and straight back.
KERNEL nd_to_nz(GM_ADDR in, GM_ADDR out) {
    if ASCEND_IS_AIC {
        const LocalTensor<int32_t> l1(TPosition::A1, 0, 64);
        DataCopy(l1, global<int32_t>(out), 64);
        DataCopy(l1, global<int32_t>(in), Nd2NzParams(2, 2, 3, 10, 4, 1, 2, 32));
        DataCopy(global<int32_t>(out), l1, 64);
    }
}

// The row of `out` that belongs to this core: three for each block, the cube core's first.
static int64_t own_row() { return block_idx * 3 + (g_coreType == AIV ? 1 + GetSubBlockIdx() : 0); }

KERNEL identify(__gm__ int64_t* out) {
    const int64_t facts[] = {g_coreType, GetBlockIdx(), GetBlockNum(), GetSubBlockIdx(), GetTaskRation(), block_num};
    for (int index = 0; index < 6; ++index) out[own_row() * 6 + index] = facts[index];
}

// Every core runs vector code and cube code, unguarded.
KERNEL unguarded(GM_ADDR out) {
    const GlobalTensor<float> row = global<float>(out)[own_row() * 32];
    const LocalTensor<float> x = ub<float>(0), sum(TPosition::CO1, 0, 256);
    const LocalTensor<half> a(TPosition::A2, 0, 256), b(TPosition::B2, 0, 256);
    Duplicate(x, 5.0f, 8);
    DataCopy(row, x, 8);
    x.SetValue(0, 6);
    row[8].SetValue(0, x.GetValue(0));
    Mmad(sum, a, b, {16, 16, 16, 0, false, true});
    Fixpipe(row[16], sum, {16, 1, 16, 16, false});
}

// Each core checks in, meets others, and then counts how many have checked in.
KERNEL meet(uint32_t which, __gm__ int32_t* arrived, __gm__ int32_t* seen) {
    const bool is_vec = g_coreType == AIV;
    __gm__ int32_t& counter = arrived[which == 0 ? 0 : which == 3 ? block_idx : is_vec];
    if (!is_vec && (which == 1 || which == 3)) return;
    ++counter;
    if (which == 0) SyncAll<false>();
    if (which == 1) SyncAll();
    if (which == 2) CrossCoreSetFlag<0, PIPE_MTE3>(4);
    if (which == 3) CrossCoreSetFlag<1, PIPE_MTE3>(4);
    if (which >= 2) CrossCoreWaitFlag(4);
    seen[own_row()] = counter;
}

// The cube core doubles a number and each vector core adds one, for more rounds than a flag can count.
KERNEL ping_pong(__gm__ int64_t* values) {
    for (int round = 0; round < 20; ++round) {
        if ASCEND_IS_AIC {
            values[block_idx] *= 2;
            CrossCoreSetFlag<2, PIPE_FIX>(0);
            CrossCoreWaitFlag(1);
        } else {
            CrossCoreWaitFlag<2>(0);
            values[block_idx] += 1;
            CrossCoreSetFlag<2, PIPE_MTE3>(1);
        }
    }
}

KERNEL stall(uint32_t which, GM_ADDR memory) {
    GlobalTensor<int32_t> signal = global<int32_t>(memory);
    const bool is_vec = g_coreType == AIV;
    switch (which) {
        case 0: return CrossCoreWaitFlag(is_vec ? 2 : 3);
        case 1:
            if (is_vec) return CrossCoreWaitFlag(7);
            while (true) signal.SetValue(0, 1);
        case 2: return is_vec ? CrossCoreWaitFlag(7) : Trap();
        case 3:
            while (is_vec && !signal.GetValue(0)) {}
            return;
        case 4:
            for (int round = 0; !is_vec && round < 16; ++round) CrossCoreSetFlag<2, PIPE_FIX>(6);
            return;
        case 5:
            if (is_vec && GetSubBlockIdx() == 0) CrossCoreSetFlag<2, PIPE_MTE3>(8);
            if (!is_vec) CrossCoreWaitFlag(8);
            return;
    }
}

// The vector cores poll global memory until the last cube core has written to it.
KERNEL poll_memory(GM_ADDR memory) {
    GlobalTensor<int32_t> signal = global<int32_t>(memory);
    if ASCEND_IS_AIC {
        if (block_idx == block_num - 1) signal.SetValue(0, 9);
    } else {
        while (!signal.GetValue(0)) {}
        signal.SetValue(1 + GetBlockIdx(), signal.GetValue(0));
    }
}
