// A kernel that includes nothing, with names that the C library also has.
extern "C" __global__ __aicore__ void div(__gm__ half* index, int32_t select) {
    index[block_idx] = index[block_idx] / select;
}
