#pragma once

#include "scons_ascend/operator/platform.h"
