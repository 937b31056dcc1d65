// All intrinsics of A2 and A3 that the machine model has, under the names that the device compiler gives them.
#pragma once

#include "block_lists.h"
#include "comparisons.h"
#include "conversions.h"
#include "copies.h"
#include "cube.h"
#include "fractal_loads.h"
#include "matrix_copies.h"
#include "narrowing.h"
#include "rearrangements.h"
#include "reductions.h"
#include "registers.h"
#include "sync.h"
#include "vector.h"
