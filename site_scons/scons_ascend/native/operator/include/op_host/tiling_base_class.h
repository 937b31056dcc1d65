#pragma once

#include "scons_ascend/operator/tiling_base.h"
