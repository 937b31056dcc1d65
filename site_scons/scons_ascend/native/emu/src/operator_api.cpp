// Implements scons_ascend/operator/c_api.h over the toolkit's own host API and libraries.
//
// The toolkit shows a definition only to its own generators, so this is compiled with -fno-access-control.
#include "operator_calls.h"
#include "operator_description.h"

#include "../../operator/src/exports.h"
