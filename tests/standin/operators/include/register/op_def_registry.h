
#include "register/op_impl_registry.h"

// In a tiling or proto library, OP_ADD registers functions but no definition.
#if !defined(OP_TILING_LIB) && !defined(OP_PROTO_LIB)
static const int standin_definitions_are_added = standin_add_definitions(standin_definitions);
#endif
