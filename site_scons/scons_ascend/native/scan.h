// Included ahead of a source that is only preprocessed, to find its entries and its kernel type.
// A macro that names itself stays as it is, so these words survive whatever the compiler defines them as.
#undef __global__
#undef __vector__
#undef __cube__
#undef __mix__
#undef __gm__
#define __global__ __global__
#define __vector__ __vector__
#define __cube__ __cube__
#define __mix__ __mix__
#define __gm__ __gm__
