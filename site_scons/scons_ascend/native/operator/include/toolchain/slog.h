#pragma once

#include "scons_ascend/operator/log_output.h"
