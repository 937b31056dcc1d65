
#include "standin_registry.h"

static const int standin_tiling_structs_are_added = standin_add_tiling_structs(standin_tiling_struct);
