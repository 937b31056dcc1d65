#pragma once

#include "scons_ascend/operator/standard.h"
#include "scons_ascend/operator/tiling_struct.h"
