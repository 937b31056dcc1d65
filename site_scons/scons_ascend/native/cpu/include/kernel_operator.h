// A subset of Ascend C that runs on the CPU and checks every access. What is not declared here is not supported.
#pragma once

#include "scons_ascend/keywords.h"

#include "scons_ascend/atomic.h"
#include "scons_ascend/cast.h"
#include "scons_ascend/copy.h"
#include "scons_ascend/cube.h"
#include "scons_ascend/dump.h"
#include "scons_ascend/macros.h"
#include "scons_ascend/pipe.h"
#include "scons_ascend/print.h"
#include "scons_ascend/reduce.h"
#include "scons_ascend/sync.h"
#include "scons_ascend/system.h"
#include "scons_ascend/tensor.h"
#include "scons_ascend/tensor_types.h"
#include "scons_ascend/vector.h"
