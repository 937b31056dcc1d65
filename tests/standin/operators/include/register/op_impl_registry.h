
#include "standin_registry.h"

static const int standin_tiling_structs_are_added = standin_add_tiling_structs(standin_tiling_struct);

// With the vendor's header, the object has a variable of this name.
#undef IMPL_OP_OPTILING
#define IMPL_OP_OPTILING(type) \
    ::scons_ascend::FunctionRegistration op_impl_register_optiling_##type = ::gert::OpImplRegisterV2(#type)
