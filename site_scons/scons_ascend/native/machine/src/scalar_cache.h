// The scalar unit reaches global memory through a cache of its own core, which it writes back in whole lines.
#pragma once

#include "races.h"

namespace scons_ascend::machine {

// Looks for lines that another core's cache would overwrite, or has not written back. Notes a scalar write.
void check_cached_lines(const NewAccess& next);

// Whether a scalar read is of the line that the core has just dropped, as when it waits for another core's write.
bool is_fresh_read(const NewAccess& next);

}  // namespace scons_ascend::machine
