// Kernels include this header of the toolkit even where they use only names that the subset has.
#pragma once

#include "kernel_operator.h"
