#pragma once

#include "scons_ascend/operator/types.h"
