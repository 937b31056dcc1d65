// Each line with a comment must fail to compile, with the comment's text in the compiler's message.
#include "support.h"

KERNEL outside(LocalTensor<float> x, LocalTensor<bfloat16_t> brain, LocalTensor<int8_t> tiny, GlobalTensor<float> far) {
    Transpose(x, x);                               // Transpose
    SetHF32Mode(true);                             // SetHF32Mode
    far.SetL2CacheHint(0);                         // SetL2CacheHint
    Add(brain, brain, brain, 16);                  // Add: this element type is outside the CPU subset
    Cast(tiny, x, RoundMode::CAST_RINT, 32);       // Cast: this pair of element types is outside the CPU subset
    Mmad(x, x, x, {});                             // Mmad: types other than half or bfloat16_t
    LoadData(tiny, tiny, {});                      // LoadData: elements of other than 16 bits
    Fixpipe<float, float, CFG_NZ>(far, x, {});     // CFG_NZ
    CrossCoreSetFlag<4, PIPE_FIX>(0);              // CrossCoreSetFlag: modes other than 0, 1 and 2
    CrossCoreSetFlag<2, PIPE_ALL>(0);              // neither PIPE_S nor PIPE_ALL
    TQue<TPosition::VECIN, 0>().HasTensorInQue();  // TQue: depth 0 is outside the CPU subset
}
