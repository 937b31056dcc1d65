// The toolkit declares the tiling structs of its high-level APIs here. The subset has none of those APIs, but many
// kernels include this file without using one.
#pragma once
