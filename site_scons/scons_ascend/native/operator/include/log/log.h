#pragma once

#include "scons_ascend/operator/helpers.h"
#include "scons_ascend/operator/log_macros.h"
